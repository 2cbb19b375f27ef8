import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from numpy.testing import assert_allclose
from scipy import stats

import mixladder
from mixladder.errors import MixladderError
from mixladder.inference.robust import robust


def thinned(stem):
    frame = read(stem)
    return frame[np.arange(1, len(frame) + 1) % 7 != 0]


def test_least_squares_matches_sandwich():
    found = robust(mixladder.fit("Reaction ~ Days", thinned("sleepstudy")), cluster="Subject")
    assert_allclose(found["se"], reference("small_sample")["robust_least_squares"], rtol=1e-6)


def test_unstructured_residuals_match_mmrm():
    options = {"residuals": "unstructured", "subject": "subject", "time": "period"}
    fit = mixladder.fit("log(y + 1) ~ lbase + trt * factor(period)", thinned("epil"), **options)
    assert_allclose(
        robust(fit)[["se", "df"]], pd.DataFrame(reference("small_sample")["robust_unstructured"]), rtol=1e-3
    )


def test_two_groups_of_single_rows_give_the_standard_error_of_welch():
    data = read("epil").query("period == 1")
    welch = stats.ttest_ind(*(own.y for _, own in data.groupby("trt")), equal_var=False)
    assert abs(robust(mixladder.fit("y ~ trt", data))["statistic"].iloc[1]) == pytest.approx(
        abs(welch.statistic)
    )


def test_a_logistic_model_of_two_groups_gets_its_errors_from_the_clusters():
    """With one coefficient a group and equal clusters, CR2 is the error of the clusters' mean share, in log odds."""
    data = read("epil").assign(many=lambda rows: (rows["y"] > 4).astype(int))
    shares = data.groupby(["trt", "subject"])["many"].mean().groupby("trt")
    expected = shares.sem() / (shares.mean() * (1 - shares.mean()))
    found = robust(mixladder.fit("many ~ 0 + trt", data), cluster="subject")
    assert_allclose(found[["se", "df"]].T, [expected, shares.size() - 1], rtol=1e-5)


def power(matrix, exponent):
    values, axes = np.linalg.eigh(matrix)
    return (axes * values**exponent) @ axes.T


@pytest.mark.parametrize("random", dense.RANDOM_PARTS[:5])
@pytest.mark.parametrize("fixed", ["t + x + arm", "t + poly(x, 5) * arm"])
def test_mixed_models_match_bell_and_mccaffrey_on_the_whitened_rows(fixed, random):
    fit = mixladder.fit(f"y ~ {fixed} + {random}", dense.random_study(2, pupils=60))
    design, weights = fit.design, np.resize([0, 1.0, 0, 2, -1], len(fit.terms))
    white = power(
        dense.random_part(design.groupings, fit.random_covariances) + fit.sigma**2 * np.eye(fit.n), -0.5
    )
    x, codes = white @ design.x, design.groupings[-1].codes
    maker, influence = np.eye(fit.n) - x @ np.linalg.pinv(x), weights @ np.linalg.pinv(x)
    forms = np.array(
        [
            influence[own] @ power(maker[own][:, own], -0.5) @ maker[own]
            for own in codes == np.unique(codes)[:, None]
        ]
    )
    gram = forms @ forms.T
    expected = np.linalg.norm(forms @ white @ design.y), np.trace(gram) ** 2 / (gram**2).sum()
    assert_allclose(robust(fit, weights)[["se", "df"]].iloc[0], expected, rtol=1e-6)


def test_what_one_cluster_determines_has_no_robust_error():
    found = robust(mixladder.fit("Reaction ~ Days + factor(Subject)", read("sleepstudy")), cluster="Subject")
    assert found["se"].dropna().index.tolist() == ["Days"]
    assert found.loc["Days", "df"] == pytest.approx(17)


@pytest.mark.parametrize(
    ("formula", "options", "cluster", "message"),
    [
        ("y ~ trt + (1 | subject) + (1 | period)", {}, (), "crossed"),
        ("y ~ trt + (1 | subject)", {"family": "poisson"}, (), "Gaussian"),
        ("y ~ trt + (1 | subject)", {}, "period", "wholly inside"),
        ("y ~ 0 + (1 | subject)", {}, (), "no fixed effects"),
        ("y ~ trt + (1 | subject)", {}, "clinic", "clinic"),
    ],
)
def test_it_refuses_what_it_cannot_do(formula, options, cluster, message):
    with pytest.raises(MixladderError, match=message):
        robust(mixladder.fit(formula, read("epil"), **options), cluster=cluster)
