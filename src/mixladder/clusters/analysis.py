"""The step `clusters`: all the analyses of clusters that apply to a study."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
from msgspec.structs import replace
from scipy.special import ndtri

from mixladder.clusters import anova, effects, pairwise, partition, pooling
from mixladder.clusters.rows import plain_columns
from mixladder.clusters.steps import ClusterSettings
from mixladder.data.groups import Groups, values_of
from mixladder.data.sample import Sample
from mixladder.exploration.growth import choose
from mixladder.exploration.subjects import is_declared, shown_names
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.fitting.storage import StoredModel
from mixladder.model.design import build_design
from mixladder.model.groupings import Grouping
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.study.plan import RUNGS
from mixladder.syntax.formula import parse_formula, term_label
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Name
from mixladder.wording.labels import outcome_label

NULL = "(null)"
MOST_REFITTED = 200_000  # rows, where testing one grouping means fitting the others again
MOST_PLOTTED, MOST_POOLED, MOST_NAMED, MOST_PAIRS_SHOWN = 3, 200, 100, 28
SLIGHT_EFFECT = 1.1  # a design effect that makes a standard error 5% too small
_NEGLIGIBLE = 1e-8  # of the residual variance
TABLES = {
    "clustering": ("model", "method", "group", "verdict", "pairs", "holm", "bonferroni", "note"),
    "variance_partition": ("model", *partition.PARTITION),
    "variance_partition_curve": ("model", *partition.CURVE),
    "cluster_tests": partition.TEST,
    "design_effect": partition.DESIGN_EFFECT,
    "cluster_anova": ("analysis", *anova.COLUMNS),
    "cluster_pairs": pairwise.COLUMNS,
    "pooling": pooling.MEANS,
    "contextual_effects": ("model", *effects.EFFECTS),
    "cross_level_slopes": ("model", *effects.SLOPES),
    "random_effect_counts": ("model", "status", "group", "term", "groups", "clear"),
}

type Pieces = Iterator[tuple[str, pd.DataFrame]]
"""Rows, each lot with the name of its table."""


def _mixed(model: StoredModel, data: pd.DataFrame, method: str | None = None) -> Fit | None:
    """The fit, if it is usable and has random effects."""
    fit = model.fit(method, data) if model.fitted else None
    return fit if fit and fit.usable and fit.groupings else None


def _intercepts_only(fit: Fit) -> list[Fit]:
    """The model with this one's rows, offsets and groupings but no predictors, by ML and by REML."""
    formula = fit.parsed
    groups = dict.fromkeys(f"(1 | {term_label(term.group)})" for term in formula.random)
    terms = ["1", *(f"offset({offset})" for offset in formula.offsets), *groups]
    null = parse_formula(f"{formula.response} ~ {' + '.join(terms)}")
    return fit_design(build_design(null, fit.design.table, replace(fit.spec, keep=None)), ("ml", "reml"))


def _varying(names: Sequence[str], table: pd.DataFrame, grouping: Grouping) -> list[str]:
    groups = Groups(grouping.codes, grouping.count)
    return [name for name in names if not groups.hold_constant(values_of(table[name]))]


def _labels(fit: Fit, sample: Sample) -> pd.DataFrame:
    """What the outcome is called, and its mean, and the scale of the effects."""
    family, outcome = fit.family_object, outcome_label(fit, sample) + f" ({fit.event})" * bool(fit.event)
    mean = family.mean_label.format(outcome=outcome)
    scale = outcome + f", on the {family.scale_words} scale" * bool(family.scale_words)
    scale += ", apart from the model of its zeros" * bool(family.zero_part)
    words = {"outcome": outcome, "mean": mean, "scale": scale, "link": family.scale_words}
    return pd.DataFrame([words | {"exposure": pooling.has_exposure(fit)}])


def _verdict(p: pd.Series, effect: float | None) -> str:
    """An untested or unclear variance is never called absent."""
    clear = (p < pairwise.ALPHA).any()
    if effect and effect >= SLIGHT_EFFECT:
        return "matters" if clear or p.empty else "may_matter"
    if clear:
        return "slight" if effect else "matters"
    return "untested" if p.isna().all() else "unclear"


def _null_model(name: str, null: Fit, by_method: Mapping[str, Fit], sample: Sample, seed: int) -> Pieces:
    """`null` is the model without predictors by the study's method, and `by_method` has all its usable fits."""
    table, finest, response = null.design.table, null.design.groupings[0], null.parsed.response
    tests, effect, notes, counts = pd.DataFrame(columns=partition.TEST), None, [], {}
    for fit in by_method.values():
        yield "variance_partition", partition.variance_partition(fit).assign(model=name)
    if "ml" in by_method and (len(null.groupings) == 1 or null.n <= MOST_REFITTED):
        tests = pd.DataFrame([partition.cluster_effect(by_method["ml"], x.name) for x in null.groupings])
        yield "cluster_tests", tests
    else:
        why = f"it has over {MOST_REFITTED:,} rows" if "ml" in by_method else "its ML fit is unusable"
        notes.append(f"The model is not refitted without each grouping to test it, since {why}.")
    if null.family_object.censored:
        notes.append("The clusters' own means are not set beside the model's, since censoring biases them.")
    else:
        yield "pooling", (means := pooling.pooled_means(null))
        yield "pooling_points", means.iloc[choose(len(means), MOST_POOLED, seed), 1:]
    if is_plain := partition.is_plain(null):
        yield "design_effect", (design := pd.DataFrame([partition.design_effect(null)]))
        effect = design["design_effect"].iloc[0]
    if is_plain and isinstance(response, Name) and not null.parsed.offsets:
        covariates = _varying([x for x in sample.focal if table[x].notna().all()], table, finest)
        analyses = anova.analyses_of_variance(table, response.name, finest.columns, covariates)
        yield "cluster_anova", analyses.reset_index()
        comparisons = pairwise.pairwise(table, response.name, finest.columns)
        found = comparisons.counts()
        counts = {"pairs": found.total, "holm": found.holm, "bonferroni": found.bonferroni}
        if finest.count <= pairwise.MOST_LISTED:
            yield "cluster_pairs", (pairs := comparisons.table())
            if found.total <= MOST_PAIRS_SHOWN and (names := shown_names(null, finest, sample)) is not None:
                yield "shown_pairs", pairs.assign(**{x: pairs[x].map(names) for x in ("cluster", "other")})
    else:
        notes.append(
            f"Least squares {'needs' if is_plain else 'and the design effect need'} a Gaussian outcome, "
            "analysed as it is and with one residual variance."
        )
    about = {"model": name, "method": null.method, "group": finest.name}
    verdict = {"verdict": _verdict(tests["p"], effect), "note": " ".join(notes)}
    yield "clustering", pd.DataFrame([about | verdict | counts])


def _contextual(name: str, fit: Fit, sample: Sample) -> Pieces:
    for predictor in sample.focal:
        stand_in = sample.predictors[predictor].mean_as if predictor in sample.predictors else None
        for mean in effects.cluster_means(fit, predictor, stand_in):
            yield "contextual_effects", effects.contextual_effects(fit, predictor, *mean).assign(model=name)


def _slopes(name: str, fit: Fit, sample: Sample, seed: int) -> Pieces:
    for predictor in partition.slope_predictors(fit):
        yield "variance_partition_curve", partition.partition_curve(fit, predictor).assign(model=name)
    for place, pair in enumerate(effects.cross_level_interactions(fit)):
        yield "cross_level_slopes", effects.simple_slopes(fit, *pair).assign(model=name)
        if place < MOST_PLOTTED:
            yield "moderated_lines", effects.moderated_lines(fit, *pair)
    plain = plain_columns(fit, fit.parsed.fixed)
    for grouping in fit.design.groupings:
        if varying := _varying([each for each in sample.focal if each in plain], fit.design.table, grouping):
            lines = pooling.cluster_lines(fit, varying[0], grouping.name, seed=seed)
            about = {"model": name, "predictor": varying[0], "group": grouping.name}
            yield "line_points", lines.assign(cluster=lines["cluster"].factorize()[0], **about)
            break


def _random_effects(name: str, fit: Fit, sample: Sample) -> Pieces:
    """Those that vary at all. Over time only clusters are ranked: a ranking of unnamed subjects tells nothing."""
    for grouping, covariance in zip(fit.design.groupings, fit.random_covariances, strict=True):
        if sample.over_time and not is_declared(grouping, sample):
            continue
        names = shown_names(fit, grouping, sample) if grouping.count < MOST_NAMED else None
        sizes = covariance.diagonal() * (grouping.z**2).mean(axis=0) / fit.residual_variance
        for term in (term for term, size in zip(grouping.terms, sizes, strict=True) if size > _NEGLIGIBLE):
            own = fit.random_effects
            own = own[(own["group"] == grouping.name) & (own["term"] == term)]
            estimate, margin = own["estimate"], ndtri(0.975) * own["conditional_sd"]
            shown = "" if names is None else own["level"].map(names).astype("str")
            about = {"group": grouping.name, "term": term}
            ends = {"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin}
            yield "ranked_effects", pd.DataFrame(about | ends | {"name": shown})
            counts = {"groups": len(own), "clear": (estimate.abs() > margin).sum()}
            yield "random_effect_counts", pd.DataFrame([about | counts]).assign(model=name, status=fit.status)


def _pieces(settings: ClusterSettings, results: Results) -> Pieces:
    data, sample, model = results.data, results.sample, results.fitted(settings.primary)
    if primary := _mixed(model, data):
        yield "cluster_labels", _labels(primary, sample)
        yield from _random_effects(model.name, primary, sample)
    if sample.over_time:
        return
    first = results.fitted(RUNGS[0]) if settings.ladder else model
    name, last = (first.name, results.fitted(RUNGS[-1])) if settings.ladder else (NULL, model)
    # An outcome that was centred or normalised within clusters has equal means in all of them.
    if levelled := any(set(each.columns) <= set(sample.relative_within) for each in sample.groupings):
        yield "clustering", pd.DataFrame({"verdict": ["levelled"]})
    else:
        if settings.ladder:
            nulls = [_mixed(first, data, method) for method in ("ml", "reml")]
        else:
            nulls = [*_intercepts_only(primary)] if primary else []
        by_method = {fit.method: fit for fit in nulls if fit and fit.usable}
        if null := by_method.get(first.method):
            yield "cluster_labels", _labels(null, sample)
            yield from _null_model(name, null, by_method, sample, settings.seed)
        contextual = list(_contextual(model.name, primary, sample)) if primary else []
        if not contextual and last.name != model.name and (fullest := _mixed(last, data)):
            contextual = list(_contextual(last.name, fullest, sample))
        yield from contextual
    if primary:
        if levelled or model.name != name:
            yield "variance_partition", partition.variance_partition(primary).assign(model=model.name)
        yield from _slopes(model.name, primary, sample, settings.seed)


def _stacked(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """Where the values of one predictor are labels and those of another are numbers, all become text."""
    table = pd.concat(pieces, ignore_index=True).infer_objects()
    mixed = [name for name, column in table.items() if column.dtype == object]
    return table.assign(**{x: table[x].map(label_of, na_action="ignore").astype("str") for x in mixed})


def analyse_clusters(settings: ClusterSettings, results: Results) -> Outputs:
    found: dict[str, list[pd.DataFrame]] = {}
    for name, piece in _pieces(settings, results):
        found.setdefault(name, []).append(piece)
    tables = {name: _stacked(pieces) for name, pieces in found.items()}
    return tables | {x: tables.get(x, pd.DataFrame()).reindex(columns=names) for x, names in TABLES.items()}
