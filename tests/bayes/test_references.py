"""Posteriors and cross-validation against brms, and against exact refits."""

import numpy as np
import pytest
from datasets import reference
from posteriors import SAMPLING, assert_matches_reference, reference_run

from mixladder.bayes.sampling.sampler import run_sampler
from mixladder.bayes.validation.densities import subject_units
from mixladder.bayes.validation.loo import held_out_row, held_out_subjects, importance_sampled, leave_one_out

UNSTABLE = ["alcohol_E", "epil_poisson"]  # where brms leaves many Pareto k above 0.7
REFITTED = ["alcohol_E", pytest.param("epil_poisson", marks=pytest.mark.slow)]


def refitter(posterior):
    def refit(counted):
        generator = np.random.default_rng(2)
        return run_sampler(posterior.model, SAMPLING, generator, counted).posterior

    return refit


@pytest.mark.parametrize("name", UNSTABLE)
def test_the_posterior_is_that_of_brms(name):
    run = reference_run(name)
    assert run.convergence.converged and run.convergence.divergences == 0
    assert_matches_reference(name, run.posterior.table.mean(), run.posterior.table.std())


@pytest.mark.parametrize("name", REFITTED)
def test_no_pareto_k_above_the_limit_is_left(name):
    posterior = reference_run(name).posterior
    table = leave_one_out(posterior, subject_units(posterior.model, ()), refitter(posterior), 10)
    assert table.k[~table.refitted].max() < 0.7
    assert table.refitted.equals(table.k > table.k_limit)


@pytest.mark.parametrize("name", REFITTED)
def test_both_kinds_of_loo_agree_with_exact_refits_where_leaving_out_matters_most(name):
    posterior = reference_run(name).posterior
    subjects, refit = subject_units(posterior.model, ()), refitter(posterior)
    table = importance_sampled(posterior, subjects).eval("gap = fitted - elpd").query("k < 0.7")
    row, subject = (table[table.unit == unit].nlargest(1, "gap").iloc[0] for unit in ("row", "subject"))
    exact_row = held_out_row(refit(np.arange(len(subjects.codes)) != row.point), row.point)
    exact_subject = held_out_subjects(
        refit(subjects.codes != subject.point), subjects, np.array([subject.point])
    )
    # Much closer to the refit than the density with the point left in.
    assert abs(row.elpd - exact_row) < row.gap / 3
    assert abs(subject.elpd - exact_subject[0]) < subject.gap / 3


@pytest.mark.slow
def test_the_whole_of_loo_agrees_with_refitting_for_every_row_and_subject():
    posterior = reference_run("alcohol_E").posterior
    subjects, refit = subject_units(posterior.model, ()), refitter(posterior)
    totals, rows = importance_sampled(posterior, subjects).groupby("unit").elpd.sum(), np.arange(246)
    assert totals["row"] == pytest.approx(sum(held_out_row(refit(rows != row), row) for row in rows), abs=0.5)
    exact = sum(held_out_subjects(refit(subjects.codes != j), subjects, np.array([j]))[0] for j in range(82))
    assert totals["subject"] == pytest.approx(exact, abs=0.5)


def test_refits_stop_at_the_cap_and_a_failed_one_is_not_used():
    posterior = reference_run("penguin").posterior
    sites, asked = subject_units(posterior.model, ()), []
    table = leave_one_out(posterior, sites, asked.append, 1)
    assert len(asked) == 1 and not table.refitted.any()
    assert set(sites.codes[~asked[0]]) == {table.point[table.k.idxmax()]}
    expected = reference("posteriors")["penguin"]["elpd_loo"]
    assert table.elpd[table.unit == "row"].sum() == pytest.approx(expected, abs=1)
