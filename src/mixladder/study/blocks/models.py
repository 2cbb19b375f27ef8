"""The `models` block, and `primary`, which names one of them or a rung."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import did_you_mean, listing
from mixladder.study.blocks.design import build as build_design
from mixladder.study.blocks.design import require_coherent
from mixladder.study.columns import Columns
from mixladder.study.document import Key, StudyError, blaming, expression_columns, spell
from mixladder.study.model_spec import PARTS
from mixladder.study.plan import model_names
from mixladder.study.spec import Design, Model, Study
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import Name

_OF_THE_FAMILY = ("family", "link", *PARTS, "censored", "quadrature_points")
_GENERATED = ("_c", "_within", "_between", "_mean", "_cluster")


def _model(name: str, entry: dict[str, Any], design: Design, method: str) -> Model:
    with blaming(("models", name)):
        response = parse_formula(entry["formula"].strip()).response
    shared = ["subject", "time", "visit"]
    if response == Name(design.outcome or "") and entry.get("family", design.family) == design.family:
        shared += _OF_THE_FAMILY
    inherited = msgspec.to_builtins({key: getattr(design, key) for key in shared})
    if entry.keys() & {"zero_inflation", "hurdle"}:
        inherited |= {"zero_inflation": None, "hurdle": None}
    own = {"name": name, "formula": entry["formula"].strip()}
    return msgspec.convert({"method": method} | inherited | entry | own, Model)


def build(stated: dict[str, Any], folder: Path) -> tuple[Model, ...]:
    design = build_design(stated, folder)
    return tuple(
        _model(name, entry, design, stated.get("method", "reml")) for name, entry in stated["models"].items()
    )


def require_models(key: Key, named: Iterable[str | None], study: Study) -> None:
    names = model_names(study)
    for name in named:
        if name is not None and name not in names:
            advice = did_you_mean(name, names) or f" The models are {listing(names, most=12)}."
            raise StudyError(key, f'{spell(key)} names "{name}", which is not a model.{advice}')


def may_be_generated(column: str, design: Design) -> bool:
    """Whether `prepare` may write this column. Only it knows the levels in a name like `gendergirl_c`."""
    made = column.endswith(_GENERATED) and column.startswith(design.predictors)
    clock = design.time or design.visit
    of_time = (f"{clock}_t0", f"{clock}_entry", f"{clock}_number", f"{design.outcome}_first")
    return design.ladder and (made or column in of_time)


def _check_names(study: Study) -> None:
    names = model_names(study)
    if not names:
        raise StudyError((), 'there is nothing to fit. Give "design" a "time" or a "focal", or add "models".')
    taken: dict[str, str] = {}
    for name in names:
        if name.casefold() in taken:
            message = f"models.{name} has the name of model {taken[name.casefold()]}, case aside. Rename it."
            raise StudyError(("models", name), message)
        taken[name.casefold()] = name
    require_models(("primary",), [study.primary], study)


def check(study: Study, columns: Columns) -> None:
    _check_names(study)
    for model in study.models:
        key = ("models", model.name)
        require_coherent(key, model, study.design)
        expression_columns((*key, "keep"), model.keep)
        named = parse_formula(model.formula).columns + model.columns_read
        columns.require(key, (name for name in named if not may_be_generated(name, study.design)))
