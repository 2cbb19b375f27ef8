"""The tables of a run as CSV files, at full precision."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mixladder.files import writing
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
_VARIANCES = ("model", "group", "term", "term2", "variance", "sd_or_correlation", "method", "status")
_FORMULA_START = r"^(?=[\t\r]|\s*[=+\-@])"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with writing(path) as partial:
        table.replace(_FORMULA_START, "'", regex=True).to_csv(partial, index=False, lineterminator="\n")


def estimate_tables(models: Sequence[StoredModel]) -> dict[str, pd.DataFrame]:
    """The models and their estimates, each by its own method. A rung that was left out has no row."""
    listed: list[dict[str, object]] = []
    fixed: list[dict[str, object]] = []
    variances: list[dict[str, object]] = []
    for model in models:
        if model.same_as or model.left_out:
            continue
        shared: dict[str, object] = {"model": model.name, "method": model.method, "status": model.status}
        row = shared | {
            "formula": model.formula,
            "description": model.description,
            "explanation": model.error,
        }
        if model.fitted:
            fit = model.fit()
            row |= {
                name: getattr(fit, name) for name in ("family", "n", "parameters", "loglik", "explanation")
            }
            fixed += fit.fixed.reset_index(names="term").assign(**shared).to_dict("records")
            variances += fit.variance_components.assign(**shared).to_dict("records")
        listed.append(row)
    return {
        "models": pd.DataFrame(listed, columns=_MODELS).astype({"n": "Int64", "parameters": "Int64"}),
        "fixed_effects": pd.DataFrame(fixed, columns=_FIXED),
        "variance_components": pd.DataFrame(variances, columns=_VARIANCES),
    }
