"""The tables of a run as CSV files, at full precision."""

from collections.abc import Sequence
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
    with writing(path) as partial:
        table.replace(_FORMULA_START, "'", regex=True).to_csv(partial, index=False, lineterminator="\n")


def estimate_tables(models: Sequence["StoredModel"]) -> dict[str, pd.DataFrame]:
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
