"""Ranking posteriors, and how much one leans on its prior."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from posteriors import model_of

from mixladder.bayes.answers import effect_table
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import draw_prior
from mixladder.bayes.record import SENSITIVE, Convergence, Record
from mixladder.bayes.summary import sensitivity
from mixladder.bayes.validation.comparison import loo_table, stacking_weights


def record(name, outcome="y", divergences=0):
    return Record(
        name, convergence=Convergence(4, 1000, 300, 0.85, divergences, 1.0, 2000, 2000), outcome=outcome
    )


def test_stacking_weighs_each_model_by_the_points_that_only_it_explains():
    elpd = np.full((10, 3), -50.0)
    elpd[:3, 0] = elpd[3:, 1] = 0
    assert stacking_weights(elpd) == pytest.approx([0.3, 0.7, 0], abs=1e-6)


def test_only_converged_runs_of_one_outcome_are_ranked_together():
    records = [record("a"), record("b"), record("diverged", divergences=1), record("logged", "log y")]
    scores = [[-1.0, -2, -3, -4], [-1.0, -1, -1, -1], [0.0] * 4, [0.0] * 4]
    pointwise = {
        (each.name, "row", "loo"): pd.DataFrame(
            {
                "elpd": elpd,
                "fitted": 0.0,
                "k_limit": 0.7,
                "k": [0.1, 0.2, 0.8, 0.9],
                "refitted": [False] * 3 + [True],
            }
        )
        for each, elpd in zip(records, scores, strict=True)
    }
    table = loo_table(records, pointwise).set_index("model")
    assert table["rank"].tolist() == [2, 1, pd.NA, 1]
    assert tuple(table.loc["a", ["elpd_diff", "se_diff", "unreliable"]]) == pytest.approx(
        (-6, 2 * (5 / 3) ** 0.5, 1)
    )


def test_rank_one_is_the_highest_effect():
    table = effect_table(np.random.default_rng(0).normal([-9, 9, 0, 0], 1, (2000, 4)))
    assert (table.rank_lower.tolist(), table.rank_upper.tolist()) == ([4, 1, 2, 2], [4, 1, 3, 3])
    assert table.p_positive.to_numpy() == pytest.approx([0, 1, 0.5, 0.5], abs=0.04)


def test_a_posterior_that_is_still_its_prior_is_sensitive_and_a_much_narrower_one_is_not():
    model = model_of("Reaction ~ Days", read("sleepstudy"))
    values = draw_prior(model, 4000, np.random.default_rng(0)).values
    values[:, 1] /= 50
    moves = sensitivity(Posterior(model, values))
    assert moves[1] < SENSITIVE < moves[0]
