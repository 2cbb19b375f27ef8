"""A study's models, and its settings for preparing and fitting. A job reruns when its settings change."""

from collections.abc import Iterable
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from mixladder.study.names import names_codes, numbering_of
from mixladder.study.spec import Design, Model, Source, Study, Variable
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import Call, Name, columns_of

RUNGS = tuple("ABCDEFG")
_VISITS = ("visit", "avisit")
_LABELLING = ("factor", "as.factor", "as.character", "ordered", "relevel", "interaction")


class PrepareSettings(Struct, frozen=True):
    data: Source
    variables: tuple[Variable, ...]
    design: Design
    required: tuple[str, ...]  # columns of the user's models that the sample must be complete for
    optional: tuple[str, ...]  # their other columns, carried along with any gaps
    groups: tuple[str, ...]  # those of both that they use as groupings
    hashes: dict[str, str]  # SHA-256 of each local file
    baselines: tuple[tuple[str, str | None], ...] = ()  # their outcomes' baselines as predictors, with `keep`
    outcomes: tuple[str, ...] = ()  # the design's and theirs, whose values may choose a family
    gaussian_only: bool = False  # whether the study asks for something that only a Gaussian model has
    clocks: tuple[tuple[str, str | None], ...] = ()  # each column of visits or times, with the time beside it
    codes: tuple[str, ...] = ()  # predictors that are named as codes are, such as SITEID
    listed: tuple[str, ...] = ()  # the columns whose labels would name estimates
    factors: tuple[str, ...] = ()  # those of them that a formula makes labels of
    imputes: bool = False
    supplied: str | None = None  # the column that numbers imputations made elsewhere


class FitSettings(Struct, frozen=True):
    name: str
    method: str
    model: Model | None  # None for a rung of the ladder
    degrees_of_freedom: str = "satterthwaite"
    always_profile: bool = False  # even where the intervals are slow to find
    level: float = 0.95  # of those intervals


def rungs_needed(rung: str, over_time: bool = True) -> tuple[str, ...]:
    """The rungs whose fits decide this one's formula. Without time, none does."""
    return ("D",) if over_time and rung in ("E", "F", "G") else ()


def model_names(study: Study) -> tuple[str, ...]:
    """The rungs, then the user's own models."""
    return (*(RUNGS if study.design.ladder else ()), *(model.name for model in study.models))


def sampled_models(study: Study) -> tuple[str, ...]:
    """In the order of the study's models."""
    if study.bayes is None:
        return ()
    return tuple(name for name in model_names(study) if name in (study.bayes.models or (name,)))


def primary_model(study: Study) -> str:
    if study.primary:
        return study.primary
    if study.design.ladder:
        return "D" if study.design.over_time else "G"
    return model_names(study)[0]


def outcomes_of(study: Study) -> set[str]:
    """The columns that are an outcome as they stand, whose values may choose a family."""
    responses = (parse_formula(model.formula).response for model in study.models)
    return {*study.design.roles["outcome"], *(each.name for each in responses if isinstance(each, Name))}


def _fixed_columns(study: Study) -> dict[str, bool]:
    """The columns behind any fixed effect, and whether each is a term by itself and not inside a calculation."""
    specs = (study.design, *study.models)
    formulas = [*(parse_formula(model.formula) for model in study.models)]
    formulas += (part for spec in specs for part in spec.parts.values())
    nodes = [node for formula in formulas for node in formula.variables]
    calculated = dict.fromkeys(columns_of(*(node for node in nodes if not isinstance(node, Name))), False)
    return dict.fromkeys(columns_of(*nodes), True) | calculated | dict.fromkeys(study.design.predictors, True)


def _clocks(study: Study) -> dict[str, str | None]:
    """The columns that hold visits, whether the study says so or their names do, each with its time."""
    named = {name: study.design.time for name in _fixed_columns(study) if name.casefold() in _VISITS}
    specs = (*(model for model in study.models if model.residuals), study.design)
    return named | {spec.clock: spec.time for spec in specs if spec.clock}


def columns_for_gaps(study: Study) -> dict[str, tuple[str, ...]]:
    """By block, those that further analyses name. No row is dropped for lacking one."""
    impute = (*study.impute.auxiliary, study.impute.column) if study.impute else ()
    dropout = (study.dropout.by, study.dropout.since) if study.dropout else ()
    return {
        "impute": tuple(filter(None, impute)),
        "dropout": tuple(filter(None, dropout)),
        "classes": (study.classes and study.classes.predictors) or (),
        "parallel": study.parallel,
        "design": (study.design.event,) if study.design.event else (),
    }


def further_columns(study: Study) -> tuple[str, ...]:
    """The columns beyond roles and formulas: those that options name, and any that number the visits."""
    of_design = (name for names in study.design.supporting.values() for name in names)
    of_models = (name for model in study.models for name in model.columns_read)
    numbers = (name for clock, time in _clocks(study).items() if not time for name in numbering_of(clock))
    return (
        *study.design.context,
        *of_design,
        *of_models,
        *numbers,
        *chain(*columns_for_gaps(study).values()),
    )


def _described(study: Study) -> Design:
    """Without a ladder, the sample is described by the primary model's outcome unless the design has one."""
    design = study.design
    if design.ladder:
        return design
    model = next(model for model in study.models if model.name == primary_model(study))
    formula = parse_formula(model.formula)
    if isinstance(formula.response, Name) and design.outcome in (None, formula.response.name):
        offset = " + ".join(map(str, formula.offsets)) or None
        return replace(design, outcome=formula.response.name, family=model.family, offset=offset)
    return design


def _ancestry(study: Study, columns: tuple[str, ...]) -> set[str]:
    """The columns, and all that they are derived from."""
    found = set(columns)
    for variable in reversed(study.variables):
        if variable.name in found:
            found.update(variable.sources)
    return found


def lagged(variables: Iterable[Variable], design: Design) -> dict[str, str]:
    """For each predictor that is an earlier value of the outcome or of another predictor, that one.

    The outcome's lag is known through any transformation of either. Another's must be on its source's scale.
    """
    by_name = {variable.name: variable for variable in variables}

    def roots(name: str, within: frozenset[str] = frozenset()) -> set[tuple[str, bool]]:
        """The file's columns behind it, and whether each is reached through a lag."""
        if (variable := by_name.get(name)) is None or name in within:
            return {(name, False)}
        behind = (root for source in variable.sources for root in roots(source, within | {name}))
        return {(column, is_lag or variable.kind == "lag") for column, is_lag in behind}

    found, outcome = {}, str(design.outcome)
    for name in design.predictors:
        source = name
        for variable in reversed(by_name.values()):
            if variable.name == source and variable.kind == "lag":
                source = variable.source
        if roots(name) == {(column, True) for column, _ in roots(outcome)}:
            found[name] = outcome
        elif source != name and source in design.predictors:
            found[name] = source
    return found


def _baselines(study: Study) -> tuple[tuple[str, str | None], ...]:
    """Each `baseline` variable that a model of its source has among its predictors, with the model's `keep`."""
    design = study.design
    uses: list[tuple[tuple[str, ...], tuple[str, ...], str | None]] = []
    if design.ladder:
        uses.append((design.roles["outcome"], design.predictors, None))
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
    filtered.update(*columns_for_gaps(study).values())
    design = study.design.roles | study.design.supporting
    if study.design.ladder:
        required, settled = set(), {column for columns in design.values() for column in columns}
        grouping -= {*design["subject"], *design["clusters"]}
    else:
        required = settled = modelled
    fixed = _fixed_columns(study)
    scales = (spec.variance_by for spec in (study.design, *study.models))
    calls = (node for formula in formulas for node in formula.variables if isinstance(node, Call))
    factors = columns_of(*(call for call in calls if call.function in _LABELLING))
    return PrepareSettings(
        data=study.data,
        variables=study.variables,
        design=replace(_described(study), margin=None, randomised=False),
        required=tuple(sorted(required)),
        optional=tuple(sorted((modelled | filtered) - settled)),
        groups=tuple(sorted(grouping)),
        hashes=hashes,
        imputes=bool(study.impute),
        supplied=study.impute.column if study.impute else None,
        baselines=_baselines(study),
        outcomes=tuple(sorted(outcomes_of(study))),
        gaussian_only=study.gaussian_only,
        clocks=tuple(sorted(_clocks(study).items())),
        codes=tuple(sorted(name for name, alone in fixed.items() if alone and names_codes(name))),
        factors=tuple(sorted(set(factors) - settled if study.design.ladder else factors)),
        listed=tuple(
            sorted(
                {*fixed, *filter(None, scales)} - {*design["subject"], *design["time"], *design["outcome"]}
            )
        ),
    )


def fit_settings(study: Study, name: str) -> FitSettings:
    model = next((model for model in study.models if model.name == name), None)
    return FitSettings(
        name,
        model.method if model else study.method,
        model,
        study.degrees_of_freedom,
        always_profile=study.inference.profile,
        level=study.level,
    )
