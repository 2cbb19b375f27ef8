"""What the ingest job must know of a study: its files, the columns that it uses, and what each is used as.

Planning a run imports this, so it imports nothing heavy.
"""

from typing import Literal

from msgspec import Struct

from mixladder.study.plan import further_columns
from mixladder.study.spec import Join, Study, Variable
from mixladder.study.spec.simulate import Simulation
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

type Role = Literal["identifier", "labels", "number", "any"]
"""A column whose role is "any" is whatever its values show it to be."""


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


def sources_of(variable: Variable) -> tuple[str, ...]:
    """The columns that a variable's values come from, its groups aside."""
    return columns_of(parse(variable.source)) if variable.kind == "expression" else (variable.source,)


def _roles(study: Study) -> dict[str, Role]:
    design, data = study.design, study.data
    formulas = [parse_formula(model.formula) for model in study.models]
    conditions = [keep for keep in (data.keep, *(model.keep for model in study.models)) if keep]
    # Where a column has several uses, the later one in this list decides.
    uses: list[tuple[Role, list[str | None]]] = [
        ("any", [*further_columns(study), *(variable.clock for variable in study.variables)]),
        ("identifier", [name for model in study.models if model.residuals for name in model.subject]),
        ("identifier", [name for variable in study.variables for name in variable.within]),
        ("any", [*columns_of(*map(parse, conditions))]),
        ("identifier", [name for join in data.join for name in join.by]),
        ("identifier", [name for formula in formulas for name in formula.groups]),
        ("any", [name for variable in study.variables for name in sources_of(variable)]),
        ("any", [name for formula in formulas for name in columns_of(formula.response) + formula.predictors]),
        ("any", [design.outcome, *design.predictors]),
        ("number", [variable.source for variable in study.variables if variable.kind != "expression"]),
        ("labels", [*data.categorical]),
        ("identifier", [*design.subject, *(name for nest in design.clusters for name in nest)]),
        ("number", [design.time]),
    ]
    roles = {name: role for role, names in uses for name in names if name}
    defined: set[str] = set()
    needed_first: set[str] = set()
    for variable in study.variables:
        needed_first |= {*sources_of(variable), *variable.within} - defined
        defined.add(variable.name)
    # A column that a variable replaces is only that variable's raw material.
    roles |= dict.fromkeys(defined & needed_first, "any")
    return {name: roles[name] for name in sorted(roles) if name not in defined - needed_first}


def ingest_settings(study: Study, hashes: dict[str, str]) -> IngestSettings:
    """`hashes` holds each local file's SHA-256, so that changed data change the settings."""
    data = study.data
    seed = study.seed if data.simulate else 0
    return IngestSettings(
        data.path, data.url, data.sha256, data.missing, data.join, _roles(study), hashes, data.simulate, seed
    )
