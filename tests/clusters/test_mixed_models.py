import numpy as np
import pandas as pd
import pytest
from datasets import read, reference

import mixladder
from mixladder.clusters.effects import (
    cluster_means,
    contextual_effects,
    cross_level_interactions,
    simple_slopes,
)
from mixladder.clusters.partition import cluster_effect, design_effect, partition_curve, variance_partition
from mixladder.clusters.pooling import cluster_lines, pooled_means
from mixladder.errors import MixladderError

R = reference("inference")["hsb7"]
CROSS_LEVEL = reference("hsb")["models"]["cross_level"]
NULL = "MathAch ~ 1 + (1 | School)"


@pytest.fixture(scope="module")
def cross_level(schools):
    return mixladder.fit(CROSS_LEVEL["formula"], schools)


@pytest.mark.parametrize(("method", "share"), [("ml", 15.8), ("reml", 18.3)])
def test_the_school_effect_and_its_share_are_those_of_r(academic_schools, method, share):
    fit = mixladder.fit(NULL, academic_schools, method)
    assert round(100 * variance_partition(fit)["share"].iloc[0], 1) == share
    test, expected = cluster_effect(fit), R["school_effect"]
    assert test["statistic"] == pytest.approx(expected["statistic"], abs=1e-4)
    assert [test["p_naive"], 2 * test["p"]] == pytest.approx([expected["p_chi2_1"]] * 2, rel=1e-3)


def test_a_variance_of_zero_has_p_of_one_and_no_design_effect():
    fit = mixladder.fit("Yield ~ (1 | Batch)", read("Dyestuff2"))
    assert cluster_effect(fit)["p"] == 1
    assert design_effect(fit)["design_effect"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("data", "formula", "family"),
    [
        ("Penicillin", "diameter ~ (1 | sample) + (1 | plate)", "gaussian"),
        ("grouseticks", "TICKS ~ (1 | LOCATION) + (1 | BROOD)", "poisson"),
    ],
)
def test_one_grouping_is_tested_with_the_other_kept(data, formula, family):
    full, reduced = (
        mixladder.fit(text, read(data), "ml", family=family, quadrature_points=1)
        for text in (formula, formula.partition(" + ")[0])
    )
    assert cluster_effect(full)["statistic"] == pytest.approx(reduced.deviance - full.deviance, abs=1e-3)


def test_the_design_effect_is_the_inflation_of_the_variance_of_the_mean():
    frame = read("Penicillin").sample(100, random_state=1)
    fit = mixladder.fit("diameter ~ (1 | plate) + (1 | sample)", frame)
    covariance = fit.sigma**2 * np.eye(100)
    for each in fit.groupings:
        codes = pd.factorize(frame[each.name])[0]
        covariance += each.covariance[0][0] * (codes[:, None] == codes)
    assert design_effect(fit)["effective_rows"] == pytest.approx(covariance[0, 0] / covariance.mean())


def test_a_binomial_partition_is_on_the_latent_scale(academic_schools):
    fit = mixladder.fit("Minority ~ (1 | School)", academic_schools)
    assert variance_partition(fit)["variance"].iloc[-1] == pytest.approx(np.pi**2 / 3)
    with pytest.raises(MixladderError, match="for Gaussian models"):
        design_effect(fit)


def test_the_partition_curve_is_the_quadratic_of_lme4s_variances(cross_level):
    intercept, slope, both, residual = (row["variance"] for row in CROSS_LEVEL["random"])
    curve = partition_curve(cross_level, "cses").query("group == 'School'")
    between = intercept + 2 * both * curve["value"] + slope * curve["value"] ** 2
    np.testing.assert_allclose(curve["share"], between / (between + residual), rtol=0.01)


def test_partial_pooling_gives_lme4s_predictions(academic_schools):
    means = pooled_means(mixladder.fit(NULL, academic_schools, "ml"))
    intercept = reference("hsb7")["models"]["ranova"]["fixed"][0]["estimate"]
    expected = {row["school"]: intercept + row["estimate"] for row in R["blups_ml"]}
    assert means.set_index("cluster")["partial"].to_dict() == pytest.approx(expected, abs=1e-4)
    np.testing.assert_allclose(means["none"], academic_schools.groupby("School")["MathAch"].mean())
    np.testing.assert_allclose(means["complete"], academic_schools["MathAch"].mean())


def test_each_school_has_its_own_the_common_and_the_models_line(academic_schools):
    fit = mixladder.fit("MathAch ~ SES + (1 | School)", academic_schools, "ml")
    slope = reference("hsb7")["models"]["ses"]["fixed"][1]["estimate"]
    for school, line in cluster_lines(fit, "SES").groupby("cluster"):
        own = academic_schools[academic_schools["School"] == int(school)]
        for kind, rows in {"none": own, "complete": academic_schools}.items():
            expected = np.polyval(np.polyfit(rows["SES"], rows["MathAch"], 1), line["value"])
            np.testing.assert_allclose(line[kind], expected)
        assert np.diff(line["partial"]) / np.diff(line["value"]) == pytest.approx(slope, rel=1e-4)


def test_within_and_between_effects_are_the_coefficients_after_centring_in_clusters(schools):
    fit = mixladder.fit("MathAch ~ SES + mean_ses + (1 | School)", schools)
    centred = mixladder.fit("MathAch ~ cses + mean_ses + (1 | School)", schools).fixed
    columns = ["estimate", "lower", "upper"]
    expected = pd.concat([centred.iloc[1:], fit.fixed.iloc[2:]])[columns]
    np.testing.assert_allclose(contextual_effects(fit, "SES", "mean_ses")[columns], expected, rtol=1e-5)


def test_a_level_has_effects_like_those_of_its_indicator(schools):
    frame = schools.assign(is_minority=(schools["Minority"] == "Yes") * 1.0)
    frame["share"] = frame.groupby("School")["is_minority"].transform("mean")
    labels, numbers = (
        mixladder.fit(f"MathAch ~ {name} * Sector + share + (1 | School)", frame)
        for name in ("Minority", "is_minority")
    )
    assert list(cluster_means(labels, "Minority")) == [("share", "Yes", 1)]
    found = contextual_effects(labels, "Minority", "share", "Yes")["estimate"]
    np.testing.assert_allclose(found, contextual_effects(numbers, "is_minority", "share")["estimate"])
    own, interaction = numbers.fixed["estimate"].iloc[[1, -1]]
    assert found.iloc[0] == pytest.approx(own + interaction * (frame["Sector"] == "Public").mean())


def test_a_published_mean_counts_as_the_cluster_mean(schools, cross_level):
    fit = mixladder.fit("MathAch ~ SES + PRACAD + MEANSES + (1 | School)", schools)
    assert list(cluster_means(fit, "SES")) == [("MEANSES", None, 1)]
    assert not list(cluster_means(cross_level, "cses"))


def test_the_units_of_a_stand_in_do_not_change_the_effects(schools):
    frame = schools.assign(index=50 - 10 * schools["mean_ses"])
    plain, rescaled = (
        mixladder.fit(f"MathAch ~ SES + {mean} + (1 | School)", frame) for mean in ("mean_ses", "index")
    )
    [mean] = cluster_means(rescaled, "SES", stand_in="index")
    expected = contextual_effects(plain, "SES", "mean_ses")[["estimate", "se"]]
    np.testing.assert_allclose(
        contextual_effects(rescaled, "SES", *mean)[["estimate", "se"]], expected, rtol=1e-5
    )


def test_counts_with_an_offset_are_pooled_as_rates():
    herds = read("cbpp")
    means = pooled_means(mixladder.fit("incidence ~ offset(log(size)) + (1 | herd)", herds, family="poisson"))
    totals = herds.groupby("herd")[["incidence", "size"]].sum()
    np.testing.assert_allclose(means["none"], totals["incidence"] / totals["size"])
    assert means["partial"].std() < means["none"].std()


def test_simple_slopes_follow_from_lme4s_coefficients(schools, cross_level):
    assert cross_level_interactions(cross_level) == [("cses", "MEANSES"), ("cses", "Sector")]
    beta = {row["term"]: row["estimate"] for row in CROSS_LEVEL["fixed"]}
    catholic = beta["cses"] + beta["MEANSES:cses"] * schools["MEANSES"].mean()
    slopes = simple_slopes(cross_level, "cses", "Sector")["estimate"]
    np.testing.assert_allclose(slopes, [catholic, catholic + beta["cses:SectorPublic"]], rtol=1e-4)
    quartiles = schools.groupby("School")["MEANSES"].first().quantile([0.25, 0.5, 0.75])
    assert simple_slopes(cross_level, "cses", "MEANSES")["at"].tolist() == pytest.approx(quartiles.tolist())


def test_a_simple_slope_is_the_coefficient_once_the_moderator_is_centred_there(schools):
    formula = "MathAch ~ cses * MEANSES + (1 | School)"
    slope = simple_slopes(mixladder.fit(formula, schools), "cses", "MEANSES", [0.5]).iloc[0]
    expected = mixladder.fit(formula, schools.assign(MEANSES=schools["MEANSES"] - 0.5)).fixed.loc["cses"]
    assert slope[expected.index].tolist() == pytest.approx(expected.tolist(), rel=1e-4)


def test_a_predictor_inside_a_function_has_no_single_slope(academic_schools):
    fit = mixladder.fit("MathAch ~ SES + I(SES^2) + mean_ses + (1 | School)", academic_schools)
    with pytest.raises(MixladderError, match="inside a function"):
        contextual_effects(fit, "SES", "mean_ses")
