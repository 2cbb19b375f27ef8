"""Gaussian fits against lme4 and lmerTest."""

import numpy as np
import pytest
from datasets import read, reference
from scipy import stats

import mixladder


def scores(column):
    return stats.norm.ppf((column.rank() - 0.5) / column.count())


def alcohol():
    frame = read("alcohol1_pp")
    return frame.assign(peer_c=frame.peer - frame.peer.mean(), coa_c=frame.coa - frame.coa.mean())


def jsp():
    frame = read("jsp")
    english = frame.groupby("year").english.transform(scores)
    return frame.assign(math_z=scores(frame.math), raven_z=scores(frame.raven), english_z=english)


def hsb():
    frame = read("MathAchieve").drop(columns="MEANSES").merge(read("MathAchSchool"), on="School")
    # R's merge sorts by the key as text, which keeps the file's order here.
    return frame.assign(cses=frame.SES - frame.groupby("School").SES.transform("mean"))


DATA = {
    "alcohol": alcohol,
    "jsp_growth": jsp,
    "jsp_default": jsp,
    "jsp_value_added": lambda: read("jsp_scores"),
    "hsb": hsb,
    "hsb7": lambda: hsb().query("PRACAD == 1"),
    "sleepstudy": lambda: read("sleepstudy"),
    "penicillin": lambda: read("Penicillin"),
    "pastes": lambda: read("Pastes"),
    "dyestuff2": lambda: read("Dyestuff2"),
    "insteval": lambda: read("InstEval"),
    "wages": lambda: read("wages_pp"),
    "external": lambda: read("external_pp"),
}


@pytest.mark.parametrize(("study", "model"), [(s, m) for s in DATA for m in reference(s)["models"]])
def test_a_fit_agrees_with_lme4(study, model):
    expected = reference(study)["models"][model]
    fit = mixladder.fit(expected["formula"], DATA[study](), method=expected["method"])
    assert (fit.n, fit.parameters) == (expected["n"], expected["parameters"])
    assert fit.status == ("singular" if expected["singular"] else "converged")
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    assert (fit.aic, fit.bic) == pytest.approx((expected["aic"], expected["bic"]), abs=2e-4)
    assert list(fit.fixed.index) == [row["term"] for row in expected["fixed"]]
    for row in expected["fixed"]:
        ours = fit.fixed.loc[row["term"]]
        assert ours.estimate == pytest.approx(row["estimate"], abs=1e-3 * row["se"])
        assert ours.se == pytest.approx(row["se"], rel=1e-3)
        assert expected["singular"] or ours.df == pytest.approx(row["df"], rel=0.01)
    np.testing.assert_allclose(
        fit.residuals.residual[:10], expected["first_residuals"], atol=1e-3 * fit.sigma
    )
    if not expected["singular"]:
        variances = fit.variance_components.fillna("").set_index(["group", "term", "term2"]).variance
        assert len(variances) == len(expected["random"])
        for row in expected["random"]:
            ours = variances[row["group"].removesuffix(".1"), row["term"] or "", row["term2"] or ""]
            assert ours == pytest.approx(row["variance"], rel=0.01, abs=1e-4 * fit.sigma**2)


def test_predicted_effects_and_their_spread_agree_with_lme4():
    fit = mixladder.fit("MathAch ~ 1 + (1 | School)", DATA["hsb7"](), method="ml")
    ours = fit.random_effects.set_index("level")
    for row in reference("inference")["hsb7"]["blups_ml"]:
        assert ours.estimate[row["school"]] == pytest.approx(row["estimate"], abs=1e-4)
        assert ours.conditional_sd[row["school"]] == pytest.approx(row["conditional_sd"], rel=1e-4)


def test_type_three_tests_agree_with_lmertest():
    expected, epil = reference("inference")["epil_unbalanced"], read("epil")
    epil = epil[(epil.index + 1) % 7 != 0].astype({"period": "category"})
    anova = mixladder.fit(expected["formula"], epil).anova
    assert list(anova.index) == [row["term"] for row in expected["type_3_satterthwaite"]]
    for row in expected["type_3_satterthwaite"]:
        wanted = [row["F value"], row["NumDF"], row["DenDF"], row["Pr(>F)"]]
        np.testing.assert_allclose(anova.loc[row["term"]], wanted, rtol=1e-3)
