"""`fit.json`: a model of a study with its ML and REML fits."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.files import write_json
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.fit import Fit
from mixladder.layout import Layout
from mixladder.model.residuals import SHARED_UNSTRUCTURED
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.formula import parse_formula

FORMAT_VERSION = 2
_PLAIN = ModelSpec()


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    format_version: int = FORMAT_VERSION
    name: str
    description: str = ""
    formula: str | None = None
    method: str
    spec: ModelSpec = _PLAIN
    same_as: str | None = None  # the earlier rung that this one would repeat
    left_out: str | None = None  # why this rung could not be built
    term_p: dict[str, float] | None = None  # whole-term p-values by ML, if later rungs are chosen by them
    ml: Estimates | None = None
    reml: Estimates | None = None
    # By its own method, the profile interval of each row of `variance_components`; None where the search failed.
    intervals: tuple[tuple[float | None, float | None], ...] | None = None

    @property
    def fitted(self) -> bool:
        return self.ml is not None

    @property
    def usable(self) -> bool:
        return self.fitted and self.fit().usable

    @property
    def status(self) -> str | None:
        return self.fit().status if self.fitted else None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the analysis table that it needs."""
        formula = parse_formula(self.formula).columns if self.formula else ()
        return tuple(dict.fromkeys(formula + self.spec.columns_read))

    @property
    def variance_components(self) -> pd.DataFrame:
        """Those of its fit, with `lower` and `upper` for `sd_or_correlation`, which are NaN without intervals."""
        table = self.fit().variance_components
        ends = np.array(self.intervals or [(None, None)] * len(table), dtype=float).reshape(-1, 2)
        return table.assign(lower=ends[:, 0], upper=ends[:, 1])

    def fit(self, method: str | None = None, data: pd.DataFrame | None = None) -> Fit:
        """The fit by its own method unless another is named. `data` is the analysis table."""
        estimates = self.reml if (method or self.method) == "reml" else self.ml
        if estimates is None:
            why = self.left_out or f"It is the same as model {self.same_as}."
            raise MixladderError(f"Model {self.name} has no fit. {why}")
        return Fit(**estimates.stored, source=data)


def model_record(model: StoredModel) -> Any:
    record = {field.name: getattr(model, field.name) for field in fields(model)}
    record |= {key: value.stored for key, value in record.items() if isinstance(value, Estimates)}
    return msgspec.to_builtins(record, enc_hook=lambda array: array.tolist())


def model_of(record: Any) -> StoredModel:
    return msgspec.convert(record, StoredModel, dec_hook=lambda _, lists: np.array(lists, dtype=float))


def write_model(path: Path, model: StoredModel) -> None:
    write_json(path, model_record(model))


def _from_format_one(record: dict[str, Any]) -> dict[str, Any]:
    """Its fits keep the schedule, the residual structure and the normal tests that they were made with."""
    for each in filter(None, (record, record.get("ml"), record.get("reml"))):
        each["spec"] = each.pop("options", {})
        if structure := each.get("structure"):
            each["spec"]["schedule"] = structure["visits"]
            if len(structure["scales"]) == 2:
                each["spec"]["residuals"] = SHARED_UNSTRUCTURED
    return record | {"format_version": FORMAT_VERSION}


def read_model(path: Path) -> StoredModel:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=dict)
        if record.get("format_version", 0) > FORMAT_VERSION:
            raise MixladderError(f"{path} was written by a newer mixladder. Upgrade to open it.")
        if record.get("format_version") == 1:
            record = _from_format_one(record)
        return model_of(record)
    except OSError as error:
        raise MixladderError(f"Cannot open {path}: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise MixladderError(f"{path} is not a fit that mixladder wrote: {error}.") from None


def load(path: str | Path, method: str | None = None) -> Fit:
    """Reopen a study's fit from its `fit.json` or its model's folder, with its data if they are still there.

    It predicts for rows given in the data file's own columns. A rung that repeats another opens that one.
    """
    # The jobs, which only read models, need none of its imports.
    from mixladder.fitting.reopened import reopen

    file = Path(path, "fit.json") if Path(path).is_dir() else Path(path)
    model, layout = read_model(file), Layout(file.resolve().parent.parent.parent)
    if model.same_as and layout.fit(model.same_as).exists():
        model = read_model(layout.fit(model.same_as))
    return reopen(model.fit(method).stored, layout)
