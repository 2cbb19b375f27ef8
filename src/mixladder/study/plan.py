"""Cutting a study into each job's settings."""

from mixladder.study.blocks.design import roles
from mixladder.study.blocks.models import model_names
from mixladder.study.expressions import expression_columns
from mixladder.study.settings import FitSettings, PrepareSettings
from mixladder.study.spec import Study
from mixladder.syntax.formula import parse_formula


def primary_model(study: Study) -> str:
    if study.primary:
        return study.primary
    if study.design.ladder:
        return "D" if study.design.time else "G"
    return model_names(study)[0]


def prepare_settings(study: Study, hashes: dict[str, str]) -> PrepareSettings:
    """Columns are sorted and the ladder's left out, so a new model on the same columns changes nothing."""
    formulas = [parse_formula(model.formula) for model in study.models]
    modelled = {column for formula in formulas for column in formula.columns}
    grouping = {column for formula in formulas for column in formula.groups}
    filtered = {column for model in study.models for column in expression_columns((), model.keep)}
    design = roles(study.design)
    if study.design.ladder:
        required, settled = set(), {column for columns in design.values() for column in columns}
        grouping -= {*design["subject"], *design["clusters"]}
    else:
        required = settled = modelled
    return PrepareSettings(
        data=study.data,
        variables=study.variables,
        design=study.design,
        required=tuple(sorted(required)),
        optional=tuple(sorted((modelled | filtered) - settled)),
        groups=tuple(sorted(grouping)),
        hashes=hashes,
    )


def fit_settings(study: Study, name: str) -> FitSettings:
    model = next((model for model in study.models if model.name == name), None)
    return FitSettings(name=name, method=model.method if model else study.method, model=model)
