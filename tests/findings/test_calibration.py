"""The default findings of studies with known truths. benchmarks/calibrate.py does the same at length."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibrate import CASES, calibration, first_row, named
from mixladder import analyse

DRAWS = 4


@pytest.mark.parametrize("name", named("findings"))
def test_the_errors_of_a_few_draws_are_as_large_as_their_standard_errors_say(name):
    case, scores = CASES[name], []
    for draw in range(DRAWS):
        analysis = analyse(case.draw(np.random.default_rng([1, draw])), **case.study)
        for (kind, predictor), truth in case.truths.items():
            found = first_row(analysis, kind, predictor)
            scores.append((found["estimate"] - (truth(found) if callable(truth) else truth)) / found["se"])
    by_finding = np.reshape(scores, (DRAWS, -1))
    assert np.abs(by_finding.mean(axis=0)).max() < 3.3 / DRAWS**0.5
    assert 0.0005 < stats.chi2.sf(np.square(scores).sum(), len(scores)) < 0.9995


@pytest.mark.slow
@pytest.mark.parametrize("name", ["growth_with_dropout", "inertia", "ten_clinics"])
def test_intervals_cover_and_true_models_raise_no_alarm(name):
    assert [result for result in calibration(name, 60, seed=1) if not result.met] == []
