"""Methods paragraphs to adapt. Each sentence is there only if the study did what it says."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from mixladder.bayes.record import Record
from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.storage import StoredModel
from mixladder.report.blocks import Items, Paragraph, Section, Table
from mixladder.report.privacy.identifiers import subject_terms
from mixladder.report.sections.comparison.nested import nested_tests_in_words
from mixladder.report.sections.paper.references import cited_in
from mixladder.report.sections.summary.study import sample_in_words
from mixladder.report.wording.glossary import derivation, generated_columns
from mixladder.report.wording.labels import column_label, term_label
from mixladder.report.wording.models import kind_of_model
from mixladder.report.wording.numbers import count, exact
from mixladder.report.wording.prose import models_named
from mixladder.study.ladders import LARGEST_P_TO_KEEP, rungs_needed
from mixladder.study.spec import Study

_ALL = 1000  # a list in a paper leaves nothing out
_METHODS = {
    "ml": "maximum likelihood (ML)",
    "reml": "restricted maximum likelihood (REML; Patterson and Thompson, 1971)",
}
_TESTS = {
    "satterthwaite": "t distributions with approximate degrees of freedom (Satterthwaite, 1946)",
    "kenward_roger": "t distributions with adjusted standard errors and degrees of freedom (Kenward and Roger, 1997)",
    "wald": "Wald's normal approximation",
}
_PRIORS = {
    "intercept": "the intercept",
    "fixed": "fixed effects",
    "sd": "standard deviations of random effects",
    "correlation": "correlations of random effects",
    "sigma": "the residual standard deviation",
}
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "numba": "Numba"}


def _qualifier(reason: str) -> str:
    return reason.removeprefix("rows") if reason.startswith("rows that") else f" ({reason})"


def _sample(flow: pd.DataFrame, sample: Sample, headline: StoredModel, study: Study) -> Iterator[str]:
    if study.data.simulate:
        yield f"The data were simulated, with seed {study.seed}."
    losses = [
        count(step.rows_removed, "row")
        + (f" because {step.reason}" if step.step == "missing" else _qualifier(step.reason))
        + (f", which removed {count(step.subjects_removed, 'subject')}" if step.subjects_removed else "")
        for step in flow.fillna({"subjects_removed": 0}).itertuples()
        if step.rows_removed
    ]
    if losses:
        yield f"Of {count(flow['rows'].iloc[0], 'row')}, we excluded {'; '.join(losses)}."
    yield f"We analysed {sample_in_words(sample, headline)}" + ("." if losses else "; no rows were excluded.")
    if sample.subject and sample.time:
        yield (
            "A missed visit did not remove a subject's other visits, and nothing was imputed. This assumes "
            "that any missing outcomes are missing at random (Rubin, 1976)."
        )


def _transformations(study: Study, sample: Sample, models: Sequence[StoredModel]) -> Iterator[str]:
    for each in study.variables:
        cited = " (Peterson and Cavanaugh, 2020)" * (each.kind == "normalise")
        yield f"The variable {derivation(each, sample)}{cited}."
    if sample.time and sample.model_time and (origin := sample.columns[sample.model_time].shift):
        yield f"Time was counted from {column_label(sample.time, sample)} {exact(origin)}."
    if glossary := generated_columns([each.formula for each in models if each.formula], sample):
        yield f"In the formulas, {glossary}."


def _specification(models: Sequence[StoredModel], headline: StoredModel, sample: Sample) -> Iterator[str]:
    fitted = [each for each in models if each.fitted]
    if rungs := [each for each in fitted if each.description]:
        source = "Singer and Willett, 2003" if sample.time else "Raudenbush and Bryk, 2002"
        steps = "; ".join(f"{each.name}, {each.description}" for each in rungs)
        yield f"We fitted a sequence of multilevel models ({source}): {steps}."
    names = [each.name for each in rungs]
    # Where E would repeat D, it is not fitted, and nothing was dropped.
    if chosen := [name for name in names if sample.time and "E" in names and rungs_needed(name)]:
        yield (
            f"The terms of {models_named(chosen, _ALL)} were chosen from these data, by dropping from model D each "
            f"interaction with time that had p > {LARGEST_P_TO_KEEP:.2f}."
        )
    alone = [each.name for each in fitted] == [headline.name]
    if not alone and (own := [each.name for each in fitted if not each.description]):
        yield f"We {'also ' * bool(rungs)}fitted {models_named(own, _ALL)}."
    if headline.fitted:
        kind = kind_of_model(headline.fit(), sample)
        yield (
            f"{'We fitted model' if alone else 'The primary model was'} {headline.name}, in lme4's notation "
            f"(Bates et al., 2015): {headline.formula}" + f", with {kind}" * bool(kind) + "."
        )
        if (rows := headline.fit().n) != sample.rows:
            yield f"It used {count(rows)} of the observations."


def _likelihood(fit: Estimates) -> str:
    if fit.family == "gaussian" or not fit.groupings:
        return _METHODS[fit.method]
    if fit.quadrature_points == 1:
        return "maximum likelihood (ML) with Laplace's approximation"
    return f"maximum likelihood (ML) with adaptive Gauss–Hermite quadrature on {fit.quadrature_points} points"


def _by_model(wordings: Mapping[str, str]) -> str:
    """One wording if all models share it, and otherwise each with its models."""
    groups = {text: [name for name in wordings if wordings[name] == text] for text in wordings.values()}
    return "; and ".join(
        text + f" for {models_named(names, _ALL)}" * (len(groups) > 1) for text, names in groups.items()
    )


def _estimation(models: Sequence[StoredModel], study: Study, tables: Mapping[str, Table]) -> Iterator[str]:
    if not (fits := {each.name: each.fit() for each in models if each.fitted}):
        return
    yield f"Estimation was by {_by_model({name: _likelihood(fit) for name, fit in fits.items()})}."
    tests = _by_model({name: _TESTS[fit.test_method] for name, fit in fits.items()})
    yield f"Two-sided tests and 95% confidence intervals for fixed effects used {tests}."
    if profiled := [each.name for each in models if each.intervals]:
        which = f" in {models_named(profiled, _ALL)}" * (len(profiled) < len(fits))
        yield f"Intervals for standard deviations{which} are by profile likelihood."
    if "comparison" in tables:
        yield "Models of the same rows were compared on their ML fits, by AIC (Akaike, 1974) and BIC (Schwarz, 1978)."
    if "nested_tests" in tables:
        yield nested_tests_in_words(tables["nested_tests"])
    if "robust_effects" in tables:
        yield "We also computed cluster-robust (CR2) standard errors (Pustejovsky and Tipton, 2018)."
    if study.inference.bootstrap and any(name.startswith("bootstrap") for name in tables):
        yield f"A parametric bootstrap drew {count(study.inference.bootstrap.replicates, 'replicate')}."
    if study.power and "power" in tables:
        yield f"Power was estimated from {count(study.power.replicates)} simulated studies at each size."


def _priors(record: Record, hidden: set[str], sample: Sample) -> str:
    """A class of parameters that shares a prior is named as one."""
    kinds: dict[str, dict[str, str]] = {}
    for each in (each for each in record.summary if each.prior and each.parameter not in hidden):
        kind = "intercept" if each.parameter == "(Intercept)" else each.kind
        name = term_label(each.parameter, sample) if each.kind == "fixed" else each.parameter
        kinds.setdefault(_PRIORS.get(kind, kind), {})[name] = each.prior
    clauses = []
    for kind, priors in kinds.items():
        named = priors if len(set(priors.values())) > 1 else {kind: next(iter(priors.values()))}
        clauses.append(listing((f"{prior} for {name}" for name, prior in named.items()), 12))
    return "; ".join(clauses)


def _bayes(
    records: Sequence[Record],
    headline: StoredModel,
    study: Study,
    sample: Sample,
    models: Sequence[StoredModel],
) -> Iterator[str]:
    if not study.bayes or not (sampled := [each for each in records if each.convergence]):
        return
    run = study.bayes.sampling
    yield (
        f"We sampled the posterior of {models_named([each.name for each in sampled], _ALL)} with the No-U-Turn Sampler "
        f"(Hoffman and Gelman, 2014), in {count(run.chains, 'chain')} of {count(run.draws, 'draw')} after "
        f"{count(run.tune)} of warm-up."
    )
    shown = next((each for each in sampled if each.name == headline.name), sampled[-1])
    hidden = {term for each in models if each.fitted for term in subject_terms(each.fit(), sample)}
    yield f"The priors of model {shown.name} were {_priors(shown, hidden, sample)}."
    if sampled[1:]:
        yield "Those of the other models are listed with their posteriors."
    yield (
        "Convergence was judged by R-hat, effective sample sizes (Vehtari et al., 2021) and divergences, and "
        "prediction by leave-one-out cross-validation (Vehtari et al., 2017)."
    )
    if failed := [each.name for each in sampled if not each.converged]:
        yield f"The chains of {models_named(failed, _ALL)} did not converge."


def _software(versions: Mapping[str, str], seed: int, sampled: bool) -> Iterator[str]:
    libraries = [f"{title} {versions[name]}" for name, title in _LIBRARIES.items()]
    yield (
        f"The analyses ran in mixladder {versions['mixladder']}, a Snakemake workflow (Mölder et al., 2021), on "
        f"Python {versions['python']} with {listing(libraries)}."
    )
    if sampled:
        yield (
            f"Sampling used PyMC {versions['pymc']} (Abril-Pla et al., 2023), nutpie {versions['nutpie']} and "
            f"ArviZ {versions['arviz']}."
        )
    yield f"The random seed was {seed}."


def methods_sections(
    study: Study,
    sample: Sample,
    flow: pd.DataFrame,
    models: Sequence[StoredModel],
    headline: StoredModel,
    records: Sequence[Record],
    tables: Mapping[str, Table],
    versions: Mapping[str, str],
) -> tuple[Section, Section]:
    """The methods and their references. `tables` holds the report's by name, which show what was done."""
    parts = {
        "Sample.": _sample(flow, sample, headline, study),
        "Transformations.": _transformations(study, sample, models),
        "Models.": _specification(models, headline, sample),
        "Estimation.": _estimation(models, study, tables),
        "Bayesian estimation.": _bayes(records, headline, study, sample, models),
        "Software.": _software(versions, study.seed, any(each.convergence for each in records)),
    }
    blocks = tuple(
        Paragraph(text, lead) for lead, sentences in parts.items() if (text := " ".join(sentences))
    )
    references = Items(cited_in(block.text for block in blocks))
    return Section("paper", "Methods", blocks), Section("paper", "References", (references,))
