"""Each line that a concern offers can be merged into its study, and does what it says."""

import re

import faults
import numpy as np
import pandas as pd
import pytest
from datasets import read
from studies import example_mapping, example_study, merged

import mixladder
from mixladder import analyse
from mixladder.findings.concerns.fits import simpler
from mixladder.findings.concerns.lines import Doubted, written
from mixladder.findings.concerns.remedies import curved, sloped

SUBJECTS, LEAVERS = 120, 54
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
OWN = {"outcome": "y", "subject": "id", "time": "t", "ladder": False}


def remedied(frame, study, check):
    """The lines for this concern, and the study's analysis with them."""
    concerns = analyse(frame, **study).concerns
    lines = concerns.loc[concerns["check"] == check, "remedy"].iloc[0]
    return lines, analyse(frame, **merged(study, lines))


def primary(analysis):
    return analysis.fits[analysis.tables["checks"]["model"].iloc[0]]


def raised(analysis):
    return set(analysis.concerns["check"])


@pytest.fixture(scope="module")
def troubled():
    """Heavy dropout, twin predictors, skewed intercepts, and one site far from the others."""
    rng = np.random.default_rng(3)
    subject, t = np.divmod(np.arange(4 * SUBJECTS), 4)
    site, x = subject % 12, rng.normal(size=SUBJECTS)[subject]
    y = 3 * rng.exponential(size=SUBJECTS)[subject] ** 2 + rng.normal(size=len(t)) + 3 * t * (site == 5)
    frame = pd.DataFrame({"id": [f"patient{each}" for each in subject], "site": site, "t": t, "x": x})
    frame["arm"] = np.where(subject // 12 % 2, "new", "usual")
    frame["twin"] = x + 0.05 * rng.normal(size=SUBJECTS)[subject]
    frame["y"] = np.where((subject < LEAVERS) & (t > 1), np.nan, y + 4 * rng.normal(size=12)[site])
    models = {"own": "y ~ arm + t + x + twin + (1 | id) + (1 | site)"}
    return frame, {"design": OWN | {"clusters": "site"}, "models": models}


def test_every_line_runs_and_no_concern_names_a_subject_or_offers_completers(troubled):
    frame, study = troubled
    concerns = analyse(frame, **study).concerns
    assert {"influence", "collinearity", "dropout", "effect_shape"} <= set(concerns["check"])
    assert "patient" not in concerns.to_csv()
    assert not concerns.set_index("check").loc["dropout", "remedy"]
    for lines in set(concerns["remedy"]) - {""}:
        changed = analyse(frame, **merged(study, lines))
        assert changed.study != analyse(frame, **study).study
        assert changed.findings["estimate"].notna().any()


@pytest.mark.parametrize("spelt", [int, str, lambda site: f"St {site}'s"])
def test_an_influential_cluster_can_be_left_out_beside_the_studys_own_condition(troubled, spelt):
    frame, study = troubled
    study = study | {"data": {"keep": "t < 3 | x > 0"}}
    lines, analysis = remedied(frame.assign(site=frame["site"].map(spelt)), study, "influence")
    others = frame.dropna().query(f"site != {re.findall(r'\d+', lines)[-1]} and (t < 3 or x > 0)")
    assert analysis.variation("sensitivity/left_out").fits["own"].n == len(others)


def test_one_of_two_overlapping_predictors_can_be_left_out(troubled):
    _, analysis = remedied(*troubled, "collinearity")
    assert primary(analysis).formula == "y ~ arm + t + x + (1 | id) + (1 | site)"
    assert "collinearity" not in raised(analysis)


def test_robust_errors_that_the_study_has_are_pointed_to_and_not_asked_for(troubled):
    lines, analysis = remedied(*troubled, "effect_shape")
    assert lines == "inference: {robust: true}"
    assert "robust: true" not in analysis.concerns.to_csv()
    assert "robust_effects.csv" in analysis.concerns.set_index("check").loc["effect_shape", "advice"]


def departure(kind):
    rng, rows = np.random.default_rng(1), np.arange(900)
    frame = pd.DataFrame({"id": rows // 6, "t": rows % 6})
    level, noise = rng.normal(size=150)[frame["id"]], rng.normal(size=900)
    y, model = {
        "floor": ((level + noise - 0.5).clip(0), {"formula": "y ~ t", "residuals": "compound"}),
        "poisson": (rng.negative_binomial(0.5, 0.1, 900), {"formula": "y ~ t", "family": "poisson"}),
        "zeros": (
            rng.poisson(8 * np.exp(1.5 + 0.3 * level)) * (noise > -1),
            {"formula": "y ~ t + (1 | id)", "family": "negative_binomial"},
        ),
        "trials": (
            rng.binomial(30, 1 / (1 + np.exp(-level / 2 - noise))),
            {"formula": "cbind(y, 30 - y) ~ t + (1 | id)", "family": "binomial"},
        ),
    }[kind]
    return frame.assign(y=y), {"design": OWN, "models": {"own": model}}


@pytest.mark.parametrize(
    ("kind", "check", "offered"),
    [
        ("floor", "residual_shape", "censored: {below: 0}"),
        ("poisson", "dispersion", "negative_binomial"),
        ("zeros", "zeros", "zero_inflation"),
        ("trials", "dispersion", "beta_binomial"),
    ],
)
def test_the_suggested_family_mends_the_fault(kind, check, offered):
    lines, analysis = remedied(*departure(kind), check)
    assert offered in lines
    assert primary(analysis).usable
    assert "misfit" not in set(analysis.concerns["kind"])


@pytest.mark.parametrize("ladder", [True, False])
@pytest.mark.parametrize(
    ("fault", "check", "key"),
    [
        (lambda: faults.gaussian(1, rho=0.7, random="(1 | id)"), "autocorrelation", "residuals: ar1"),
        (lambda: faults.gaussian(1, fan=0.3), "spread", "variance_by: time"),
        (lambda: faults.counts(1, size=2), "dispersion", "family: negative_binomial"),
    ],
)
def test_the_suggested_model_mends_the_fault(fault, check, key, ladder):
    fit = fault()
    design = {"outcome": "y", "subject": "id", "time": "time", "family": fit.family, "ladder": ladder}
    study = (
        {"design": design | {"focal": "x"}} if ladder else {"design": design, "models": {"own": fit.formula}}
    )
    lines, analysis = remedied(fit.design.table, study, check)
    assert key in lines
    assert lines.startswith("design" if ladder else "models")
    assert "misfit" not in set(analysis.concerns["kind"])


def test_a_ladder_with_a_floor_gives_up_what_a_censored_model_cannot_take():
    design = OWN | {"ladder": True, "residuals": "compound"}
    study = {"design": design, "degrees_of_freedom": "kenward_roger"}
    fit = primary(remedied(departure("floor")[0], study, "residual_shape")[1])
    assert fit.usable
    assert fit.family_object.censored


def test_a_transformation_is_the_outcome_of_a_variation_in_which_the_concern_is_gone():
    sleep = read("sleepstudy")
    level, noise = np.random.default_rng(1).normal(size=(2, len(sleep)))
    sleep["time: ms"] = np.exp(level[sleep.index // 10] + 0.2 * sleep["Days"] + noise)
    _, analysis = remedied(
        sleep, {"design": SLEEP | {"outcome": "time: ms"}, "method": "ml"}, "residual_shape"
    )
    varied = analysis.variation("sensitivity/logged")
    expected = mixladder.fit("log(`time: ms`) ~ Days + (Days | Subject)", sleep, method="ml")
    assert varied.fits["B"].loglik == pytest.approx(expected.loglik)
    assert "misfit" not in set(varied.concerns["kind"])


@pytest.mark.parametrize("ladder", [True, False])
@pytest.mark.parametrize(("waves", "shape"), [(4, "categorical"), (12, "spline")])
def test_an_effect_that_fades_is_a_concern_which_its_remedy_removes(waves, shape, ladder):
    rng = np.random.default_rng(2)
    subject, t = np.divmod(np.arange(80 * waves), waves)
    y = rng.normal(size=80)[subject] + subject % 2 * 8 * t * (waves - 1 - t) / (waves - 1) ** 2
    frame = pd.DataFrame({"id": subject, "t": t, "arm": subject % 2, "y": y + rng.normal(size=len(t))})
    study = {"design": OWN | {"ladder": True, "focal": "arm"}}
    if not ladder:
        study = {"design": OWN, "models": {"own": "y ~ arm * t + (1 | id)"}}
    lines, analysis = remedied(frame, study, "time_shape")
    assert (lines == f"design: {{time_as: {shape}}}") == ladder
    assert "time_shape" not in raised(analysis)


def test_a_changed_model_keeps_its_own_subject_time_and_condition():
    own = {"residuals": "ar1", "time": "Days", "subject": ["Subject"], "keep": "Days > 0"}
    study = {"variables": {"hours": "24 * Days"}}
    study["models"] = {"m": {"formula": "Reaction ~ Days + hours + (1 | Subject)"} | own}
    lines, analysis = remedied(read("sleepstudy"), study, "estimable")
    assert merged({}, lines)["models"]["m_fewer"] == {"formula": "Reaction ~ Days + (1 | Subject)"} | own
    assert "estimable" not in raised(analysis)


@pytest.mark.parametrize(
    ("remedy", "formula"),
    [(sloped, "Reaction ~ Days + (Days | Subject)"), (curved, "Reaction ~ Days + I(Days^2) + (1 | Subject)")],
)
def test_as_a_last_resort_a_line_gets_a_random_slope_or_a_curve(remedy, formula):
    sleep, study = read("sleepstudy"), {"models": {"m": "Reaction ~ Days + (1 | Subject)"}}
    analysis = analyse(sleep, **study)
    lines = remedy(Doubted("m", analysis.fits["m"], analysis.sample)).lines
    changed = analyse(sleep, **merged(study, lines))
    assert changed.fits[changed.study.primary].formula == formula


def test_a_singular_correlation_is_mended_without_losing_the_slope():
    sleep = read("sleepstudy")
    own = sleep.groupby("Subject")["Reaction"].transform("mean") - sleep["Reaction"].mean()
    noise = np.tile([1, -1, -1, 1, 0, 0, 1, -1, -1, 1], 18)  # with no mean and no slope in any subject
    sleep["y"] = own * (1 + sleep["Days"]) + 5 * noise
    _, analysis = remedied(sleep, {"models": {"m": "y ~ Days + (Days | Subject)"}}, "singular")
    fit = primary(analysis)
    assert (fit.formula, fit.status) == ("y ~ Days + (1 | Subject) + (0 + Days | Subject)", "converged")


def test_a_simpler_model_that_is_singular_too_leads_to_one_that_converges():
    study = {
        key: value
        for key, value in example_mapping("unemployment").items()
        if key in ("design", "variables", "method")
    }
    study["primary"], frame = "C", read("unemployment_pp")
    analysis = analyse(frame, **study)
    assert analysis.tables["checks"].set_index("check").loc["singular", "outcome"] == "passed"  # 254 subjects
    for _ in range(2):
        if (fit := primary(analysis)).status == "singular":
            name = analysis.study.primary
            study = merged(study, written(simpler(Doubted(name, fit, analysis.sample, name == "C"))))
            analysis = analyse(frame, **study)
    assert primary(analysis).status == "converged"


def test_too_few_groups_can_be_given_a_mean_each():
    sleep = read("sleepstudy").assign(
        site=lambda frame: frame.index // 60, size=lambda frame: frame["site"] ** 2
    )
    study = {"design": SLEEP | {"clusters": "site", "controls": "size"}, "method": "ml"}
    _, analysis = remedied(sleep, study, "few_groups")
    formula = "Reaction ~ Days + size:Days + factor(site) + (Days | Subject) + (0 + Days | site)"
    fit, expected = primary(analysis), mixladder.fit(formula, sleep, method="ml")
    assert (fit.loglik, fit.not_estimable) == (pytest.approx(expected.loglik), ())
    assert "few_groups" not in raised(analysis)


def test_a_predictor_whose_gaps_cost_outcomes_is_taken_out_of_every_model():
    sleep = read("sleepstudy").assign(x=np.where(np.arange(180) % 7, np.arange(180) % 5, np.nan))
    models = {"a": "Reaction ~ Days + x_c + (1 | Subject)", "b": "Reaction ~ Days * x + (Days | Subject)"}
    study = {"design": SLEEP | {"ladder": False}, "models": models, "variables": {"x_c": {"centre": "x"}}}
    fit = remedied(sleep, study, "data")[1].variation("sensitivity/more_rows").fits["b"]
    assert (fit.formula, fit.n) == ("Reaction ~ Days + (Days | Subject)", 180)


def test_a_doubtful_fit_of_a_variation_is_mended_in_its_own_patch():
    sleep = read("sleepstudy").assign(once=lambda frame: frame["Reaction"].where(frame["Days"] < 2))
    study = {"design": SLEEP | {"ladder": False}, "models": {"m": "Reaction ~ Days + (Days | Subject)"}}
    study["sensitivity"] = {"once": {"design": {"outcome": "once"}}}
    _, analysis = remedied(sleep, study, "sensitivity")
    assert primary(analysis.variation("sensitivity/once")).status == "converged"
    assert primary(analysis).formula == study["models"]["m"]


def test_a_control_that_the_focal_predictor_causes_can_be_left_out(troubled):
    design = OWN | {"ladder": True, "focal": "arm", "controls": ["x"]}
    _, analysis = remedied(troubled[0], {"design": design, "report": {"links": {"arm": ["x"]}}}, "mediator")
    assert analysis.variation("sensitivity/unadjusted").sample.controls == ()


@pytest.mark.slow
def test_every_concern_of_a_shipped_study_has_lines_that_load(example_name, example_results):
    stated, study = example_mapping(example_name), example_study(example_name)
    for lines in set(pd.read_csv(example_results.table("concerns"))["remedy"].dropna()):
        changes = {key: merged(stated, lines)[key] for key in merged({}, lines)}
        assert example_study(example_name, **changes) != study, lines
