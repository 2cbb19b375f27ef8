"""All the analyses of clusters that apply to a study without time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import pandas as pd

from mixladder.clusters import anova, effects, pairwise, partition, pooling
from mixladder.clusters.means import cluster_means
from mixladder.clusters.rows import plain_columns
from mixladder.data.groups import Groups, values_of
from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.model.design import build_design
from mixladder.model.groupings import Grouping
from mixladder.syntax.formula import parse_formula, term_label
from mixladder.syntax.tree import Name

MOST_REFITTED = 200_000  # rows, where testing one grouping means fitting the others again
MOST_PLOTTED = 3  # curves or interactions
TABLES = {
    "cluster_anova": ("analysis", *anova.COLUMNS),
    "cluster_pairs": pairwise.COLUMNS,
    "cluster_tests": partition.TEST,
    "variance_partition": ("model", *partition.PARTITION),
    "variance_partition_curve": ("model", *partition.CURVE),
    "design_effect": partition.DESIGN_EFFECT,
    "pooling": pooling.MEANS,
    "contextual_effects": ("model", *effects.EFFECTS),
    "cross_level_slopes": ("model", *effects.SLOPES),
}


@dataclass
class Clusters:
    """What was found. A table that does not apply has no rows."""

    tables: dict[str, pd.DataFrame] = field(
        default_factory=lambda: {name: pd.DataFrame(columns=columns) for name, columns in TABLES.items()}
    )
    pairs: pairwise.Pairs | None = None
    lines: tuple[str, str, pd.DataFrame] | None = None  # the predictor, the grouping and `cluster_lines`
    moderated: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def add(self, name: str, parts: Iterable[pd.DataFrame], **shared: str) -> None:
        pieces = [self.tables[name], *(part.assign(**shared)[list(TABLES[name])] for part in parts)]
        if filled := [piece for piece in pieces if len(piece)]:
            self.tables[name] = pd.concat(filled, ignore_index=True)


def intercepts_only(fit: Fit) -> list[Fit]:
    """The model with this one's rows, offsets and groupings but no predictors, by ML and by REML."""
    formula = fit.parsed
    groups = dict.fromkeys(f"(1 | {term_label(term.group)})" for term in formula.random)
    terms = ["1", *(f"offset({offset})" for offset in formula.offsets), *groups]
    options = msgspec.structs.replace(fit.options, keep=None)
    design = build_design(
        parse_formula(f"{formula.response} ~ {' + '.join(terms)}"), fit.design.table, options
    )
    return fit_design(design, ("ml", "reml"))


def is_levelled(sample: Sample) -> bool:
    """Whether the outcome was centred or normalised within clusters, which makes their means equal."""
    return any(set(grouping.columns) <= set(sample.relative_within) for grouping in sample.groupings)


def _varying(names: Sequence[str], table: pd.DataFrame, grouping: Grouping) -> list[str]:
    groups = Groups(grouping.codes, grouping.count)
    return [name for name in names if not groups.hold_constant(values_of(table[name]))]


def _least_squares(found: Clusters, null: Fit, outcome: str, sample: Sample) -> None:
    table, finest = null.design.table, null.design.groupings[0]
    covariates = _varying([name for name in sample.focal if table[name].notna().all()], table, finest)
    tables = anova.analyses_of_variance(table, outcome, finest.columns, covariates)
    found.add("cluster_anova", [tables.reset_index()])
    comparisons = pairwise.pairwise(table, outcome, finest.columns)
    found.pairs = comparisons.counts()
    if finest.count <= pairwise.MOST_LISTED:
        found.add("cluster_pairs", [comparisons.table()])


def add_null_model(
    found: Clusters, name: str, null: Fit, by_method: Mapping[str, Fit], sample: Sample
) -> None:
    """`null` is the model without predictors by the study's method, and `by_method` has all its usable fits."""
    found.add("variance_partition", map(partition.variance_partition, by_method.values()), model=name)
    if "ml" in by_method and (len(null.groupings) == 1 or null.n <= MOST_REFITTED):
        tests = [partition.cluster_effect(by_method["ml"], each.name) for each in null.groupings]
        found.add("cluster_tests", [pd.DataFrame(tests)])
    found.add("pooling", [pooling.pooled_means(null)])
    if null.family == "gaussian" and not null.structure:
        found.add("design_effect", [pd.DataFrame([partition.design_effect(null)])])
        if isinstance(response := null.parsed.response, Name) and not null.parsed.offsets:
            _least_squares(found, null, response.name, sample)


def add_contextual(found: Clusters, name: str, fit: Fit, sample: Sample) -> bool:
    """Whether the model has a focal predictor together with its cluster mean."""
    stand_ins = {each.name: each.mean_as for each in sample.predictors.values()}
    tables = [
        effects.contextual_effects(fit, predictor, *mean)
        for predictor in sample.focal
        for mean in cluster_means(fit, predictor, stand_ins.get(predictor))
    ]
    found.add("contextual_effects", tables, model=name)
    return bool(tables)


def add_primary(found: Clusters, name: str, fit: Fit, sample: Sample, seed: int) -> None:
    if name not in set(found.tables["variance_partition"]["model"]):
        found.add("variance_partition", [partition.variance_partition(fit)], model=name)
    curves = (partition.partition_curve(fit, each) for each in partition.slope_predictors(fit))
    found.add("variance_partition_curve", curves, model=name)
    interactions = effects.cross_level_interactions(fit)
    found.add("cross_level_slopes", (effects.simple_slopes(fit, *pair) for pair in interactions), model=name)
    found.moderated = {pair: effects.moderated_lines(fit, *pair) for pair in interactions[:MOST_PLOTTED]}
    plain = plain_columns(fit, fit.parsed.fixed)
    for grouping in fit.design.groupings:
        if varying := _varying([each for each in sample.focal if each in plain], fit.design.table, grouping):
            lines = pooling.cluster_lines(fit, varying[0], grouping.name, seed=seed)
            found.lines = (varying[0], grouping.name, lines)
            break
