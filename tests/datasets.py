"""Where the tests find their data and reference values."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def data_path(name):
    """A data file that the project ships, or else one that it may only read from beside the checkout."""
    for folder in (ROOT / "config/data", ROOT / "tests/data", SHARED / "data", SHARED / "inputs"):
        if (folder / name).exists():
            return folder / name
    reason = f"{name} is not part of the project, and is not in ../shared"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def read(stem):
    return pd.read_csv(data_path(f"{stem}.csv"))


def reference(stem):
    return json.loads((ROOT / f"tests/reference/{stem}.json").read_text())
