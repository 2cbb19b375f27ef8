import math

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from scipy import stats

import mixladder
from mixladder.inference.comparison.api import compare
from mixladder.inference.comparison.explained import icc, r_squared


def fits(data, method="ml", **formulas):
    return {name: mixladder.fit(formula, data, method=method) for name, formula in formulas.items()}


@pytest.fixture(scope="module")
def sleep():
    return read("sleepstudy")


@pytest.fixture(scope="module")
def alcohol():
    data = read("alcohol1_pp")
    data = data.assign(peer_c=data["peer"] - data["peer"].mean(), coa_c=data["coa"] - data["coa"].mean())
    return fits(data, **{name: model["formula"] for name, model in reference("alcohol")["models"].items()})


def test_criteria_are_those_of_lme4(alcohol):
    ranking = compare(alcohol).ranking.set_index("model")
    for name, model in reference("alcohol")["models"].items():
        assert ranking.loc[name, ["aic", "bic"]].tolist() == pytest.approx(
            [model["aic"], model["bic"]], abs=2e-4
        )
        by_subjects = -2 * model["loglik"] + model["parameters"] * math.log(82)
        assert ranking.loc[name, "bic_subjects"] == pytest.approx(by_subjects, abs=2e-4)


def test_one_model_written_three_ways_has_one_weight(alcohol):
    ranking = compare(alcohol).ranking.set_index("model")
    aic = np.array([reference("alcohol")["models"][name]["aic"] for name in "ABCDE"])
    support = np.exp((aic.min() - aic) / 2)
    assert ranking["akaike_weight"].dropna().to_numpy() == pytest.approx(support / support.sum(), rel=1e-3)
    assert ranking["same_as"].dropna().to_dict() == {"F": "E", "G": "E"}


def test_only_nested_rungs_are_tested(alcohol):
    tests = compare(alcohol).tests
    tests.index = tests["smaller"] + tests["larger"]
    assert set(tests.index) == {"AB", "AC", "AD", "AE", "BC", "BD", "BE", "CD", "ED"}
    assert set(tests.index[tests["adjacent"]]) == {"AB", "BC", "BE", "CD", "ED"}
    assert tests.loc["AB", "p"] == pytest.approx(stats.chi2.sf(670.156 - 636.611, [2, 3]).mean(), rel=1e-3)
    assert tests.loc["AB", "p_naive"] == pytest.approx(stats.chi2.sf(670.156 - 636.611, 3), rel=1e-3)
    assert tests.loc["BC", "p"] == pytest.approx(stats.chi2.sf(636.611 - 621.203, 2), rel=1e-3)


def test_pseudo_r_squared_follows_from_the_reference_variances(alcohol):
    def variance(model, group, term):
        rows = pd.DataFrame(reference("alcohol")["models"][model]["random"]).fillna("")
        return rows.set_index(["group", "term", "term2"]).loc[(group, term, ""), "variance"]

    explained = compare(alcohol).explained.fillna("").set_index(["model", "measure", "group", "term"])
    for group, term, baseline in [("Residual", "", "A"), ("id", "(Intercept)", "B"), ("id", "age_14", "B")]:
        row = explained.loc[("D", "pseudo_r2", group, term)]
        expected = 1 - variance("D", group, term) / variance(baseline, group, term)
        assert (row["baseline"], row["value"]) == (baseline, pytest.approx(expected, abs=1e-3))
    outcome = [explained.loc[(model, "r2_outcome", "", ""), "value"] for model in "ABCD"]
    assert outcome == pytest.approx([0, 0.043, 0.150, 0.291], abs=5e-4)  # Singer and Willett's Table 4.1


def test_a_model_without_random_effects_is_no_baseline(sleep):
    models = fits(
        sleep, plain="Reaction ~ 1", a="Reaction ~ 1 + (1 | Subject)", b="Reaction ~ Days + (1 | Subject)"
    )
    reductions = compare(models).explained.query("measure == 'pseudo_r2'")
    assert set(reductions["model"] + reductions["baseline"]) == {"ba"}


def assert_explained(fit, name):
    expected = reference("inference")[name]["explained"]
    found = [r_squared(fit)["conditional"], r_squared(fit)["marginal"], icc(fit).sum()]
    assert found == pytest.approx(list(expected.values()), abs=1e-4)


def test_r_squared_and_icc_of_sleep(sleep):
    assert_explained(mixladder.fit("Reaction ~ Days + (Days | Subject)", sleep), "sleepstudy")


def test_r_squared_and_icc_of_alcohol(alcohol):
    assert_explained(alcohol["E"], "alcohol_E")


def test_reml_fits_are_compared_by_ml(sleep):
    result = compare(fits(sleep, "reml", slopes="Reaction ~ Days + (Days | Subject)"))
    assert result.ranking["loglik"].item() == pytest.approx(-875.9697, abs=1e-4)
    assert set(result.explained["method"]) == {"reml"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Days + (Days | Subject)", "I(86400 * Days + 1e9) + (I(Days + 2000) | copy)", "same"),
        ("Days + I(Days^2) + (1 | Subject)", "poly(Days, 2) + (1 | Subject)", "same"),
        ("Days + (Days || Subject)", "Days + (I(Days + 10) || Subject)", None),
        ("Days + (Days || Subject)", "Days + (I(Days + 10) | Subject)", "chi_square"),
        ("Days + (1 | Subject)", "Days + (Days || Subject)", "mixture"),
        ("1 + (1 | Subject)", "Days + (Days | Subject) + (1 | Days)", "conservative"),
        ("Days + (1 | Subject)", "factor(Days) + (1 | Subject)", "F"),
        ("offset(10 * Days) + (1 | Subject)", "Days + (1 | Subject)", "liberal"),
        ("offset(Days^2) + (1 | Subject)", "Days + (1 | Subject)", None),
        ("log(Days + 1) + (1 | Subject)", "poly(Days, 2) + (1 | Subject)", None),
        ("1 + (1 | Days)", "Days + (1 | Subject)", None),
    ],
)
def test_nesting_is_judged_by_spans(sleep, first, second, expected):
    data = sleep.assign(copy=(-sleep["Subject"]).astype(str))
    result = compare(fits(data, a=f"Reaction ~ {first}", b=f"Reaction ~ {second}"))
    assert result.ranking["set"].tolist() == [1, 1]
    found = ["same"] * result.ranking["same_as"].count() + result.tests["test"].tolist()
    assert found == ([expected] if expected else [])


def test_rare_levels_are_told_apart_in_a_large_sample():
    generator = np.random.default_rng(1)
    data = pd.DataFrame({"id": np.arange(20_000) // 4, "y": generator.normal(size=20_000)})
    data = data.assign(a=1.0 * (data.index == 7), b=1.0 * (data.index == 9000))
    result = compare(
        fits(data, a="y ~ a + (1 | id)", b="y ~ b + (1 | id)", c="y ~ I(a + b) + I(a - b) + (1 | id)")
    )
    assert result.ranking["same_as"].isna().all()
    assert (result.tests["smaller"] + result.tests["larger"]).tolist() == ["ac", "bc"]


def test_with_few_groups_fixed_effects_get_the_classical_f(sleep):
    import statsmodels.formula.api as smf
    from statsmodels.stats.anova import anova_lm

    line, means = (smf.ols(f"Reaction ~ C(Subject) + {days}", sleep).fit() for days in ("Days", "C(Days)"))
    expected = anova_lm(line, means).iloc[1]
    models = fits(sleep, a="Reaction ~ Days + (1 | Subject)", b="Reaction ~ factor(Days) + (1 | Subject)")
    test = compare(models).tests.iloc[0]
    found = test[["statistic", "df", "denominator_df", "p"]].tolist()
    assert found == pytest.approx(expected[["F", "df_diff", "df_resid", "Pr(>F)"]].tolist(), rel=1e-3)


def test_other_rows_and_other_scales_are_not_ranked_together(sleep):
    formula = "Reaction ~ Days + (1 | Subject)"
    models = fits(
        sleep, a="Reaction ~ 1 + (1 | Subject)", b=formula, logged="log(Reaction) ~ Days + (Days | Subject)"
    )
    models |= fits(sleep.iloc[1:], later=formula) | fits(sleep.iloc[:-1], earlier=formula)
    result = compare(models)
    assert result.ranking["set"].tolist() == [1, 1, 2, 3, 4]
    assert result.ranking["akaike_weight"].notna().tolist() == [True, True, False, False, False]
    assert len(result.tests) == 1


def test_an_unidentifiable_model_is_not_ranked(sleep):
    ends = sleep[sleep["Days"].isin([0, 9])]
    result = compare(fits(ends, a="Reaction ~ Days + (1 | Subject)", b="Reaction ~ Days + (Days | Subject)"))
    assert result.ranking["set"].isna().tolist() == [False, True]
    assert result.tests.empty
    assert set(result.explained["model"]) == {"a"}


def test_regressions_on_few_rows_are_compared_by_the_classical_f():
    samples = np.random.default_rng(5).normal([[0], [0.5], [1]], size=(3, 6))
    frame = pd.DataFrame({"y": samples.ravel(), "arm": np.repeat(["a", "b", "c"], 6)})

    [test] = compare(fits(frame, one="y ~ 1", arms="y ~ arm")).tests.itertuples()
    assert test.test == "F"
    assert test.p == pytest.approx(stats.f_oneway(*samples).pvalue)
