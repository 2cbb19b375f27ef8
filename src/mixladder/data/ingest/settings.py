"""What the ingest job must know of a study: its files, the columns that it uses, and what each is used as.

Planning a run imports this, so it imports nothing heavy.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from mixladder.study.plan import further_columns
from mixladder.study.spec import Join, Reading, Simulation, Study, Variable, Wide
from mixladder.syntax import tree
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Name, Node, columns_of

type Role = Literal["identifier", "labels", "dates", "number", "time", "measure", "any"]
"""A column whose role is "any" is whatever its values show it to be. So is a "measure", such as an outcome,
except that value labels leave it a number."""
LABEL_ROLES, NUMERIC_ROLES = ("identifier", "labels", "dates"), ("number", "time")

type _Uses = list[tuple[Role, list[str | None]]]

_TESTS = ("==", "!=", "%in%")
_TAKE_LABELS = (
    *_TESTS,
    "is.na",
    "ifelse",
    "factor",
    "as.factor",
    "as.character",
    "ordered",
    "relevel",
    "interaction",
)


class IngestSettings(Struct, frozen=True):
    path: str | None
    url: str | None
    sha256: str | None
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] | None
    join: tuple[Join, ...]
    columns: dict[str, Role]
    hashes: dict[str, str]
    simulate: Simulation | None = None
    seed: int = 0  # the study's, only when the data are simulated
    reading: Reading = Reading()
    wide: Wide | None = None
    subject: tuple[str, ...] = ()  # with `time`, the columns that should identify a row
    time: str | None = None


def _holds_number(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function in ("c", ":", "-") and any(map(_holds_number, node.arguments))
    return isinstance(node, tree.Literal) and isinstance(node.value, float)


def _as_numbers(*nodes: Node) -> Iterator[str]:
    """The columns that the trees calculate with, or compare with a number."""
    for node in nodes:
        if isinstance(node, Call):
            tested = node.function in _TESTS and any(map(_holds_number, node.arguments))
            if tested or node.function not in _TAKE_LABELS:
                yield from (argument.name for argument in node.arguments if isinstance(argument, Name))
            yield from _as_numbers(*node.arguments)


def _raw_material(variable: Variable) -> _Uses:
    """What a variable needs its sources to be."""
    if variable.kind == "expression":
        return [("any", [*variable.sources]), ("measure", [*_as_numbers(parse(variable.source))])]
    if variable.kind == "recode":
        by_code = all(old.lstrip("-").replace(".", "", 1).isdecimal() for old, _ in variable.to)
        return [("measure" if by_code else "labels", [variable.source])]
    return [("dates" if variable.kind == "elapsed" else "number", [variable.source])]


def _uses(study: Study) -> _Uses:
    """Where a column has several uses, the later one in this list decides."""
    design, data = study.design, study.data
    formulas = [parse_formula(model.formula) for model in study.models]
    conditions = [parse(keep) for keep in (data.keep, *(model.keep for model in study.models)) if keep]
    sources = [use for variable in study.variables for use in _raw_material(variable)]
    timed = [name for model in study.models for name in (model.time, model.visit) if model.residuals]
    calculated = [node for formula in formulas for node in (*formula.variables, *formula.offsets)]
    return [
        *(use for use in sources if use[0] in LABEL_ROLES),
        ("any", [*further_columns(study)]),
        ("measure", [design.trials, design.visit, *timed, *(variable.clock for variable in study.variables)]),
        ("identifier", [name for model in study.models if model.residuals for name in model.subject]),
        ("identifier", [name for variable in study.variables for name in variable.within]),
        ("any", [*columns_of(*conditions)]),
        ("measure", [*_as_numbers(*conditions)]),
        ("identifier", [name for join in data.join for name in join.by]),
        ("identifier", [name for formula in formulas for name in formula.groups]),
        *(use for role in ("any", "measure") for use in sources if use[0] == role),
        ("any", [*(name for formula in formulas for name in formula.predictors), *design.predictors]),
        ("measure", [name for name in _as_numbers(*calculated) if name not in design.predictors]),
        (
            "measure",
            [design.outcome, *(name for formula in formulas for name in columns_of(formula.response))],
        ),
        *(use for use in sources if use[0] == "number"),
        ("labels", [*data.categorical]),
        ("identifier", [*design.subject, *(name for nest in design.clusters for name in nest)]),
        ("number", [*data.numeric]),
        ("time", [design.time]),
    ]


def _roles(study: Study) -> dict[str, Role]:
    roles = {name: role for role, names in _uses(study) for name in names if name}
    first_uses: dict[str, Role] = {}
    for variable in study.variables:
        needs = {name: role for role, names in _raw_material(variable) for name in names if name}
        for name in variable.within:
            needs[name] = "identifier"
        first_uses = needs | first_uses
        # A column that a variable replaces is only that variable's raw material.
        if variable.name in first_uses and variable.name in roles:
            roles[variable.name] = first_uses[variable.name]
        else:
            roles.pop(variable.name, None)
    return dict(sorted(roles.items()))


def _time_in_file(study: Study) -> str | None:
    """The design's time or, if that is derived from one column, that column."""
    time = study.design.time
    for variable in reversed(study.variables):
        if variable.name == time:
            sources = variable.sources
            time = sources[0] if len(sources) == 1 else None
    return time


def ingest_settings(study: Study, hashes: dict[str, str]) -> IngestSettings:
    """`hashes` holds each local file's SHA-256, so that changed data change the settings."""
    data, time = study.data, None if study.design.repeats else _time_in_file(study)
    return IngestSettings(
        path=data.path,
        url=data.url,
        sha256=data.sha256,
        missing=data.missing,
        join=data.join,
        columns=_roles(study),
        hashes=hashes,
        simulate=data.simulate,
        seed=study.seed if data.simulate else 0,
        reading=data.reading,
        wide=data.wide,
        subject=study.design.subject if time else (),
        time=time,
    )
