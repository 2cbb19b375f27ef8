"""The tables across sampled models, and the trial of priors and hypotheses before any is sampled."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from mixladder.bayes.hypotheses import COLUMNS, answer_all
from mixladder.bayes.labels import masked, parameter_labels
from mixladder.bayes.parameters import build_model, require_used
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.record import Convergence
from mixladder.bayes.sampling.limits import require_sampleable
from mixladder.bayes.steps import CompareSettings, fold_part
from mixladder.bayes.stored import StudyModel, priors_of, with_posteriors
from mixladder.bayes.tree import to_tree
from mixladder.bayes.validation.comparison import loo_table
from mixladder.bayes.verdicts import sampler_checks
from mixladder.errors import MixladderError
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.privacy import subject_terms

_SUMMARY = (
    *("model", "parameter", "mean", "sd", "lower", "upper", "rhat", "ess_bulk", "ess_tail", "kind", "prior"),
    *("converged", "label", "default_prior", "likelihood", "sensitivity"),
)


def check(settings: CompareSettings, results: Results) -> None:
    """Hypotheses are tried on posteriors that have each model's names and levels, and one missing draw."""
    keys, stand_ins, subject = [], {}, results.sample.subject
    for each in settings.models:
        if (design := results.design(each.name)) is None:
            continue
        try:
            model = build_model(design, priors_of(each))
            require_used(each.own_priors, model.keys)
            require_sampleable(model, settings.sampling)
        except MixladderError as error:
            raise MixladderError(f"bayes, in model {each.name}: {error}") from None
        keys += model.keys
        unit = subject or max(model.groupings, key=lambda grouping: grouping.count, default=None)
        if unit and unit.count < settings.folds:
            raise MixladderError(
                f"bayes.folds is {settings.folds}, but {unit.name} has only {unit.count} levels."
            )
        if settings.hypotheses:
            effects = tuple(np.full((1, each.count, len(each.terms)), np.nan) for each in model.groupings)
            draws = Posterior(
                model, np.full((1, len(model.parameters)), np.nan), effects, (1,) * len(effects)
            )
            stand_ins[each.name] = to_tree(draws, {}, {})
    require_used(settings.models[0].priors, keys)
    for text in settings.hypotheses:
        rows, complaint = answer_all(text, stand_ins)
        if not rows:
            raise MixladderError(f'hypotheses: no sampled model can answer "{text}". {complaint}')


def _sampling(models: list[StudyModel], described: list[str]) -> pd.DataFrame:
    rows = [
        (asdict(own.record.convergence) if own.record.convergence else {})
        | {"model": own.name, "skipped": own.record.skipped or "", "converged": own.record.converged}
        for own in models
    ]
    table = pd.DataFrame(rows, columns=["model", "skipped", *Convergence.__struct_fields__, "converged"])
    whole = dict.fromkeys(("chains", "draws", "tune", "divergences"), "Int64")
    return table.astype(whole | {"rhat": float}).assign(described=table["model"].isin(described))


def _summary(models: list[StudyModel]) -> pd.DataFrame:
    rows = [
        asdict(row)
        | {"model": own.name, "converged": own.record.converged, "label": label}
        | {"default_prior": bool(row.prior) and not row.source}
        for own in models
        for row, label in zip(own.record.summary, parameter_labels(own), strict=True)
    ]
    return pd.DataFrame(rows, columns=_SUMMARY).astype(
        dict.fromkeys(("rhat", "likelihood", "sensitivity"), float)
    )


def _pointwise(own: StudyModel, folds: int) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    for unit, points in own.results.output("pointwise", own.name).groupby("unit"):
        yield (own.name, unit, "loo"), points
    held_out = [own.results.table("held_out", fold_part(own.name, fold + 1)) for fold in range(folds)]
    if held_out and all(map(len, held_out)):
        yield (own.name, "subject", f"{folds}-fold"), pd.concat(held_out).sort_values("point")


def _hypotheses(texts: tuple[str, ...], models: list[StudyModel], results: Results) -> pd.DataFrame:
    """One that no posterior can answer, as when its term was dropped from a rung, has a row without numbers."""
    posteriors = {own.name: results.output("posterior", own.name) for own in models if texts}
    rows = [
        row
        for text in texts
        for row in answer_all(text, posteriors)[0] or [{"model": "", "hypothesis": text}]
    ]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"draws": "Int64"})
    private = {term for own in models if texts for term in subject_terms(own.fit, results.sample)}
    shown = {text: masked(text, results, private) for text in texts}
    converged = table["model"].isin([own.name for own in models if own.record.converged])
    return table.assign(converged=converged, shown=table["hypothesis"].map(shown))


def compare(settings: CompareSettings, results: Results) -> Outputs:
    listed = [StudyModel(each, results) for each in settings.models]
    models = [own for own in listed if own.record.convergence]
    pointwise = dict(pair for own in models for pair in _pointwise(own, settings.folds))
    loo = loo_table([own.record for own in models], pointwise)
    return {
        "sampling": _sampling(listed, [own.name for own in with_posteriors(settings, results)[:1]]),
        "posterior_summary": _summary(models),
        "loo": loo,
        "hypotheses": _hypotheses(settings.hypotheses, models, results),
        "sampler_checks": pd.concat([sampler_checks(own, loo) for own in models] or [pd.DataFrame()]),
    }
