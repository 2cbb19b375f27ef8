"""Multiple imputation, and pooling."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import stats
from studies import run_study

import mixladder
from mixladder.errors import MixladderError
from mixladder.fitting.rubin import pooled_chi_squares
from mixladder.missing.imputation.chain import Chain
from mixladder.missing.imputation.datasets import find_gaps
from mixladder.missing.imputation.description import convergence
from mixladder.missing.imputation.gaps import Gaps
from mixladder.missing.imputation.steps import impute_settings

GROWTH = {"outcome": "y", "subject": "id", "time": "t", "focal": ["income"]}
FEW = {"datasets": 4}


def growth(subjects=120, seed=0):
    """With the whole truth. Income goes unstated by those who end up low."""
    rng, t = np.random.default_rng(seed), np.arange(4.0)
    income, stress = (
        rng.normal(size=(subjects, 1)),
        rng.normal(size=(subjects, 4)) + rng.normal(size=(subjects, 1)),
    )
    y = income * (0.4 + 0.4 * t) + 0.3 * stress + rng.normal(0, 0.5, (subjects, 4))
    y += rng.normal(size=(subjects, 1)) + rng.normal(0, 0.3, (subjects, 1)) * t
    ids = np.arange(subjects)[:, None]
    columns = {"id": ids, "site": ids % 12, "t": t, "income": income, "stress": stress, "y": y}
    whole = pd.DataFrame(
        dict(zip(columns, map(np.ravel, np.broadcast_arrays(*columns.values())), strict=True))
    )
    unstated = np.repeat(y[:, -1] + rng.normal(size=subjects) < -0.5, 4)
    return whole, whole.assign(income=whole["income"].mask(unstated))


def with_gaps(frame, *names, share=0.15):
    rng = np.random.default_rng(1)
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < share) for name in names})


def supplied():
    """Five data sets in mice's long form, below the data as they were."""
    rng = np.random.default_rng(3)
    x, g = rng.normal(size=60), np.array(["a", "b", "c"])[np.arange(60) % 3]
    frame = pd.DataFrame({"x": x, "g": g, "y": x + (g == "b") + rng.normal(size=60)})
    gaps = np.arange(60) < 15
    sets = [frame.assign(x=np.where(gaps, x + rng.normal(size=60) if k else np.nan, x)) for k in range(6)]
    return pd.concat(sets, keys=range(6), names=[".imp", ".id"]).reset_index()


def chain_of(analysis):
    gaps = find_gaps(impute_settings(analysis.study), analysis)
    return gaps, Chain(gaps, np.random.default_rng(0)).rounds()


@pytest.mark.parametrize("original", [True, False])
def test_pooling_agrees_with_mice_and_mitml(original):
    """mice 3.19.0's pool, and mitml's D1 and D2, of lm on the same data sets."""
    frame = supplied()
    models = {"small": {"formula": "y ~ x"}, "large": {"formula": "y ~ x + g"}}
    frame = frame if original else frame[frame[".imp"] > 0]
    analysis = mixladder.analyse(frame, models=models, primary="large", impute={"column": ".imp"})
    effects = analysis.tables["fixed_effects"].query("model == 'large'")
    expected = [
        [0.02554675342, 0.2650830348, 49.20300331, 0.09136890610],
        [0.74261077259, 0.1517659602, 19.74064223, 0.36994895858],
        [1.04809870328, 0.3657226460, 53.49535623, 0.04495800808],
        [-0.31889485395, 0.3701331984, 52.33087725, 0.06009982641],
    ]
    np.testing.assert_allclose(effects[["estimate", "se", "df", "fmi"]], expected, rtol=1e-5)
    found = analysis.findings.set_index("predictor").loc[["x"], ["estimate", "se", "df", "fmi"]]
    np.testing.assert_allclose(found, expected[1:2], rtol=1e-5)
    (test,) = analysis.tables["likelihood_ratio_tests"].itertuples()
    assert (test.test, test.df, test.statistic) == ("D1", 2, pytest.approx(7.628916, rel=1e-5))
    assert test.denominator_df == pytest.approx(53.44856, rel=0.02)  # mitml has Reiter's longer formula
    sets = [rows for number, rows in frame.groupby(".imp") if number]
    small, large = (
        np.array([mixladder.fit(each["formula"], rows, method="ml").deviance for rows in sets])
        for each in models.values()
    )
    assert pooled_chi_squares(small - large, 2) == pytest.approx((6.881639, 2, 699.744, 0.00109737), rel=1e-5)


def test_identical_data_sets_pool_to_their_own_fit():
    whole = growth()[0].assign(t=lambda own: own["t"] + 20240101)
    models = {"main": {"formula": "y ~ income * t + I(t^2) + (1 | id)"}}
    twice = pd.concat([whole.assign(number=1), whole.assign(number=2)])
    pooled = mixladder.analyse(twice, models=models, impute={"column": "number"}).findings
    plain = mixladder.analyse(whole, models=models).findings
    np.testing.assert_allclose(pooled[["estimate", "se"]], plain[["estimate", "se"]], rtol=1e-4)


@pytest.mark.slow
def test_imputation_restores_what_complete_rows_lose():
    whole, seen = growth(400)
    truth, complete, imputed = (
        mixladder.analyse(frame, design=GROWTH, **more)
        for frame, more in ((whole, {}), (seen, {}), (seen, {"impute": {}}))
    )
    row = imputed.findings.iloc[0]
    assert abs(row["estimate"] - truth.findings["estimate"][0]) < 1.5 * row["se"]
    assert (imputed.findings["monte_carlo_error"] < 0.13 * imputed.findings["se"]).all()
    assert imputed.tables["imputation"]["analysed"].tolist() == [1600, 400]
    np.testing.assert_allclose(
        imputed.tables["imputed_findings"]["complete_estimate"], complete.findings["estimate"]
    )
    (concern,) = complete.concerns.query("check == 'imputation'").itertuples()
    assert concern.changes_answer
    assert concern.remedy == "impute: {}"
    assert complete.concerns["text"].str.contains("left out because of gaps").any()
    assert not any("left out" in note.text for note in imputed.sample.notes)


def test_a_study_that_loses_little_is_not_imputed():
    for frame in with_gaps(growth()[0], "income", share=0.02), with_gaps(growth()[0], "y", share=0.3):
        assert mixladder.analyse(frame, design=GROWTH).tables["imputed_findings"].empty


def test_columns_made_anew_are_those_that_the_study_made():
    variables = {
        "before": {"lag": "stress"},
        "z": {"standardise": "stress", "within": "site"},
        "sq": "income^2",
    }
    design = GROWTH | {"focal": ["stress", "income"], "controls": ["before", "z", "sq"], "clusters": ["site"]}
    whole = growth()[0].sample(frac=0.9, random_state=0)
    analysis = mixladder.analyse(whole, design=design, variables=variables, impute={})
    remade = Gaps(impute_settings(analysis.study), analysis, analysis.design("D")).dataset()
    assert {"stress_within", "stress_between", "stress_cluster"} <= set(remade)
    pd.testing.assert_frame_equal(
        remade, analysis.data, check_categorical=False, check_dtype=False, atol=1e-10
    )


def test_imputed_data_keep_what_was_observed_and_derive_the_rest():
    seen = with_gaps(growth(60)[1].assign(stress=lambda own: own["stress"].abs()), "stress", "y")
    design = GROWTH | {"focal": ["root"], "controls": ["income"]}
    analysis = mixladder.analyse(seen, design=design, variables={"root": "sqrt(stress)"}, impute=FEW)
    long = analysis.output("imputed")
    assert long[".imp"].unique().tolist() == [0, 1, 2, 3, 4]
    for _, own in long[long[".imp"] > 0].groupby(".imp"):
        for name in ("income", "stress", "y"):
            known = seen[name].notna().to_numpy()
            np.testing.assert_array_equal(own[name][known], seen[name][known])
        np.testing.assert_allclose(own["root_within"] + own["root_between"], np.sqrt(own["stress"]))
        np.testing.assert_allclose(own["root_between"], own.groupby("id")["root"].transform("mean"))
        assert (own.groupby("id")["income"].nunique() == 1).all()


@pytest.mark.parametrize("rows", [3, 20])
def test_imputed_values_have_their_exact_conditional_distribution(rows):
    """In a normal model with subjects' means, where each gap bears on all of its subject's rows."""
    rng, subjects = np.random.default_rng(5), 1200
    mean = np.full((rows, rows), 1 / rows)
    of_x, effect = np.eye(rows) + 0.5, 0.8 * (np.eye(rows) - mean) - 1.0 * mean
    x = rng.multivariate_normal(np.zeros(rows), of_x, subjects)
    of_noise = 0.5 * np.eye(rows) + 0.3
    y = x @ effect + rng.multivariate_normal(np.zeros(rows), of_noise, subjects)
    joint = np.block([[of_x, of_x @ effect], [effect @ of_x, effect @ of_x @ effect + of_noise]])
    weights = np.linalg.solve(joint[1:, 1:], joint[1:, 0])
    expected, variance = np.hstack([x, y])[:400, 1:] @ weights, joint[0, 0] - weights @ joint[1:, 0]
    x[:400, 0] = np.nan
    frame = pd.DataFrame({"id": np.repeat(np.arange(subjects), rows), "x": x.ravel(), "y": y.ravel()})
    variables = {"own": {"centre": "x", "within": "id"}, "usual": {"mean": "x", "within": "id"}}
    models = {"main": {"formula": "y ~ own + usual + (1 | id)"}}
    _, rounds = chain_of(mixladder.analyse(frame, variables=variables, models=models, impute={}))
    drawn = np.array([cells["x"] for cells, _ in islice(rounds, 8, 40)])
    assert stats.linregress(expected, drawn.mean(axis=0)).slope == pytest.approx(1, abs=0.06)
    assert (drawn - expected).var() == pytest.approx(variance, rel=0.08)


def test_an_auxiliary_column_corrects_for_outcomes_that_it_explains():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(2, 1000))
    proxy = y + rng.normal(0, 0.5, 1000)
    frame = pd.DataFrame({"x": x, "proxy": proxy, "y": np.where(proxy > 0.7, np.nan, y)})
    analysis = mixladder.analyse(
        frame, models={"main": {"formula": "y ~ x"}}, impute={"auxiliary": ["proxy"], "datasets": 8}
    )
    assert frame["y"].mean() < y.mean() - 0.3
    assert analysis.tables["fixed_effects"]["estimate"][0] == pytest.approx(y.mean(), abs=0.07)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        (lambda y: np.where(y > 0, "yes", "no"), {}),
        (lambda y: np.digitize(y, [-1.5, 0, 1.5]) * 10.0, {"family": "ordinal"}),
        (lambda y: np.floor(np.exp(y / 2)), {"family": "negative_binomial"}),
        (lambda y: y, {"residuals": "ar1", "time": "t", "subject": "id"}),
        (lambda y: y, {"dispersion": "~ stress"}),
    ],
    ids=["yes_no", "ordinal", "counts", "ar1", "dispersion"],
)
def test_any_family_informs_the_imputations(outcome, options):
    whole = growth(100)[0].assign(kind=lambda own: np.array(["a", "b", "c"])[own["id"] % 3])
    seen = with_gaps(whole.assign(y=outcome(whole["y"])), "stress", "y")
    seen.loc[seen["id"] % 4 == 0, ["income", "kind"]] = np.nan
    models = {"main": {"formula": "y ~ income * t + stress + kind + (1 | id)", **options}}
    gaps, rounds = chain_of(mixladder.analyse(seen, models=models, impute={}))
    drawn = [cells for cells, _ in islice(rounds, 3, 12)]
    (income,) = (each for each in gaps.imputed if each.name == "income")
    truth = whole["income"].to_numpy()[gaps.table.index[income.units.representatives[income.gaps]] - 1]
    assert np.corrcoef(np.mean([each["income"] for each in drawn], axis=0), truth)[0, 1] > 0.3
    for each in gaps.imputed:
        assert each.support is None or np.isin(drawn[-1][each.name], each.support).all()


# jomo 2.7.6's jomo.lmer with 60 data sets: estimate, standard error and Monte Carlo error.
JOMO = np.array(
    [
        [41.15669, 1.04314, 0.04602],
        [2.285147, 0.06487, 0.00297],
        [0.169906, 0.01166, 0.00046],
        [0.005340, 0.05432, 0.00243],
        [-0.019516, 0.00490, 0.00022],
    ]
)


@pytest.fixture(scope="module")
def brandsma():
    models = {"main": {"formula": "lpo ~ iqv * ses + ssi + (iqv | sch)"}}
    return mixladder.analyse(read("brandsma"), models=models, impute={})


def test_brandsma_keeps_every_school_and_has_the_standard_errors_of_jomo(brandsma):
    assert brandsma.output("completed")["sch"].nunique() == 216
    np.testing.assert_allclose(brandsma.tables["fixed_effects"]["se"], JOMO[:, 1], rtol=0.1)


@pytest.mark.xfail(raises=AssertionError, reason="They differ by up to a fifth of a standard error")
def test_brandsma_has_the_estimates_of_jomo_within_monte_carlo_error(brandsma):
    effects = brandsma.tables["fixed_effects"]
    chance = 3 * np.hypot(effects["monte_carlo_error"], JOMO[:, 2])
    assert (abs(effects["estimate"] - JOMO[:, 0]) < chance).all()


def test_chains_that_stay_apart_or_drift_are_caught():
    noise = np.random.default_rng(0).normal(size=(6, 4, 12))
    assert convergence(noise)["converged"] == "yes"
    assert convergence(noise + 2 * np.arange(4)[:, None])["converged"] == "no"
    assert convergence(noise + np.arange(12))["converged"] == "no"


@pytest.mark.parametrize(
    ("change", "impute", "message"),
    [
        (lambda whole, seen: whole, {}, "nothing to impute"),
        (
            lambda whole, seen: seen.assign(extra=np.nan),
            {"auxiliary": ["extra"]},
            '"extra" has no observed value',
        ),
        (lambda whole, seen: seen, {"auxiliary": ["absent"]}, "absent"),
        (lambda whole, seen: seen, {"column": "absent"}, "absent"),
        (lambda whole, seen: whole.assign(number=1), {"column": "number"}, "two or more"),
        (lambda whole, seen: whole.assign(number=whole["id"] // 50), {"column": "number"}, "must be whole"),
    ],
)
def test_bad_input_is_refused(change, impute, message):
    with pytest.raises(MixladderError, match=message):
        _ = mixladder.analyse(change(*growth()), design=GROWTH, impute=impute).findings


@pytest.mark.slow
def test_jobs_give_what_analyse_gives_and_the_report_says_so(tmp_path):
    seen = with_gaps(growth(50)[1], "y")
    seen.to_csv(tmp_path / "data.csv", index=False)
    keys = {"design": GROWTH, "impute": {"datasets": 8}, "means": {"at_end": {"slope": "income", "by": "t"}}}
    run_study({"data": {"path": str(tmp_path / "data.csv")}, **keys}, tmp_path)
    (path,) = tmp_path.rglob("findings.csv")
    numbers = ["estimate", "se", "df", "fmi"]
    expected = mixladder.analyse(pd.read_csv(tmp_path / "data.csv"), **keys).findings[numbers]
    np.testing.assert_allclose(pd.read_csv(path)[numbers], expected, rtol=1e-6)
    page = (path.parents[1] / "report.html").read_text()
    assert "pool 8 imputed data sets" in page and "We analysed 200 observations" in page
    assert "What was imputed" in page
    assert "Not written" not in page
