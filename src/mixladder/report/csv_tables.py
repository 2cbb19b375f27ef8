"""The tables of a run as CSV files, at full precision."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from mixladder.files import writing

if TYPE_CHECKING:
    from mixladder.fitting.storage import StoredModel

_MODELS = (
    "model",
    "formula",
    "family",
    "method",
    "n",
    "parameters",
    "loglik",
    "status",
    "description",
    "explanation",
)
_FIXED = ("model", "term", "estimate", "se", "df", "statistic", "p", "lower", "upper", "method", "status")
_VARIANCES = (
    "model",
    "group",
    "term",
    "term2",
    "variance",
    "sd_or_correlation",
    "lower",
    "upper",
    "method",
    "status",
)
_FORMULA_START = r"^(?=[\t\r]|\s*[=+\-@])"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    plain = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    safe = plain.replace(_FORMULA_START, "'", regex=True).rename(columns=partial(re.sub, _FORMULA_START, "'"))
    with writing(path) as unfinished:
        safe.to_csv(unfinished, index=False, lineterminator="\n")


def estimate_tables(models: Sequence[StoredModel]) -> dict[str, pd.DataFrame]:
    """The models and their estimates, each by its own method. A rung that was left out has no row."""
    listed: list[dict[str, object]] = []
    fixed: list[dict[str, object]] = []
    variances: list[dict[str, object]] = []
    for model in models:
        if not model.fitted:
            continue
        shared: dict[str, object] = {"model": model.name, "method": model.method, "status": model.status}
        fit = model.fit()
        facts = {name: getattr(fit, name) for name in ("family", "n", "parameters", "loglik", "explanation")}
        listed.append(shared | facts | {"formula": model.formula, "description": model.description})
        fixed += fit.fixed.reset_index(names="term").assign(**shared).to_dict("records")
        variances += model.variance_components.assign(**shared).to_dict("records")
    return {
        "models": pd.DataFrame(listed, columns=_MODELS).astype({"n": "Int64", "parameters": "Int64"}),
        "fixed_effects": pd.DataFrame(fixed, columns=_FIXED),
        "variance_components": pd.DataFrame(variances, columns=_VARIANCES),
    }
