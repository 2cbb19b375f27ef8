"""Fits against R's ordinal, glmmTMB and GLMMadaptive, and against numerical integration."""

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference

from mixladder import fit

CASES = reference("families")
# glmmTMB's sigma, from our dispersion.
SIGMAS = {"gamma": lambda shape: shape**-0.5}


def agree(table, expected, share):
    rows = table.loc[[row["term"] for row in expected]]
    estimates, errors = (np.array([row[key] for row in expected]) for key in ("estimate", "se"))
    assert len(table) == len(expected)
    np.testing.assert_array_less(np.abs(rows["estimate"] - estimates), share * errors)
    np.testing.assert_allclose(rows["se"], errors, rtol=0.02)


def spreads_agree(groupings, expected):
    for grouping in groupings:
        own = expected[grouping.name]
        sds = np.array([own[term] for term in grouping.terms] if isinstance(own, dict) else [own])
        np.testing.assert_allclose(np.diagonal(grouping.covariance), sds**2, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_a_fit_agrees_with_the_reference(name):
    case = CASES[name]
    result = fit(case["formula"], read(case["data"].removesuffix(".csv")), **case.get("options", {}))
    share = 0.05 if case["by"] == "numerical integration" else 0.01
    assert result.usable
    assert (result.n, result.parameters) == (case["n"], case.get("parameters", result.parameters))
    assert result.loglik == pytest.approx(case["loglik"], abs=0.01)
    agree(result.fixed, case["fixed"], share)
    agree(result.thresholds, case.get("thresholds", []), share)
    for part, key in ("zero", "zeros"), ("dispersion", "log_dispersion"):
        if key in case:
            agree(result.other_effects.loc[part], case[key], share)
    if "random_covariance" in case:
        np.testing.assert_allclose(result.random_covariances[0], case["random_covariance"], rtol=0.01)
    else:
        spreads_agree(result.groupings, case["random_sd"])
    if "dispersion_random_sd" in case:
        spreads_agree(result.parts["dispersion"].groupings, case["dispersion_random_sd"])
    if sigma := case.get("glmmtmb_sigma", case.get("sigma")):
        assert SIGMAS.get(result.family, float)(result.dispersion) == pytest.approx(sigma, rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("crossed", [False, True])
def test_sites_that_do_not_differ_leave_the_toenail_trial_s_estimates_alone(crossed):
    data = read("toenail")
    # Each site has a copy of every patient or, if crossed, each row is at every site in some copy.
    copies = [
        data.assign(patientID=data["patientID"] + 1000 * k, site=(k + crossed * data["visit"]) % 2)
        for k in range(2)
    ]
    result = fit(CASES["toenail"]["formula"] + " + (1 | site)", pd.concat(copies, ignore_index=True))
    assert result.status == "singular"
    assert result.coefficients[0] == pytest.approx(1.618, abs=0.01)
    assert result.loglik == pytest.approx(2 * CASES["toenail"]["loglik"], abs=0.01)


def test_a_site_with_no_variance_keeps_the_toenail_trial_s_intercept():
    data = read("toenail")
    result = fit(CASES["toenail"]["formula"] + " + (1 | site)", data.assign(site=data["patientID"] % 10))
    assert result.status == "singular"
    agree(result.fixed, CASES["toenail"]["fixed"], 0.05)
