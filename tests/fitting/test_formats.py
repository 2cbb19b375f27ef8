"""A fit.json of each released format, as that release wrote it. Never rewrite one."""

from pathlib import Path

import pandas as pd
import pytest
from datasets import reference

import mixladder


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("formats").iterdir()), ids=lambda path: path.name
)
def test_a_stored_fit_still_opens_and_predicts(folder):
    fit, expected = mixladder.load(folder), reference("sleepstudy")["models"]["correlated"]
    intercept, slope = expected["fixed"]
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    assert list(fit.fixed.loc["Days", ["se", "df"]]) == pytest.approx([slope["se"], slope["df"]], rel=1e-3)
    assert fit.predict(pd.DataFrame({"Days": [2]}))[0] == pytest.approx(
        intercept["estimate"] + 2 * slope["estimate"]
    )
    assert mixladder.load(folder, method="ml").loglik == pytest.approx(-875.9697, abs=1e-4)
