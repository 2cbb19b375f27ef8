"""The Methods, in the past tense. Each sentence is there only if the study did what it says."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.storage import StoredModel
from mixladder.model.ladders import LARGEST_P_TO_KEEP
from mixladder.report.blocks import Paragraph
from mixladder.report.paper.answers import adjustments
from mixladder.report.paper.ladder import models_of, rungs_in_words
from mixladder.results import Results
from mixladder.study.plan import primary_model, rungs_needed
from mixladder.study.spec import Study
from mixladder.wording.findings import finding_rows, is_given
from mixladder.wording.glossary import derivation
from mixladder.wording.labels import column_label, grouping_label, term_label, time_label
from mixladder.wording.models import kind_of_model, outcome_words
from mixladder.wording.numbers import count, interval_name
from mixladder.wording.prose import model_name, models_named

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
_BY_LEVEL = "t distributions, with degrees of freedom from the level at which each term varied"
_NESTED = {
    "mixture": "a mixture of χ² distributions where one added parameter could not be negative",
    "conservative": "conservative p-values where several variances were added",
    "F": "F tests of the REML fits for added fixed effects where the groups or rows were few",
    "D1": "pooled Wald tests (D1) for added fixed effects",
    "D2": "pooled likelihood-ratio statistics (D2) for other parameters",
}
_LIBRARIES = {
    "numpy": ("NumPy", "Harris et al., 2020"),
    "scipy": ("SciPy", "Virtanen et al., 2020"),
    "pandas": ("pandas", "McKinney, 2010"),
    "numba": ("Numba", "Lam et al., 2015"),
}
_SAMPLERS = {
    "pymc": ("PyMC", "Abril-Pla et al., 2023"),
    "nutpie": ("nutpie", ""),
    "arviz": ("ArviZ", "Martin et al., 2026"),
}


def _variables(study: Study, sample: Sample) -> Iterator[str]:
    for each in study.variables:
        cited = " (Peterson and Cavanaugh, 2020)" * (each.kind == "normalise")
        yield f"We defined {derivation(each, sample, 'as')}{cited}."
    if sample.time and sample.model_time and (origin := sample.columns[sample.model_time].shift):
        yield f"Time was counted from {time_label(origin, sample)}."
    if split := [
        column_label(name, sample) for name, each in sample.predictors.items() if each.within and each.between
    ]:
        yield f"We split {listing(split, _ALL)} into parts within and between subjects (Curran and Bauer, 2011)."
    if sample.subject and sample.over_time:
        yield "We used all observed visits, and took any missing outcomes to be missing at random (Rubin, 1976)."


def _terms(fit: Estimates, sample: Sample) -> Iterator[str]:
    if labels := [term_label(term, sample) for term in fit.term_contrasts]:
        yield f"It had {'fixed effects' if labels[1:] else 'a fixed effect'} of {listing(labels, _ALL)}."
    effects = [
        listing(
            (
                "intercepts" if term == "(Intercept)" else f"slopes of {term_label(term, sample)}"
                for term in each.terms
            ),
            _ALL,
        )
        + f" for each {grouping_label(each.name, sample)}"
        for each in fit.groupings
    ]
    if effects:
        yield f"Its random effects were {', and '.join(effects)}."


def _specification(models: Sequence[StoredModel], primary: StoredModel, sample: Sample) -> Iterator[str]:
    if primary.fitted:
        fit = primary.fit()
        name = f"The primary model ({model_name(primary.name)}) of {outcome_words(fit, sample)}"
        yield f"{name} was {kind_of_model(fit, sample)}."
        yield from _terms(fit, sample)
        if fit.n != sample.rows:
            yield f"It used {count(fit.n)} of the observations."
    rungs = [each.name for each in models if each.fitted and each.description]
    if rungs:
        source = "Singer and Willett, 2003" if sample.over_time else "Raudenbush and Bryk, 2002"
        how = "It was one of" if primary.name in rungs else "We also fitted"
        yield f"{how} a sequence of models ({source}): {rungs_in_words(models)}."
    # Where E would repeat D, it is not fitted, and nothing was dropped.
    if chosen := [name for name in rungs if sample.over_time and "E" in rungs and rungs_needed(name)]:
        yield (
            f"The terms of {models_named(chosen, _ALL)} were chosen from these data, by dropping from model D each "
            f"interaction with time that had p > {LARGEST_P_TO_KEEP:.2f}."
        )
    if own := [
        each.name for each in models if each.fitted and not each.description and each.name != primary.name
    ]:
        yield f"{'Besides these, we' if rungs else 'We also'} fitted {models_named(own, _ALL)}."


def _likelihood(fit: Estimates) -> str:
    if fit.family_object.exact or not fit.groupings:
        return _METHODS[fit.method]
    way = "Laplace's approximation" if fit.quadrature_points == 1 else "adaptive Gauss–Hermite quadrature"
    return f"{_METHODS['ml']} with {way}"


def _by_model(wordings: Mapping[str, str]) -> str:
    """One wording if all models share it, and otherwise each with its models."""
    groups = {text: [name for name in wordings if wordings[name] == text] for text in wordings.values()}
    return "; and ".join(
        text + f" for {models_named(names, _ALL)}" * (len(groups) > 1) for text, names in groups.items()
    )


def nested_tests_in_words(used: set[str]) -> str:
    """The kinds of test that were made, and no others."""
    ways = listing(way for test, way in _NESTED.items() if test in used)
    tests = ways if used <= {"F", "D1", "D2"} else "likelihood-ratio tests" + f", with {ways}" * bool(ways)
    return f"Nested models were compared by {tests}." * bool(used)


def _inference(study: Study, results: Results, models: Sequence[StoredModel]) -> Iterator[str]:
    if not (fits := {each.name: each.fit() for each in models if each.fitted}):
        return
    yield f"Models were fitted by {_by_model({name: _likelihood(fit) for name, fit in fits.items()})}."
    tests = _by_model({name: _TESTS.get(fit.test_method, _BY_LEVEL) for name, fit in fits.items()})
    yield f"Two-sided tests and {interval_name(study.level, kind='confidence intervals')} (CI) used {tests}."
    findings = finding_rows(results.table("findings"))
    if any(not is_given(row.declared) for row in findings):
        yield "Findings were contrasts of the model, averaged over the other predictors as they occurred in the sample."
    if any(row.interval == "profile" for row in findings):
        yield "The interval of a carry-over was by profile likelihood."
    if any(is_given(row.standardised) for row in findings):
        yield "Standardised sizes were per standard deviation of the outcome, and of any numeric predictor."
    if methods := adjustments(findings):
        yield f"Intervals and p-values that are called adjusted allowed for several comparisons by {methods}."
    if len(fits) > 1:
        yield "Models of the same rows were compared on their ML fits, by AIC (Akaike, 1974) and BIC (Schwarz, 1978)."
    yield nested_tests_in_words(set(results.table("likelihood_ratio_tests").get("test", ())))
    if len(results.table("robust_effects")):
        yield "We also computed cluster-robust (CR2) standard errors (Pustejovsky and Tipton, 2018)."
    if study.inference.bootstrap and len(results.table("bootstrap_intervals")) + len(
        results.table("bootstrap_tests")
    ):
        yield f"A parametric bootstrap drew {count(study.inference.bootstrap.replicates, 'replicate')}."
    if study.power and len(results.table("power")):
        yield f"Power was estimated from {count(study.power.replicates)} simulated studies at each size."
    if study.sensitivity:
        yield f"We repeated the analysis under {count(len(study.sensitivity), 'variation')}, as a check of sensitivity."


def _software(seed: int, *, sampled: bool) -> str:
    libraries = (
        f"{title} {version(name)}" + f" ({citation})" * bool(citation)
        for name, (title, citation) in (_LIBRARIES | _SAMPLERS if sampled else _LIBRARIES).items()
    )
    return (
        f"The analyses ran in mixladder {version('mixladder')}, a Snakemake workflow (Mölder et al., 2021), on "
        f"Python {platform.python_version()} with {listing(libraries, _ALL)}. The random seed was {seed}."
    )


def methods(study: Study, results: Results, added: Sequence[Paragraph]) -> list[Paragraph]:
    """`added` is what the other analyses say of themselves."""
    models, sample = models_of(study, results), results.sample
    primary = results.fitted(primary_model(study))
    return [
        Paragraph(" ".join(_variables(study, sample)), "Data."),
        Paragraph(" ".join(_specification(models, primary, sample)), "Models."),
        Paragraph(" ".join(filter(None, _inference(study, results, models))), "Estimation."),
        *added,
        Paragraph(_software(study.seed, sampled=len(results.table("posterior_summary")) > 0), "Software."),
    ]
