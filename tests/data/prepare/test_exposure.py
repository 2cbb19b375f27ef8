"""Slips with an exposure, which would be fitted without complaint."""

import numpy as np
import pandas as pd
import pytest
import yaml

ROWS = np.arange(45)
WEEKS = ROWS % 4 + 1
TABLE = pd.DataFrame(
    {"id": ROWS // 3, "t": ROWS % 3, "y": ROWS * 7 % 11, "weeks": WEEKS, "logged": np.log(WEEKS * 2)}
)
DESIGN = {"outcome": "y", "subject": "id", "time": "t"}


def remedies(result):
    return [yaml.safe_load(note.remedy) for note in result.sample.notes if note.kind == "concern"]


@pytest.mark.parametrize(
    ("stated", "offered"),
    [
        ({"offset": "weeks", "family": "poisson"}, [{"design": {"offset": "log(weeks)"}}]),
        ({"offset": "log(weeks)"}, []),
        ({"offset": "log(weeks)", "family": "poisson"}, []),
        ({"offset": "logged", "family": "poisson"}, []),
        ({"offset": "log(weeks)", "family": "gaussian"}, []),
        ({"offset": "weeks"}, []),
    ],
)
def test_an_exposure_needs_its_logarithm(prepared, stated, offered):
    assert remedies(prepared(TABLE, design=DESIGN | stated)) == offered
