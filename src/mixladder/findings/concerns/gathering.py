"""The steps that list every check with its verdict, the concerns among them, and what could not be done."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.findings.concerns import fits, imputed, misfit, sample
from mixladder.findings.concerns.fragile import Fragility
from mixladder.findings.concerns.lines import Doubted
from mixladder.findings.concerns.steps import ConcernSettings, NamesSettings
from mixladder.findings.concerns.verdicts import NAMES, Remedy, Verdict, concern
from mixladder.fitting.storage import StoredModel
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.privacy import subject_terms

_CONCERNS = ["kind", "check", "text", "model", "changes_answer", "advice", "remedy"]
_CHECKS = ["check", "name", "model", "outcome", "text"]
_ANALYSES = {
    "explore": "Description of the data",
    "clusters": "Analysis of the clusters",
    "infer": "Tests of each term",
    "robust": "Robust standard errors",
    "resample": "Bootstrap",
    "examine": "Residual checks",
    "assumptions": "Checks of the primary model",
    "fragility": "Refits of the primary model",
    "interpret": "Predictions of the primary model",
    "probe": "Simple slopes and the shape of change",
    "compare_imputed": "Check against imputed data",
    "export_imputed": "File of imputed data",
    "sample": "Sampling",
    "compare_bayes": "Bayesian summaries",
    "draw": "Figure",
}


def _of_the_model(model: Doubted, settings: ConcernSettings, results: Results) -> Iterator[Verdict]:
    yield fits.status(model, has_findings=len(results.table("findings")) > 0)
    yield from fits.estimable(model)
    yield from sample.few_groups(model)
    if not model.fit.usable:
        return
    yield from sample.unanswered(model, results)
    fragility, checks = Fragility(model, results), results.table("model_checks", model.name)
    yield from fragility.single_groups(settings.keep)
    yield from fragility.refitted("family")
    yield from fragility.refitted("transform")
    yield from fragility.variations()
    yield from fragility.robust_errors()
    for row in results.table("time_shape").itertuples():
        yield misfit.time_shape(model, row, fragility.under_freer_shape())
    yield from (of_residuals := list(misfit.residuals(model, checks)) if len(checks) else [])
    if len(features := results.table("simulation_checks")):
        yield misfit.simulation(model, features, any(each.outcome == "concern" for each in of_residuals))
    yield from fits.collinearity(model, results.table("variance_inflation"))
    yield from sample.dropout(results.table("dropout"), results.table("dropout_comparison"), model.sample)
    for row in results.table("unchecked").itertuples():
        yield Verdict(row.check, "not_possible", row.reason)


def _verdicts(settings: ConcernSettings, results: Results) -> Iterator[Verdict]:
    if (stored := results.fitted(settings.primary)).fitted:
        fit = stored.fit(data=results.data)
        model = Doubted(stored.name, fit, results.sample, settings.is_rung, settings.has_robust)
        yield from _of_the_model(model, settings, results)
    else:
        text = f"Model {settings.primary} is left out. {stored.left_out}"
        yield concern("fit", "convergence", text, changes_answer=True)
    yield from sample.notes(results, settings.own_models)
    if not results.has("completed"):
        yield from sample.losses(results.table("level_flow"), results.sample)
    yield from imputed.imputation(results)
    yield from sample.mediators(settings.downstream, results.sample)
    yield from fits.sampler(results.table("sampler_checks"))
    yield from fits.bootstrap(results.table("bootstrap_intervals"))
    for row in results.table("power_concerns").astype("str").fillna("").itertuples():
        yield concern("sample", "power", row.text, Remedy("", row.remedy))


def _unnamed(texts: pd.Series, models: Iterable[StoredModel], results: Results) -> pd.Series:
    """A fit's own words may quote a term that spells a subject's identifier."""
    terms = {term for model in models if model.fitted for term in subject_terms(model.fit(), results.sample)}
    spelt = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    return texts.str.replace(spelt, "a subject's term", regex=True) if terms else texts


def concerns(settings: ConcernSettings, results: Results) -> Outputs:
    order, primary = list(NAMES).index, results.fitted(settings.primary)
    verdicts = sorted(
        _verdicts(settings, results), key=lambda each: (not each.changes_answer, order(each.check))
    )
    table = pd.DataFrame(verdicts)
    table = table.assign(name=table["check"].map(NAMES), model=table["model"].fillna(primary.name))
    table["text"] = _unnamed(table["text"], [primary], results)
    table = table.astype({"kind": "str", "model": "str"})
    found = table.loc[table["outcome"] == "concern", _CONCERNS].reset_index(drop=True)
    return {"concerns": found, "checks": table[_CHECKS]}


def _analysis(job: str) -> str:
    """As in "Residual checks (D)" for the job "examine_D"."""
    step = max((name for name in _ANALYSES if f"{job}_".startswith(f"{name}_")), key=len, default=job)
    part = job.removeprefix(step).lstrip("_").replace("_", " ")
    return _ANALYSES.get(step, step.replace("_", " ").capitalize()) + f" ({part})" * bool(part)


def not_done(settings: NamesSettings, results: Results) -> Outputs:
    rows = [(job, _analysis(job), why) for job, why in results.not_done.items()]
    for model in map(results.model, settings.models):
        if why := model.left_out or (model.fitted and not model.usable and model.fit().explanation):
            rows.append((f"fit_{model.name}", f"Model {model.name}", why))
    checks = results.table("checks")
    for row in checks[checks["outcome"] == "not_possible"].itertuples():
        rows.append(("concerns", f"Check: {row.name.lower()}", row.text))
    table = pd.DataFrame(rows, columns=["step", "analysis", "reason"], dtype="str")
    reasons = _unnamed(table["reason"], map(results.model, settings.models), results)
    return {"not_done": table.assign(reason=reasons)}
