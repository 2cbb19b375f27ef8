import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from numpy.testing import assert_allclose

import mixladder
from mixladder.errors import MixladderError


def thinned(stem):
    frame = read(stem)
    return frame[np.arange(1, len(frame) + 1) % 7 != 0]


def fit(formula, data, **options):
    return mixladder.fit(formula, data, degrees_of_freedom="kenward_roger", **options)


def assert_tests_match(fitted, expected):
    expected = pd.DataFrame(expected)
    assert_allclose(fitted.fixed["se"], expected["se"], rtol=2e-4)
    assert_allclose(fitted.fixed["df"], expected["df"], rtol=1e-3)


def test_random_slopes_match_pbkrtest():
    expected = reference("sleepstudy")["models"]["correlated"]
    assert_tests_match(fit(expected["formula"], read("sleepstudy")), expected["kenward_roger"])
    assert_tests_match(fit(expected["formula"], thinned("sleepstudy")), reference("small_sample")["slopes"])


@pytest.mark.parametrize("method", ["satterthwaite", "kenward_roger"])
def test_type_three_tests_match_lmertest(method):
    formula = "log(y + 1) ~ lbase + trt * factor(period) + (1 | subject)"
    fitted = mixladder.fit(formula, thinned("epil"), degrees_of_freedom=method)
    expected = pd.DataFrame(reference("inference")["epil_unbalanced"][f"type_3_{method}"])
    assert fitted.test_method == method
    assert_allclose(fitted.anova.drop(columns="p"), expected[["F value", "NumDF", "DenDF"]], rtol=1e-4)
    assert_allclose(np.log(fitted.anova["p"]), np.log(expected["Pr(>F)"]), rtol=1e-4)


def test_unstructured_residuals_differ_from_mmrm_only_by_its_observed_information():
    options = {"residuals": "unstructured", "subject": "subject", "time": "period"}
    fitted = fit("log(y + 1) ~ lbase + trt * factor(period)", thinned("epil"), **options)
    table, (scale,) = fitted.design.table, fitted.structure.scales
    same, visit = table.subject.to_numpy()[:, None] == table.subject.to_numpy(), table.period.to_numpy() - 1
    correlation = np.eye(4) / 2
    correlation[np.tril_indices(4, -1)] = fitted.structure.correlations
    within = (correlation + correlation.T) * np.outer(scale.ratios, scale.ratios) * fitted.sigma**2
    cells = [np.outer(visit == a, visit == b) for a in range(4) for b in range(a + 1)]
    model = (
        fitted.design.x,
        same * within[visit][:, visit],
        [1.0 * (same & (each | each.T)) for each in cells],
    )
    assert_tests_match(fitted, textbook(*model))
    mmrm = pd.DataFrame(reference("small_sample")["unstructured"])
    assert_allclose(pd.DataFrame(textbook(*model, fitted.design.y)), mmrm, rtol=2e-4)


def test_without_random_effects_the_tests_are_those_of_least_squares():
    formula, data = "Reaction ~ factor(Days)", read("sleepstudy")
    assert_allclose(fit(formula, data).anova, mixladder.fit(formula, data).anova)
    assert fit(formula, data).anova["denominator_df"].item() == pytest.approx(170)


def textbook(x, covariance, changes, y=None):
    """The adjusted standard errors and each coefficient's degrees of freedom, from n by n matrices.

    With `y`, the information is the observed and not the expected.
    """
    precision = np.linalg.inv(covariance)
    phi = np.linalg.inv(x.T @ precision @ x)
    projection, solved = precision - precision @ x @ phi @ x.T @ precision, precision @ x
    projected, changed = [projection @ each for each in changes], [each @ solved for each in changes]
    information = np.array([[np.sum(a * b.T) for a in projected] for b in projected]) / 2
    if y is not None:
        moved = np.array([each @ projection @ y for each in changes])
        information = moved @ projection @ moved.T - information
    weights = np.linalg.inv(information)
    bias = sum(
        weights[i, j] * a.T @ projection @ b for i, a in enumerate(changed) for j, b in enumerate(changed)
    )
    slopes = np.array([np.diag(phi @ solved.T @ each @ phi) for each in changed])
    df = 2 * np.diag(phi) ** 2 / np.einsum("ia,ij,ja->a", slopes, weights, slopes)
    return {"se": np.sqrt(np.diag(phi + 2 * phi @ bias @ phi)), "df": df}


def random_changes(fitted):
    for grouping in fitted.design.groupings:
        same, z = grouping.codes[:, None] == grouping.codes, grouping.z.T
        for block in grouping.blocks:
            yield from (
                same * (np.outer(z[a], z[b]) + np.outer(z[b], z[a])) for a in block for b in block if a <= b
            )


@pytest.mark.parametrize("random", dense.RANDOM_PARTS)
def test_nested_crossed_and_singular_fits_match_the_textbook(random):
    fitted = fit(f"y ~ t + x + arm + {random}", dense.random_study(3, pupils=60))
    identity = np.eye(fitted.n)
    covariance = (
        dense.random_part(fitted.design.groupings, fitted.random_covariances) + fitted.sigma**2 * identity
    )
    assert_tests_match(fitted, textbook(fitted.design.x, covariance, [identity, *random_changes(fitted)]))


def test_serial_residuals_inside_clusters_match_the_textbook():
    data = thinned("sleepstudy").sample(frac=1, random_state=1).assign(ward=lambda d: d.Subject // 10)
    fitted = fit("Reaction ~ Days + (1 | ward)", data, residuals="ar1", subject="Subject", time="Days")
    subject, days, rho = data.Subject.to_numpy(), data.Days.to_numpy(), fitted.structure.correlations[0]
    same, lag = subject[:, None] == subject, np.abs(days[:, None] - days)
    covariance = (
        dense.random_part(fitted.design.groupings, fitted.random_covariances)
        + fitted.sigma**2 * same * rho**lag
    )
    changes = [same * rho**lag, same * lag * rho ** (lag - 1.0), *random_changes(fitted)]
    assert_tests_match(fitted, textbook(fitted.design.x, covariance, changes))


def test_units_and_offsets_change_nothing():
    data, formula = thinned("sleepstudy"), "Reaction ~ Days + (Days | Subject)"
    moved = data.assign(Days=(data.Days + 2000) * 1e3, Reaction=data.Reaction * 1e-4)
    assert_allclose(fit(formula, moved).anova, fit(formula, data).anova, rtol=1e-4)


@pytest.mark.parametrize("options", [{"method": "ml"}, {"family": "poisson"}])
def test_it_is_refused_without_reml(options):
    with pytest.raises(MixladderError, match="Gaussian models with method"):
        fit("y ~ trt + (1 | subject)", read("epil"), **options)


def test_a_structure_in_huge_clusters_is_refused():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"site": np.repeat([0, 1, 2], 1001), "arm": random.choice(["a", "b"], 3003)})
    with pytest.raises(MixladderError, match="allows 1,000 rows"):
        fit("y ~ arm + (1 | site)", data.assign(y=data.site + random.normal(size=3003)), variance_by="arm")
