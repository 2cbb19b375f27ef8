"""The steps that impute, and that fit each model to the imputed data sets."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import model_names, primary_model
from mixladder.study.spec import Impute, Study
from mixladder.syntax.formula import parse_formula

FEWEST_CHAINS, MOST_CHAINS = 4, 50
_DATASETS_A_CHAIN = 10


class ImputeSettings(Struct, frozen=True):
    asked: Impute
    primary: str
    seed: int
    others: tuple[str, ...] = ()  # the columns of the study's other models
    outcomes: tuple[str, ...] = ()  # those of them that are outcomes
    same_rows: bool = True  # whether the primary model's rows include the others'
    chains: int = 1


class ChainSettings(Struct, frozen=True):
    shared: ImputeSettings
    number: int


class PoolSettings(Struct, frozen=True):
    shared: ImputeSettings
    model: str


def impute_settings(study: Study) -> ImputeSettings:
    asked = study.impute
    assert asked
    design, primary = study.design, primary_model(study)
    formulas = [parse_formula(model.formula) for model in study.models]
    outcomes = [*design.roles["outcome"]] * design.ladder
    outcomes += (name for each in formulas for name in each.columns if name not in each.predictors)
    others = [*design.predictors] * design.ladder
    others += (name for each in formulas for name in each.predictors if name not in each.groups)
    keeps = dict.fromkeys(model_names(study)) | {model.name: model.keep for model in study.models}
    wanted = asked.datasets or FEWEST_CHAINS
    return ImputeSettings(
        asked,
        primary,
        study.seed,
        tuple(sorted({*others, *outcomes})),
        tuple(sorted(set(outcomes))),
        same_rows=not keeps[primary] or len(set(keeps.values())) == 1,
        chains=min(max(FEWEST_CHAINS, wanted // _DATASETS_A_CHAIN), wanted, MOST_CHAINS),
    )


def _once(study: Study, *needs: str) -> Iterator[Task]:
    if study.impute:
        yield Task(impute_settings(study), models=(primary_model(study),), needs=needs)


def _pilot(study: Study) -> Iterator[Task]:
    if study.impute and not study.impute.column:
        yield from _once(study)


def _chains(study: Study) -> Iterator[Task]:
    if study.impute and not study.impute.column:
        shared = impute_settings(study)
        for number in range(1, shared.chains + 1):
            yield Task(ChainSettings(shared, number), str(number), (shared.primary,), ("plan_imputation",))


def _pool(study: Study) -> Iterator[Task]:
    if study.impute:
        shared = impute_settings(study)
        for name in model_names(study):
            models = tuple(dict.fromkeys([shared.primary, name]))
            yield Task(PoolSettings(shared, name), name, models, ("impute",))


def as_a_check(study: Study) -> ImputeSettings:
    """For the primary model's predictors alone."""
    return ImputeSettings(Impute(()), primary_model(study), study.seed)


_DATASETS = "mixladder.missing.imputation.datasets"
STEPS = (
    Step(
        "plan_imputation",
        "Finding how many imputations are needed",
        f"{_DATASETS}:plan",
        _pilot,
        {"imputation_plan": "work/imputation_plan.json"},
        optional=False,
    ),
    Step(
        "impute",
        "Imputing, chain {part}",
        f"{_DATASETS}:impute",
        _chains,
        working("imputed_cells", "imputed_estimates", parts=True),
        optional=False,
    ),
    Step(
        "describe_imputation",
        "Checking the imputations",
        "mixladder.missing.imputation.description:describe",
        lambda study: _once(study, "plan_imputation", "impute"),
        tables("imputation", "imputed_columns") | working("completed", "imputed_shares"),
        optional=False,
        check=f"{_DATASETS}:check",
    ),
    Step(
        "pool",
        "Pooling model {part}",
        f"{_DATASETS}:pool_model",
        _pool,
        {"pooled": "work/pooled_{part}.json"},
        optional=False,
    ),
    Step(
        "export_imputed",
        "Writing the imputed data",
        f"{_DATASETS}:export",
        lambda study: _once(study, "impute"),
        {"imputed": "data/imputed.parquet"},
    ),
    Step(
        "draw_imputation",
        "Drawing the imputed values",
        "mixladder.report.figures.imputation:draw",
        lambda study: [Task(NoSettings(), needs=("describe_imputation",)) for _ in _once(study)],
        figures("imputed_values"),
    ),
)
