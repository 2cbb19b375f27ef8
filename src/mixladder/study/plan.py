"""Cutting a study into each job's settings."""

from msgspec.structs import replace

from mixladder.study.blocks.design import roles, supporting_columns
from mixladder.study.expressions import expression_columns
from mixladder.study.settings import FitSettings, PrepareSettings
from mixladder.study.spec import Design, Study
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import Name, columns_of

RUNGS = tuple("ABCDEFG")


def rungs_needed(rung: str) -> tuple[str, ...]:
    """The rungs whose fits decide this one's formula."""
    return ("D",) if rung in ("E", "F", "G") else ()


def model_names(study: Study) -> tuple[str, ...]:
    """The rungs, then the user's own models."""
    return (*(RUNGS if study.design.ladder else ()), *(model.name for model in study.models))


def primary_model(study: Study) -> str:
    if study.primary:
        return study.primary
    if study.design.ladder:
        return "D" if study.design.time else "G"
    return model_names(study)[0]


def further_columns(study: Study) -> tuple[str, ...]:
    """The columns that the design's and the models' options name, beyond roles and formulas."""
    of_design = (name for names in supporting_columns(study.design).values() for name in names)
    of_models = (name for model in study.models for name in model.columns_read)
    return (*study.design.context, *of_design, *of_models)


def _described(study: Study) -> Design:
    """Without a ladder, the sample is described by the primary model's outcome unless the design has one."""
    design = study.design
    if design.ladder:
        return design
    model = next(model for model in study.models if model.name == primary_model(study))
    response = parse_formula(model.formula).response
    if isinstance(response, Name) and design.outcome in (None, *columns_of(response)):
        return replace(design, outcome=columns_of(response)[0], family=model.family)
    return design


def _ancestry(study: Study, columns: tuple[str, ...]) -> set[str]:
    """The columns, and all that they are derived from."""
    found = set(columns)
    for variable in reversed(study.variables):
        if variable.name in found:
            is_text = variable.kind == "expression"
            found.update(expression_columns((), variable.source) if is_text else [variable.source])
    return found


def _baselines(study: Study) -> tuple[tuple[str, str | None], ...]:
    """Each `baseline` variable that a model of its source has among its predictors, with the model's `keep`."""
    design = study.design
    uses: list[tuple[tuple[str, ...], tuple[str, ...], str | None]] = []
    if design.ladder:
        uses.append((roles(design)["outcome"], design.predictors, None))
    for model in study.models:
        formula = parse_formula(model.formula)
        uses.append((columns_of(formula.response), formula.predictors, model.keep))
    pairs = (
        (variable.name, keep)
        for outcome, predictors, keep in uses
        for variable in study.variables
        if variable.kind == "baseline"
        and variable.name in _ancestry(study, predictors)
        and _ancestry(study, (variable.source,)) & _ancestry(study, outcome)
    )
    return tuple(dict.fromkeys(pairs))


def prepare_settings(study: Study, hashes: dict[str, str]) -> PrepareSettings:
    """Columns are sorted and the ladder's left out, so a new model on the same columns changes nothing."""
    formulas = [parse_formula(model.formula) for model in study.models]
    modelled = {column for formula in formulas for column in formula.columns}
    modelled |= {column for model in study.models for column in model.columns}
    grouping = {column for formula in formulas for column in formula.groups}
    grouping |= {column for spec in (study.design, *study.models) for column in spec.groups}
    filtered = {column for model in study.models for column in model.columns_read}
    design = roles(study.design) | supporting_columns(study.design)
    if study.design.ladder:
        required, settled = set(), {column for columns in design.values() for column in columns}
        grouping -= {*design["subject"], *design["clusters"]}
    else:
        required = settled = modelled
    return PrepareSettings(
        data=study.data,
        variables=study.variables,
        design=replace(_described(study), margin=None),
        required=tuple(sorted(required)),
        optional=tuple(sorted((modelled | filtered) - settled)),
        groups=tuple(sorted(grouping)),
        hashes=hashes,
        baselines=_baselines(study),
    )


def fit_settings(study: Study, name: str) -> FitSettings:
    model = next((model for model in study.models if model.name == name), None)
    return FitSettings(
        name,
        model.method if model else study.method,
        model,
        study.degrees_of_freedom,
        always_profile=study.inference.profile,
    )
