import numpy as np
import pytest
from datasets import read, reference
from scipy import stats

import mixladder
from mixladder.inference.comparison.api import compare
from mixladder.inference.comparison.explained import icc, r_squared

STRUCTURES = {
    "unstructured": {"residuals": "unstructured"},
    "compound": {"residuals": "compound"},
    "compound_by_wave": {"residuals": "compound", "variance_by": "time"},
    "ar1": {"residuals": "ar1"},
    "ar1_by_wave": {"residuals": "ar1", "variance_by": "time"},
    "toeplitz": {"residuals": "toeplitz"},
}
SEIZURES = "y ~ lbase * trt + lage + period"


def opposites(more="", **options):
    return mixladder.fit(
        f"opp ~ time * ccog {more}", read("opposites_pp"), subject="id", time="time", **options
    )


def pairs(fits):
    return compare(fits).tests.set_index(["smaller", "larger"])


def test_structures_are_ranked_by_reml_as_in_singer_and_willetts_table():
    fits = {name: opposites(**options) for name, options in STRUCTURES.items()}
    ranking = compare(fits | {"other": opposites("+ I(time^2)", residuals="ar1")}).ranking.set_index("model")
    assert ranking["same_as"].isna().all()
    expected = {name: -2 * reference("opposites")["models"][name]["loglik"] for name in STRUCTURES}
    assert ranking["reml_deviance"].dropna().to_dict() == pytest.approx(expected, abs=1e-3)
    assert ranking.loc["toeplitz", ["reml_aic", "reml_bic_subjects"]].tolist() == pytest.approx(
        [1266.1, 1272.3], abs=0.05
    )


def test_reml_fits_are_not_compared_across_a_change_of_units():
    data = read("sleepstudy")
    fits = {
        term: mixladder.fit(f"Reaction ~ {term} + ({by} | Subject)", data)
        for term, by in (("Days", 1), ("I(2 * Days)", "Days"))
    }
    assert compare(fits).ranking["reml_set"].isna().all()


def test_nesting_knows_the_structures():
    fits = {name: opposites(**options) for name, options in STRUCTURES.items()}
    tests = pairs(fits | {"plain": opposites(), "lines": opposites("+ (time | id)")})
    assert set(tests.index[tests["adjacent"]]) == {
        *(("plain", larger) for larger in ("ar1", "compound", "lines")),
        *(
            (smaller, larger)
            for smaller in ("ar1", "compound")
            for larger in (f"{smaller}_by_wave", "toeplitz")
        ),
        *((smaller, "unstructured") for smaller in ("ar1_by_wave", "compound_by_wave", "toeplitz", "lines")),
    }
    assert set(tests.drop(("plain", "lines"))["test"]) == {"chi_square"}


def test_a_random_intercept_is_compound_symmetry_written_another_way():
    ranking = compare({"a": opposites("+ (1 | id)"), "b": opposites(residuals="compound")}).ranking
    assert ranking["same_as"].tolist()[1] == "a"


def test_poisson_is_on_the_negative_binomials_boundary_and_apart_from_the_gaussian():
    families = ("poisson", "negative_binomial", "gaussian")
    fits = {
        each: mixladder.fit(SEIZURES + " + (1 | subject)", read("epil"), family=each, quadrature_points=1)
        for each in families
    }
    assert compare(fits).ranking["set"].tolist() == [1, 1, 2]
    models = reference("epil")["models"]
    statistic = 2 * (models["negative_binomial"]["loglik"] - models["poisson"]["loglik"])
    assert np.log(pairs(fits)["p"]).tolist() == pytest.approx(
        [np.log(stats.chi2.sf(statistic, 1) / 2)], abs=0.02
    )


def test_laplace_and_quadrature_are_ranked_apart():
    formula, data = "cbind(incidence, size - incidence) ~ factor(period)", read("cbpp")
    fits = {
        str(points): mixladder.fit(formula + " + (1 | herd)", data, quadrature_points=points)
        for points in (1, 9, 25)
    }
    assert compare(fits | {"exact": mixladder.fit(formula, data)}).ranking["set"].tolist() == [1, 2, 2, 1]


def test_a_binomial_models_shares_are_on_the_latent_scale():
    fit = mixladder.fit("cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)", read("cbpp"))
    herd, fixed = fit.random_covariances[0][0, 0], fit.linear_predictor.var(ddof=1)
    assert icc(fit)["herd"] == pytest.approx(herd / (herd + np.pi**2 / 3))
    assert r_squared(fit)["marginal"] == pytest.approx(fixed / (fixed + herd + np.pi**2 / 3))


def test_zeros_links_and_dispersion_decide_what_is_nested():
    def counts(formula="count ~ mined", family="poisson", **options):
        return mixladder.fit(formula, read("Salamanders"), family=family, **options)

    fits = {
        "plain": counts(),
        "inflated": counts(zero_inflation="~ 1"),
        "by_mine": counts(zero_inflation="~ mined"),
        "hurdle": counts(hurdle="~ mined + spp"),
        "spread": counts(family="negative_binomial"),
        "spread_by_mine": counts(family="negative_binomial", dispersion="~ mined"),
    }
    assert set(compare(fits).ranking["set"]) == {1}
    assert pairs(fits).query("adjacent")["test"].to_dict() == {
        ("plain", "inflated"): "mixture",
        ("inflated", "by_mine"): "chi_square",
        ("plain", "spread"): "mixture",
        ("spread", "spread_by_mine"): "chi_square",
    }


def test_ordinal_models_are_nested_whatever_their_centring_and_not_across_links():
    def rating(terms, **options):
        return mixladder.fit(f"y ~ {terms}", read("arthritis"), family="ordinal", **options)

    fits = {
        "time": rating("I(time - 3)"),
        "both": rating("time + baseline"),
        "probit": rating("time * baseline", link="probit"),
    }
    tests = pairs(fits)
    assert tests.index.tolist() == [("time", "both")]
    assert tests["statistic"].item() == pytest.approx(fits["time"].deviance - fits["both"].deviance, abs=1e-4)


def test_densities_are_ranked_together_unless_some_values_have_a_probability():
    def times(**options):
        return mixladder.fit("Reaction ~ Days", read("sleepstudy"), **options)

    fits = {"normal": times(), "gamma": times(family="gamma"), "fanning": times(dispersion="~ Days")}
    ranking = compare(fits | {"censored": times(censored={"above": 400})}).ranking
    assert ranking["set"].tolist() == [1, 1, 1, 2]
    assert pairs(fits).index.tolist() == [("normal", "fanning")]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [(["1", "Days"], ["behind", "best"]), (["Days", "poly(Days, 2)"], ["close", "close"])],
)
def test_a_model_is_best_only_when_it_leads_clearly_on_every_criterion(terms, expected):
    fits = {
        term: mixladder.fit(f"Reaction ~ {term} + (Days | Subject)", read("sleepstudy")) for term in terms
    }
    assert compare(fits).ranking["standing"].tolist() == expected
