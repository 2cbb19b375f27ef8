"""Sample each model that `bayes` lists, cross-validate and check it, and set the posteriors side by side."""

from collections.abc import Iterator

from msgspec import Struct

from mixladder.steps import NoSettings, Step, Task, figures, tables, working
from mixladder.study.plan import RUNGS, model_names, primary_model, sampled_models
from mixladder.study.spec import Sampling, Study

FIGURES = (
    *("posterior_chains", "posterior_priors", "predictive_checks"),
    *("posterior_variances", "posterior_lines", "posterior_ranking"),
)


class SampledModel(Struct, frozen=True):
    name: str
    earlier: tuple[str, ...]  # the earlier rungs that are sampled, since this one may prove to repeat one
    priors: dict[str, str]  # the study's
    own_priors: dict[str, str]
    seed: int


class SampleSettings(Struct, frozen=True):
    model: SampledModel
    sampling: Sampling
    refits: int


class FoldSettings(Struct, frozen=True):
    model: SampledModel
    sampling: Sampling
    fold: int  # from 1
    folds: int


class SampledModels(Struct, frozen=True):
    models: tuple[SampledModel, ...]
    preferred: tuple[str, ...]  # the first of these that has a posterior is described in full


class CompareSettings(SampledModels, frozen=True):
    sampling: Sampling
    folds: int
    hypotheses: tuple[str, ...]


def fold_part(model: str, fold: int) -> str:
    return f"{model}/folds/{fold}"


def _models(study: Study) -> Iterator[SampledModel]:
    for at, name in enumerate(names := sampled_models(study)):
        assert study.bayes is not None
        earlier = names[:at] if study.design.ladder and name in RUNGS else ()
        yield SampledModel(
            name, earlier, study.bayes.priors, study.bayes.own_priors.get(name, {}), study.seed
        )


def _preferred(study: Study) -> tuple[str, ...]:
    """The primary model, then back through those before it, then on through those after it."""
    names = model_names(study)
    place = names.index(primary_model(study))
    return *names[place::-1], *names[place + 1 :]


def _samples(study: Study) -> Iterator[Task]:
    if bayes := study.bayes:
        for model in _models(study):
            yield Task(SampleSettings(model, bayes.sampling, bayes.refits), model.name, (model.name,))


def _folds(study: Study) -> Iterator[Task]:
    if bayes := study.bayes:
        for model in _models(study):
            for fold in range(1, bayes.folds + 1):
                settings = FoldSettings(model, bayes.sampling, fold, bayes.folds)
                yield Task(settings, fold_part(model.name, fold), (model.name,))


def _comparison(study: Study) -> Iterator[Task]:
    if bayes := study.bayes:
        models = tuple(_models(study))
        settings = CompareSettings(models, _preferred(study), bayes.sampling, bayes.folds, bayes.hypotheses)
        yield Task(settings, models=sampled_models(study), needs=("sample", "fold"))


def _after_sampling(study: Study) -> Iterator[Task]:
    if study.bayes:
        settings = SampledModels(tuple(_models(study)), _preferred(study))
        yield Task(settings, models=sampled_models(study), needs=("sample",))


STEPS = (
    Step(
        "sample",
        "Sampling model {part}",
        "mixladder.bayes.runs:sample",
        _samples,
        {
            "posterior": "models/{part}/posterior.nc",
            "pointwise": "models/{part}/loo.parquet",
            "sampled": "models/{part}/sampling.json",
        },
    ),
    Step(
        "fold", "Sampling {part}", "mixladder.bayes.runs:fold", _folds, {"held_out": "models/{part}.parquet"}
    ),
    Step(
        "compare_bayes",
        "Comparing the posteriors",
        "mixladder.bayes.tables:compare",
        _comparison,
        tables("sampling", "posterior_summary", "loo", "hypotheses", "sampler_checks"),
        check="mixladder.bayes.tables:check",
    ),
    Step(
        "answer_bayes",
        "Describing the groups' posteriors",
        "mixladder.bayes.answers:answer",
        _after_sampling,
        tables("posterior_groups", "posterior_rankings", "posterior_predictions")
        | working("posterior_marks", "ranked_levels", "level_pairs"),
    ),
    Step(
        "check_bayes",
        "Checking the posteriors",
        "mixladder.bayes.predictive:check_posteriors",
        _after_sampling,
        tables("predictive_checks") | working("predictive_marks"),
    ),
    Step(
        "draw_bayes",
        "Drawing the posteriors",
        "mixladder.report.figures.bayes:draw",
        lambda study: [Task(NoSettings(), needs=("answer_bayes", "check_bayes"))] if study.bayes else [],
        figures(*FIGURES),
    ),
)
