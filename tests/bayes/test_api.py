"""`mixladder.sample` and `mixladder.pymc_model`, as a user calls them."""

import _thread
import threading
import time

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from datasets import read, reference
from posteriors import SAMPLING, WEAK, assert_matches_reference, model_of
from scipy import stats

import mixladder
from mixladder.bayes.hypotheses import hypothesis
from mixladder.bayes.priors import draw_prior
from mixladder.bayes.sampling.gaussian import GaussianTarget
from mixladder.bayes.sampling.sampler import run_sampler
from mixladder.bayes.summary import sensitivity
from mixladder.bayes.validation.loo import importance_sampled
from mixladder.errors import MixladderError
from mixladder.seeds import generator

SLEEP = "Reaction ~ Days + (Days | Subject)"


def means_and_sds(tree):
    scalars = {
        name: draws.values.ravel() for name, draws in tree.posterior.data_vars.items() if draws.ndim == 2
    }
    table = pd.DataFrame({name: draws for name, draws in scalars.items() if not name.startswith("partial_")})
    return table.mean(), table.std()


@pytest.fixture(scope="module")
def sleep():
    return mixladder.sample(SLEEP, read("sleepstudy"), seed=1)


def test_the_posterior_is_a_tree_with_terms_spelt_as_lme4_spells_them(sleep, tmp_path):
    sleep.to_netcdf(tmp_path / "sleep.nc")
    again = xr.load_datatree(tmp_path / "sleep.nc")
    assert again.posterior["(Intercept)"].shape == again.sample_stats["diverging"].shape == (4, 1000)
    assert float(again.posterior["Days"].mean()) == pytest.approx(10.467, abs=0.1)
    assert again.posterior["effects(Subject)"].sel({"level(Subject)": "308"}).shape == (4, 1000, 2)
    assert again.posterior.attrs["converged"] == "true"


def test_the_same_seed_gives_the_same_draws_on_any_number_of_cores(sleep):
    assert mixladder.sample(SLEEP, read("sleepstudy"), seed=1, cores=1).identical(sleep)
    assert (
        not mixladder.sample(SLEEP, read("sleepstudy"), seed=2)
        .posterior["Days"]
        .equals(sleep.posterior["Days"])
    )


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_change_of_units_changes_no_conclusion(sleep, unit):
    frame = (
        read("sleepstudy")
        .eval("Days = Days * 86400")
        .assign(Reaction=lambda rows: (rows.Reaction - 273) * unit)
    )
    (means, sds), (expected, expected_sds) = map(means_and_sds, (mixladder.sample(SLEEP, frame), sleep))
    scale = np.array([unit, unit / 86400, unit, unit / 86400, 1, unit])
    assert (np.abs(means / scale + [273, 0, 0, 0, 0, 0] - expected) < 0.1 * expected_sds).all()
    assert (sds / scale).to_numpy() == pytest.approx(expected_sds.to_numpy(), rel=0.1)


def test_a_prior_on_the_intercept_is_on_the_intercept_as_reported():
    frame = read("sleepstudy").eval("Days = Days + 100")
    means, sds = means_and_sds(mixladder.sample(SLEEP, frame, priors={"Intercept": "normal(-700, 0.01)"}))
    assert (means["(Intercept)"], sds["(Intercept)"]) == pytest.approx((-700, 0.01), abs=1e-3)


def test_a_heavy_tailed_prior_gives_the_posterior_of_a_grid():
    y = np.array([3.1, 4.9, 2.2, 5.5, 3.8])
    priors = {"fixed": "student_t(2, -1, 0.5)", "sigma": "half_normal(2)"}
    means, sds = means_and_sds(mixladder.sample("y ~ 1", pd.DataFrame({"y": y}), draws=4000, priors=priors))
    mean, sigma = np.meshgrid(np.linspace(-10, 12, 800), np.linspace(0.05, 12, 600))
    density = stats.norm.pdf(y[:, None, None], mean, sigma).prod(axis=0)
    density *= stats.t.pdf(mean, 2, -1, 0.5) * stats.norm.pdf(sigma, 0, 2)
    expected = np.average(mean, weights=density)
    assert means.iloc[0] == pytest.approx(expected, abs=0.1 * sds.iloc[0])
    assert sds.iloc[0] == pytest.approx(np.average((mean - expected) ** 2, weights=density) ** 0.5, rel=0.1)


def test_a_run_that_has_not_converged_warns_and_says_so():
    with pytest.warns(UserWarning, match="has not converged.*effective sample size"):
        tree = mixladder.sample(SLEEP, read("sleepstudy"), chains=1, draws=51)
    assert tree.posterior.attrs["converged"] == "false"


def test_a_run_that_falls_short_is_repeated_with_more_care(capsys):
    tree = mixladder.sample(SLEEP, read("sleepstudy").query("Days in [0, 9]"), target_accept=0.5)
    assert "Sampling again" in capsys.readouterr().err
    assert tree.posterior.attrs["converged"] == "true" and tree.posterior["Days"].shape == (4, 1000)


@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_stops_every_chain_and_starts_no_second_run(sleep, monkeypatch, capsys, cores):
    density, calls = GaussianTarget.density, []

    def interrupting(target, position):
        if threading.current_thread() is not threading.main_thread():
            calls.append(None)
            if len(calls) == 500:
                _thread.interrupt_main()
        return density(target, position)

    monkeypatch.setattr(GaussianTarget, "density", interrupting)
    with pytest.raises(KeyboardInterrupt):
        mixladder.sample(SLEEP, read("sleepstudy"), draws=20_000, cores=cores)
    stopped_at = len(calls)
    time.sleep(0.3)
    assert len(calls) == stopped_at < 4 * 20_000
    assert "again" not in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Estimated shape", "ignore:DataTree.ds")
def test_arviz_finds_the_same_loo_limit_and_sensitivity_from_the_tree():
    frame, options = read("sleepstudy"), {"chains": 2, "draws": 500}
    tree = mixladder.sample(SLEEP, frame, **options)
    sampling = type(SAMPLING)(**options, tune=300, target_accept=0.85)
    posterior = run_sampler(model_of(SLEEP, frame), sampling, generator(1)).posterior
    theirs, ours = az.loo(tree, pointwise=True), importance_sampled(posterior, None)
    assert ours.k_limit[0] == theirs.good_k == pytest.approx(2 / 3)
    assert ours.k.to_numpy() == pytest.approx(theirs.pareto_k.values)
    assert ours.elpd.to_numpy() == pytest.approx(theirs.elpd_i.values)
    names = list(posterior.table)
    moves = az.psense(tree, var_names=names, group="prior")
    assert sensitivity(posterior) == pytest.approx([float(moves[name]) for name in names])


def test_terms_named_like_other_things_keep_their_own_draws():
    frame = read("sleepstudy").rename(columns={"Days": "sigma"}).assign(chain=np.arange(180) % 7)
    tree = mixladder.sample("Reaction ~ sigma + chain + I(chain^2/2) + (sigma | Subject)", frame)
    assert float(tree.posterior["`sigma`"].mean()) == pytest.approx(10.5, abs=0.3)
    assert float(tree.posterior["sigma"].mean()) == pytest.approx(25.9, abs=0.5)
    expected = float((tree.posterior["I(chain^2∕2)"] > 0).mean())
    assert hypothesis(tree, "I(chain^2/2) > 0").probability == expected


def test_hypotheses_are_arithmetic_on_the_draws(sleep):
    draws, slopes = sleep.posterior, sleep.posterior["effects(Subject)"].sel({"term(Subject)": "Days"})
    own = draws["Days"] + slopes.sel({"level(Subject)": "309"}) - draws["(Intercept)"] / 100
    answer, chance = hypothesis(sleep, "Days + Subject[309, Days] < Intercept / 100"), float((own < 0).mean())
    assert 0.2 < chance < 0.8
    assert tuple(answer[["estimate", "probability", "evidence_ratio"]]) == pytest.approx(
        (float(own.mean()), chance, chance / (1 - chance))
    )
    assert hypothesis(sleep, "sd(Days | Subject) > 0").probability == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dayz > 0", 'Did you mean "Days"'),
        ("Subject[1] > 0", "not a level"),
        ("Days", "which side"),
        ("1 > 0", "names no"),
        ("0 < Days < 1", "one comparison"),
    ],
)
def test_a_hypothesis_that_cannot_be_answered_says_why(sleep, text, message):
    with pytest.raises(MixladderError, match=message):
        hypothesis(sleep, text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": {"Dayz": "normal(0, 1)"}}, 'Did you mean "Days"'),
        ({"priors": {"fixed": "normle(0, 1)"}}, 'Did you mean "normal"'),
        ({"priors": {"Days": "normal(0, -1)"}}, "above zero"),
        ({"priors": {"Days": "normal(1)"}}, r"normal\(location, scale\)"),
        ({"priors": {"sd": "lkj(2)"}}, "class sd"),
        ({"priors": {"sd": 1}}, "mapping of text"),
        ({"draws": 0}, "at least 50"),
        ({"chains": 1.5}, "whole number"),
        ({"residuals": "ar1", "time": "Days"}, "residual structure"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(MixladderError, match=message):
        mixladder.sample(SLEEP, read("sleepstudy"), **options)


def test_a_random_slope_of_a_date_is_refused_since_the_prior_would_flatten_it():
    with pytest.raises(MixladderError, match="Subtract a value near the data"):
        mixladder.sample(SLEEP, read("sleepstudy").eval("Days = Days + 20240101"))


def test_a_large_crossed_model_is_refused_with_its_time():
    with pytest.raises(MixladderError, match=r"1,128 crossed random effects.*about \d+ (minutes|hours)"):
        mixladder.sample("y ~ 1 + (1 | s) + (1 | d)", read("InstEval"))


def test_a_grouping_too_large_to_store_is_summarised(monkeypatch):
    formula, frame = "strength ~ 1 + (1 | batch/cask)", read("Pastes")
    whole = mixladder.sample(formula, frame).posterior
    for module in ("posterior", "sampling.gaussian", "tree"):
        monkeypatch.setattr(f"mixladder.bayes.{module}.MOST_STORED_LEVELS", 20)
    tree = mixladder.sample(formula, frame)
    (name,) = tree.effects_summary.data_vars
    assert name not in tree.posterior and tree.posterior["effects(batch)"].shape == (4, 1000, 10, 1)
    mean, sd = tree.effects_summary[name].values
    assert np.abs((mean - whole[name].mean(("chain", "draw")).values) / sd).max() < 0.15
    assert sd == pytest.approx(whole[name].std(("chain", "draw")).values, rel=0.1)


def test_lkj_draws_have_the_known_marginals():
    model = model_of("Reaction ~ (Days + I(Days^2) | Subject)", read("sleepstudy"), {"correlation": "lkj(2)"})
    table = draw_prior(model, 4000, np.random.default_rng(0)).table.filter(like="cor(")
    assert table.shape[1] == 3
    assert all(
        stats.kstest(draws, stats.beta(2.5, 2.5, -1, 2).cdf).pvalue > 0.001 for _, draws in table.items()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "stem", "family"),
    [("alcohol_E", "alcohol1_pp", None), ("epil_poisson", "epil", "poisson")],
)
def test_pymc_samples_the_same_posterior_from_the_model_that_it_is_handed(name, stem, family):
    formula = reference("posteriors")[name]["formula"].replace("0 + Intercept", "1")
    with mixladder.pymc_model(formula, read(stem), priors=WEAK, family=family):
        tree = pm.sample(
            2000,
            tune=500,
            chains=4,
            nuts_sampler="nutpie",
            random_seed=1,
            progressbar=False,
            compute_convergence_checks=False,
        )
    assert_matches_reference(name, *means_and_sds(tree))
