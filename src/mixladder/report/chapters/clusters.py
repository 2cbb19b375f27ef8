"""Whether clustering matters, the clusters compared, and effects within, between and across levels."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, effects_label, grouping_label
from mixladder.wording.numbers import bracketed, count, number, p_value, percent, value_text
from mixladder.wording.prose import model_name

TITLE = "The clusters"
_VERDICTS = {
    "matters": "Clustering matters.",
    "may_matter": "Clustering may matter, though the evidence for it is not clear.",
    "slight": "Clustering is detectable but slight.",
    "unclear": "The data show no clear clustering, which does not rule it out.",
    "untested": "Whether the clusters differ was not tested.",
    "levelled": "The outcome is measured against each cluster's own mean, so those means are equal by "
    "construction. They are not compared, and no effect between clusters is estimated.",
}
_ANALYSES = {
    "anova": "One-way ANOVA",
    "ancova": "ANCOVA, common slopes",
    "separate_slopes": "ANCOVA, separate slopes",
}


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def clustering_answer(results: Results) -> str | None:
    if (table := results.table("clustering")).empty:
        return None
    null, text = table.iloc[0], _VERDICTS[table["verdict"].iloc[0]]
    if null["verdict"] == "levelled":
        return text
    words, shares = results.table("cluster_labels").iloc[0], results.table("variance_partition")
    own = _rows(shares[(shares["model"] == null["model"]) & (shares["method"] == null["method"])])[:-1]
    levels = listing(f"{percent(x.share, 1)} for {grouping_label(x.group, results.sample)}" for x in own)
    text += f" Before any predictor, the share of the variance in {words['outcome']} is {levels}"
    text += " on the latent scale." if words["link"] else "."
    for effect in _rows(results.table("design_effect")):
        text += (
            f" With a design effect of {number(effect.design_effect)}, the {count(effect.rows, 'row')} estimate "
            f"the mean as well as {count(effect.effective_rows)} independent ones."
        )
    return text


def _partition(results: Results) -> Iterator[Block]:
    shares, tests, sample = (
        results.table("variance_partition"),
        results.table("cluster_tests"),
        results.sample,
    )
    yield from map(
        Paragraph, filter(None, [clustering_answer(results), *results.table("clustering")["note"].dropna()])
    )
    columns = {
        "Level": (grouping_label(group, sample) for group in shares["group"]),
        "Units": map(count, shares["units"]),
        "Variance": map(number, shares["variance"]),
        "Share": (percent(share, 1) for share in shares["share"]),
    }
    under = (
        f"{'Without predictors' if x.model == '(null)' else f'Model {model_name(x.model)}'} ({x.method.upper()})"
        for x in _rows(shares)
    )
    note = "With predictors, the shares are of what they leave. Random slopes count by their mean variance."
    yield Table.of("variance_partition", "The variance at each level", columns, under=under, notes=[note])
    columns = {
        "Grouping": (grouping_label(group, sample) for group in tests["group"]),
        "Likelihood ratio": (number(each, 2) for each in tests["statistic"]),
        "p": map(p_value, tests["p"]),
        "Naive p": map(p_value, tests["p_naive"]),
    }
    note = "A variance cannot be negative, so p is half the naive one of a chi-square on 1 degree of freedom."
    yield Table.of(
        "cluster_tests", "Tests for a cluster effect, without predictors (ML)", columns, notes=[note]
    )
    caption = "With a random slope, each level's share of the variance depends on the predictor."
    yield Figure("partition_curve", caption, "A curve of each level's share along the predictor.")


def _least_squares(results: Results) -> Iterator[Block]:
    if (table := results.table("cluster_anova")).empty:
        return
    null = results.table("clustering").iloc[0]
    group = grouping_label(null["group"], results.sample)
    columns = {
        "Source": table["term"],
        "df": map(count, table["df"]),
        "Sum of squares": (number(each, digits=5) for each in table["sum_of_squares"]),
        "Mean square": (number(each, digits=4) for each in table["mean_square"]),
        "F": (number(each, 3) for each in table["statistic"]),
        "p": map(p_value, table["p"]),
    }
    note = (
        "Each term allows for those above it. The tests are about the clusters in the sample and no others, "
        "and ignore any other grouping."
    )
    under = table["analysis"].map(_ANALYSES)
    yield Table.of("cluster_anova", f"Analyses of variance by {group}", columns, under=under, notes=[note])
    yield Paragraph(
        f"Of {count(null['pairs'], 'pair')} of clusters, the difference is significant at the 5% level in "
        f"{count(null['holm'])} with Holm's correction, and in {count(null['bonferroni'])} with Bonferroni's."
    )
    pairs = sorted(_rows(results.table("shown_pairs")), key=lambda pair: pair.p)
    columns = {
        "Pair": (f"{pair.cluster} minus {pair.other}" for pair in pairs),
        "Difference": (number(pair.difference) for pair in pairs),
        "SE": (number(pair.se) for pair in pairs),
        "p (Holm)": (p_value(pair.p_holm) for pair in pairs),
        "p (Bonferroni)": (p_value(pair.p_bonferroni) for pair in pairs),
    }
    yield Table.of(
        "cluster_pairs", f"Differences in the mean by {group}, on the pooled standard deviation", columns
    )


def _effects(name: str, caption: str, cases: Iterable[str], by: str, note: str, results: Results) -> Table:
    rows, sample = _rows(results.table(name)), results.sample
    columns = {
        "Effect": cases,
        "Estimate (95% CI)": (bracketed(row.estimate, row.lower, row.upper) for row in rows),
        "df": (number(row.df, 1) for row in rows),
        "p": (p_value(row.p) for row in rows),
    }
    under = (
        f"Model {model_name(row.model)}: {column_label(row.predictor, sample)}"
        f"{f' ({row.level})' * pd.notna(row.level)}, "
        f"with {column_label(getattr(row, by), sample)} as its {by}"
        for row in rows
    )
    notes = [
        note,
        "Estimates are per unit, or against the reference level, and averaged over other interactions.",
    ]
    return Table.of(name, caption, columns, under=under, notes=notes)


def _at(slope: Any, sample: Sample) -> str:
    return f"At {value_text(slope.at if sample.columns[slope.moderator].levels else float(slope.at))}"


def _across_levels(scale: str, results: Results) -> Iterator[Block]:
    cases = (effect.capitalize() for effect in results.table("contextual_effects")["effect"])
    note = (
        "Within compares rows of one cluster, and between compares clusters by their means. Contextual, their "
        "difference, compares like rows in clusters whose means differ by one unit."
    )
    yield _effects(
        "contextual_effects", f"Within and between clusters: {scale}", cases, "mean", note, results
    )
    cases = (_at(slope, results.sample) for slope in _rows(results.table("cross_level_slopes")))
    note = "A numeric moderator is set at its quartiles over the clusters, unless it has few values."
    yield _effects("cross_level_slopes", f"Simple slopes: {scale}", cases, "moderator", note, results)
    caption = "The primary model's predictions for a typical cluster, averaged over the other predictors."
    yield Figure("simple_slopes", caption, "A line for each value of the moderator.")


def _each_cluster(results: Results) -> Iterator[Block]:
    caption = (
        "Each cluster's mean by itself (open circles), partially pooled by the model without predictors (filled), "
        "and completely pooled (dashed). A small cluster is pulled furthest. At most 200 are drawn."
    )
    yield Figure("pooling", caption, "Each cluster's mean moves towards the overall mean as pooling grows.")
    caption = (
        "The lines of at most 60 clusters. Partial pooling is the primary model, with each cluster's other "
        "predictors as they are; any others are least squares on this predictor alone."
    )
    yield Figure(
        "cluster_lines", caption, "A line for each cluster along the first focal predictor that varies in it."
    )
    if counts := _rows(results.table("random_effect_counts")):
        tallies = (
            f"{count(x.clear)} of {count(x.groups)} {effects_label(x.group, x.term, results.sample)}"
            for x in counts
        )
        text = f"The interval excludes zero (orange squares) for {listing(tallies)}."
        warning = (
            "The intervals take the estimates as known and are not adjusted, so the order is no league table."
        )
        if counts[0].status == "singular":
            warning = f"Model {model_name(counts[0].model)} is singular, so they can be much too narrow."
        yield Figure(
            "caterpillar",
            f"The random effects of model {model_name(counts[0].model)}, with 95% intervals. {text} {warning}",
            text,
        )


def sections(study: Study, results: Results) -> Iterable[Section]:
    if not results.parts("clustering"):
        return
    yield Section("Does clustering matter?", list(_partition(results)))
    yield Section("The clusters compared by least squares", list(_least_squares(results)))
    for scale in results.table("cluster_labels").get("scale", [])[:1]:
        yield Section("Within, between and across levels", list(_across_levels(scale, results)))
    yield Section("Each cluster", list(_each_cluster(results)))
