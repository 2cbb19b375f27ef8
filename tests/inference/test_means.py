import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from scipy import integrate, special, stats

from mixladder import MixladderError, fit
from mixladder.inference.adjustment import interval_multiples
from mixladder.inference.prediction.means import marginal_means
from mixladder.inference.prediction.scales import ratios

EMMEANS = reference("means")  # made by tests/reference/means.R
TRIAL = "bdi ~ bdi.pre + factor(month) * treatment + drug * length + drug:factor(month) + (1 | id)"


@pytest.fixture(scope="module")
def trial():
    return fit(TRIAL, read("BtheB_long"))


@pytest.fixture(scope="module")
def sleep():
    frame = read("sleepstudy")
    return frame.assign(arm=np.where(frame["Subject"] % 2, "treated", "control"))


@pytest.mark.parametrize("weights", ["equal", "proportional"])
def test_other_factors_are_averaged_over_as_in_emmeans(trial, weights):
    means, expected = marginal_means(trial, ["treatment", "month"], weights=weights).means, EMMEANS[weights]
    assert means.index.tolist() == list(zip(expected["treatment"], expected["month"], strict=True))
    np.testing.assert_allclose(means["estimate"], expected["emmean"], atol=1e-3)
    np.testing.assert_allclose(means[["se", "df"]].T, [expected["SE"], expected["df"]], rtol=1e-3)


@pytest.mark.parametrize("method", EMMEANS["pairs"])
def test_adjusted_p_values_and_intervals_are_those_of_emmeans(trial, method):
    found = marginal_means(trial, "treatment", compare="month", adjust=method).contrasts
    found = found.reset_index().sort_values(["treatment", "month", "reference"])
    np.testing.assert_allclose(found["estimate"], EMMEANS["pairs"][method]["estimate"], atol=1e-3)
    np.testing.assert_allclose(found["p_adjusted"], EMMEANS["pairs"][method]["p.value"], rtol=2e-3)
    for own, theirs in {"lower_adjusted": "lower.CL", "upper_adjusted": "upper.CL"}.items():
        np.testing.assert_allclose(found[own], EMMEANS["pairs"][method][theirs], atol=1e-3)


def test_tukeys_intervals_hold_over_a_wide_range_of_degrees_of_freedom():
    df = np.array([1.5, 2, 3, 4.5, 7, 12, 30, 80, 500, 5000, np.inf])
    covered = stats.studentized_range.cdf(np.sqrt(2) * interval_multiples(df, 10, "tukey", 0.95), 5, df)
    np.testing.assert_allclose(covered, 0.95, atol=1e-6)


def test_a_family_can_span_every_visit(trial):
    apart, together = (
        marginal_means(trial, "month", compare="treatment", adjust="bonferroni", adjust_over=over).contrasts
        for over in ("each", "all")
    )
    assert apart["p_adjusted"].tolist() == apart["p"].tolist()
    assert apart["lower_adjusted"].tolist() == apart["lower"].tolist()
    assert together["p_adjusted"].tolist() == pytest.approx((4 * apart["p"]).clip(upper=1).tolist())


@pytest.mark.parametrize(("pairs", "earlier"), [("reference", [2, 2, 2]), ("consecutive", [2, 3, 5])])
def test_the_joint_test_does_not_depend_on_the_pairs(trial, pairs, earlier):
    found = marginal_means(trial, "treatment", compare="month", pairs=pairs)
    assert found.contrasts.loc["TAU", "reference"].tolist() == earlier
    assert found.joint_tests["df"].tolist() == [3, 3]
    assert found.joint_tests["statistic"].tolist() == pytest.approx(EMMEANS["joint"]["F.ratio"], abs=1e-3)


@pytest.mark.parametrize("degrees", ["satterthwaite", "kenward_roger"])
def test_a_difference_in_change_is_the_interaction_by_the_fits_own_test(sleep, degrees):
    model = fit("Reaction ~ arm * Days + (Days | Subject)", sleep.iloc[7:], degrees_of_freedom=degrees)
    found = marginal_means(model, compare="arm", at={"Days": 6}, change_from={"Days": 0}).contrasts
    (change,) = found[found["kind"] == "difference in change"].itertuples()
    term = model.fixed.loc["armtreated:Days"]
    assert [change.estimate / 6, change.se / 6, change.df, change.p] == pytest.approx(
        term[["estimate", "se", "df", "p"]].tolist()
    )


def test_the_slope_of_a_curve_is_its_derivative_however_the_curve_is_written(sleep):
    plain = fit("Reaction ~ Days + I(Days^2) + (1 | Subject)", sleep)
    orthogonal = fit("Reaction ~ poly(Days, 2) + (1 | Subject)", sleep)
    expected = plain.test([[0, 1, 2 * day] for day in (0, 7.5)])
    found = marginal_means(orthogonal, slope="Days", at={"Days": [0, 7.5]}).means
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-4)


def test_an_empty_cell_and_all_that_needs_it_are_not_estimable(sleep):
    rows = sleep.query("Days < 3 and not (arm == 'treated' and Days == 2)")
    model = fit("Reaction ~ arm * factor(Days) + (1 | Subject)", rows)
    cells, arms = marginal_means(model, "Days", compare="arm"), marginal_means(model, compare="arm")
    assert cells.means["note"].tolist() == [""] * 5 + ["not estimable"]
    assert cells.contrasts["estimate"].isna().tolist() == [False, False, True]
    assert arms.means["note"].tolist() == ["", "not estimable"]
    assert arms.means["estimate"].iloc[0] == pytest.approx(rows.query("arm == 'control'")["Reaction"].mean())


def test_collinear_numbers_have_no_slopes_of_their_own(sleep):
    model = fit("Reaction ~ Days + hours + (1 | Subject)", sleep.assign(hours=24 * sleep["Days"]))
    assert marginal_means(model, slope="Days").means["note"].tolist() == ["not estimable"]
    assert marginal_means(model).means["estimate"].tolist() == pytest.approx([sleep["Reaction"].mean()])


def test_a_difference_in_change_that_the_model_rules_out_gets_no_test(sleep):
    model = fit("Reaction ~ arm + Days + (1 | Subject)", sleep)
    found = marginal_means(model, compare="arm", at={"Days": 20}, change_from={"Days": 0})
    row = found.contrasts.set_index("kind").loc["difference in change"]
    assert (row["estimate"], row["note"], np.isnan(row["p"])) == (0, "fixed by the model's form", True)
    assert found.extrapolated == ("Days",)


@pytest.mark.parametrize("dtype", ["bool", "boolean", "category", "Int64"])
def test_the_type_of_a_column_does_not_change_its_means(sleep, dtype):
    frame = sleep.assign(odd=(sleep["Subject"] % 2).astype(dtype))
    model = fit("Reaction ~ odd * Days + (1 | Subject)", frame)
    expected = sleep.groupby("arm")["Reaction"].mean()
    np.testing.assert_allclose(marginal_means(model, "odd").means["estimate"], expected)
    np.testing.assert_allclose(marginal_means(model).means["estimate"], expected.mean())


@pytest.mark.parametrize("spelling", ["as.character(Days)", "interaction(Days, arm)"])
def test_numbers_that_a_function_makes_into_labels_are_averaged_over(sleep, spelling):
    model = fit(f"Reaction ~ {spelling} + (1 | Subject)", sleep)
    cells = sleep.groupby(["Days", "arm"] if "arm" in spelling else "Days")["Reaction"].mean()
    assert marginal_means(model).means["estimate"].tolist() == pytest.approx([cells.mean()])


def test_rates_at_the_mean_exposure_and_their_ratio_are_those_of_emmeans():
    model = fit("y ~ trt * period + offset(log(base)) + (1 | subject)", read("epil"), family="poisson")
    found, rates, ratio = (
        marginal_means(model, compare="trt", at={"period": 4}),
        EMMEANS["rates"],
        EMMEANS["rate_ratio"],
    )
    for own, scale, expected, name in (
        (found.means, "typical", rates, "rate"),
        (found.contrasts, "ratio", ratio, "ratio"),
    ):
        np.testing.assert_allclose(
            [own[scale], own[scale] * own["se"]], [expected[name], expected["SE"]], rtol=5e-3
        )
    exposures = marginal_means(model, compare="base", at={"base": [1, 10]})
    assert exposures.means["typical"].iloc[1] == pytest.approx(10 * exposures.means["typical"].iloc[0])
    assert exposures.contrasts["ratio"].tolist() == [1]


def test_the_average_over_subjects_is_the_mean_of_simulated_studies():
    epil = read("epil")
    model = fit("y ~ period + (period | subject)", epil, family="poisson")
    simulated = pd.Series(model.simulate(3000, seed=1).mean(axis=0)).groupby(epil["period"]).mean()
    means = marginal_means(model, "period").means
    np.testing.assert_allclose(means["averaged"], simulated, rtol=0.01)
    assert (means["typical"] < 0.8 * means["averaged"]).all()


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_an_averaged_probability_is_the_integral_over_the_random_effect(link):
    model = fit("cbind(incidence, size - incidence) ~ period + (1 | herd)", read("cbpp"), link=link)
    eta, sd = model.coefficients @ [1, 2], model.random_covariances[0][0, 0] ** 0.5
    inverse = special.expit if link == "logit" else special.ndtr
    expected = integrate.quad(lambda b: inverse(eta + sd * b) * stats.norm.pdf(b), -10, 10)[0]
    assert marginal_means(model, at={"period": 2}).means["averaged"].tolist() == pytest.approx([expected])


def test_the_chances_of_two_categories_are_those_of_a_logistic_model(sleep):
    frame = sleep.assign(slow=(sleep["Reaction"] > 300).astype(int))
    ordinal, binomial = (
        marginal_means(fit("slow ~ Days", frame, family=family), at={"Days": [2, 7]}).means
        for family in ("ordinal", "binomial")
    )
    ends = ["", "_lower", "_upper"]
    expected = binomial[[f"typical{end}" for end in ends]]
    np.testing.assert_allclose(ordinal[[f"probability_1{end}" for end in ends]], expected, rtol=1e-4)
    np.testing.assert_allclose(ordinal[expected.columns], 1 + expected, rtol=1e-4)
    np.testing.assert_allclose(ordinal[["estimate", "se"]], binomial[["estimate", "se"]], rtol=1e-4)


def test_the_chances_of_the_categories_are_their_shares_in_simulated_studies():
    trial = read("arthritis").dropna()
    model = fit("y ~ factor(trt) + (1 | id)", trial, family="ordinal")
    simulated, means = model.simulate(300, seed=1)[:, trial["trt"] == 2], marginal_means(model, "trt").means
    found = means.loc[2, [f"probability_{rating}" for rating in range(1, 6)]].to_numpy(float)
    np.testing.assert_allclose(found, np.bincount(simulated.astype(int).ravel()) / simulated.size, atol=0.008)
    assert means.loc[2, "averaged"] == pytest.approx(found @ np.arange(1, 6))


def test_the_mean_of_a_two_part_model_holds_its_zeros():
    """With a rate and a share of zeros for each group, it is the group's own mean."""
    counts = read("Salamanders")
    for part in ("hurdle", "zero_inflation"):
        means = marginal_means(
            fit("count ~ mined", counts, family="poisson", **{part: "~ mined"}), "mined"
        ).means
        np.testing.assert_allclose(means["typical"], counts.groupby("mined")["count"].mean(), rtol=1e-5)
    model = fit("count ~ mined", counts, family="gamma", hurdle="~ mined")
    row, own = marginal_means(model, "mined").means.loc["no"], counts.query("mined == 'no'")["count"]
    se = np.hypot(model.fixed["se"].iloc[0], np.sqrt((own == 0).mean() / (own > 0).sum()))
    assert row["typical_upper"] == pytest.approx(own.mean() * np.exp(1.959964 * se), rel=1e-4)


def test_a_column_of_the_zeros_alone_can_be_set():
    model = fit(
        "count ~ 1 + (1 | site)", read("Salamanders"), family="poisson", hurdle="~ mined + (1 | site)"
    )
    simulated = (
        pd.Series(model.simulate(2000, seed=1).mean(axis=0)).groupby(model.design.table["mined"]).mean()
    )
    np.testing.assert_allclose(marginal_means(model, "mined").means["averaged"], simulated, rtol=0.02)


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_dunnetts_method_is_scipys_for_unequal_groups(level):
    random = np.random.default_rng(3)
    groups = [random.normal(mean, 1, size) for mean, size in ((0, 12), (0.4, 5), (1, 9), (1.8, 20))]
    frame = pd.DataFrame(
        {"y": np.concatenate(groups), "arm": np.repeat(list("abcd"), list(map(len, groups)))}
    )
    found = marginal_means(fit("y ~ arm", frame), compare="arm", adjust="dunnett", level=level).contrasts
    expected = stats.dunnett(*groups[1:], control=groups[0], rng=1)
    np.testing.assert_allclose(found["p_adjusted"], expected.pvalue, atol=3e-4)
    np.testing.assert_allclose(
        found[["lower_adjusted", "upper_adjusted"]].T, expected.confidence_interval(level), atol=3e-3
    )


@pytest.mark.parametrize("formula", ["y ~ region/site + t + (1 | id)", "y ~ region + site + t + (1 | id)"])
def test_each_region_is_averaged_over_its_own_sites(formula):
    model = fit(formula, read("nested_sites"))
    regions = marginal_means(model, compare="region")
    assert regions.means["estimate"].tolist() == pytest.approx([13.0125, 13.8426], abs=1e-4)
    assert marginal_means(model).means["estimate"].tolist() == pytest.approx(
        [(13.0125 + 13.8426) / 2], abs=1e-4
    )
    sites = (
        model.design.table.drop_duplicates("site")
        .sort_values("site")
        .assign(t=model.design.table["t"].mean())
    )
    np.testing.assert_allclose(
        marginal_means(model, "site").means["estimate"], model.predict(sites, random=False)
    )
    assert marginal_means(model, ["region", "site"]).means["estimate"].count() == len(sites)


@pytest.mark.parametrize("origin", [0, 2015, 20240101])
def test_a_mean_does_not_depend_on_the_origin_of_time(sleep, origin):
    model = fit("Reaction ~ t + I(t^2) + (t | Subject)", sleep.assign(t=sleep["Days"] + origin))
    found = marginal_means(model, at={"t": origin + 4}).means[["estimate", "se", "df"]]
    np.testing.assert_allclose(found, [[290.578, 8.808, 19.09]], rtol=3e-4)


def test_the_odds_ratio_of_a_two_by_two_table_has_woolfs_interval(sleep):
    cells = pd.DataFrame({"x": [0, 1], "yes": [10, 30], "no": [40, 20]})
    found = ratios(fit("cbind(yes, no) ~ x", cells)).loc["x", ["lower", "ratio", "upper"]]
    margin = 1.959964 * np.sqrt(1 / 10 + 1 / 30 + 1 / 40 + 1 / 20)
    np.testing.assert_allclose(found, 6 * np.exp([-margin, 0, margin]), rtol=1e-4)
    with pytest.raises(MixladderError, match="no ratios"):
        ratios(fit("Reaction ~ Days", sleep))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"by": "id"}, '"id" is not a predictor'),
        ({"at": {"month": 4}}, 'only at 2, 3, 5 and 8, and not at "4"'),
        ({"at": {"treatment": "tau"}}, 'Did you mean "TAU"'),
        ({"at": {"bdi.pre": "high"}}, "holds numbers"),
        ({"slope": "month"}, "has no slope"),
        ({"compare": "month", "at": {"month": 2}}, "needs two values"),
        ({"compare": "month", "change_from": {"month": 2}}, "under both"),
        ({"compare": "month", "pairs": "reference", "adjust": "tukey"}, "Use holm"),
        ({"compare": "bdi.pre", "at": {"bdi.pre": range(900)}}, "Choose fewer"),
    ],
)
def test_a_question_without_an_answer_says_why(trial, question, message):
    with pytest.raises(MixladderError, match=message):
        marginal_means(trial, **question)
