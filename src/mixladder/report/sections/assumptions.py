"""What the primary model's findings rest on: the shape of time, the outcome's transform, and dropout."""

import math
from typing import Any

from mixladder.assumptions.dropout import Dropout
from mixladder.assumptions.raw_outcome import LEVEL, RawOutcome
from mixladder.assumptions.time_shape import LackOfFit
from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import FTest
from mixladder.report.blocks import Block, Concern, Paragraph, Row, Section, Table
from mixladder.report.identifiers import subject_terms
from mixladder.report.labels import column_label, term_label
from mixladder.report.numbers import count, estimate_and_interval, number, p_value, percent, value_text

HEAVY_DROPOUT = 0.2  # a concern if those who left differ from the others
SEVERE_DROPOUT = 0.4  # and a concern even if they do not seem to
SLIGHT_GAP = 0.1  # in the outcome's standard deviations, or on the scale of a link
DROPOUT = "Dropout"
_SCALES = {"gaussian": "", "binomial": " in log odds"}


def _test_text(test: FTest) -> str:
    if math.isinf(test.denominator_df):
        statistic = f"Wald χ²({test.df}) = {number(test.df * test.statistic)}"
    else:
        statistic = f"F({test.df}, {number(test.denominator_df, 1)}) = {number(test.statistic)}"
    return f"{statistic}, {p_value(test.p, named=True)}"


def _thinning(model: StoredModel, rows: int) -> list[Block]:
    text = f"To save time, this check uses a random {count(rows)} of the {count(model.fit().n, 'row')}."
    return [Paragraph(text)] * (rows < model.fit().n)


def _is_slight(found: LackOfFit) -> bool:
    """The residuals' spread counts too, since subjects who differ widely must not hide the change in each."""
    fit = found.categorical
    unit = min(fit.design.y.std(), 2 * math.sqrt(fit.residual_variance)) if fit.family == "gaussian" else 1.0
    return found.largest_gap < SLIGHT_GAP * unit


def time_shape_section(found: LackOfFit, model: StoredModel, sample: Sample) -> Section:
    time, wider = column_label(str(model.options.time), sample), found.categorical
    rival = f"its version with a separate mean for each value of {time}"
    gap = (
        f"Their means differ by up to {number(found.largest_gap)}{_SCALES.get(wider.family, ' on the log scale')}, "
        f"at {time} {value_text(found.at_time)}."
    )
    block: Block
    chapter = "assumptions"
    if found.test is None:
        block = Paragraph(f"Model {model.name} was not tested against {rival}, which has no usable fit.")
    elif found.test.p < LEVEL and _is_slight(found):
        chapter = "summary"
        size = "under a tenth of the outcome's standard deviation" if wider.family == "gaussian" else "small"
        block = Paragraph(
            f"Model {model.name} misses the shape of change, but only slightly: {rival} fits better "
            f"({_test_text(found.test)}). {gap} That is {size}."
        )
    elif found.test.p < LEVEL:
        text = (
            f"Model {model.name} misses the shape of change: {rival} fits better ({_test_text(found.test)}). "
            f"{gap} Its slopes average over periods that differ, so a gap between groups that opens early "
            "can be mistaken for one at the start."
        )
        is_rung = bool(model.description)
        block = Concern(
            text,
            "design: {time_as: categorical}" if is_rung else f"models: {{by_time: {_quoted(wider.formula)}}}",
        )
    else:
        block = Paragraph(
            f"There is no clear sign that model {model.name} misses the shape of change: {rival} does not fit "
            f"clearly better ({_test_text(found.test)}). {gap}"
        )
    return Section(chapter, "The shape of change", (block, *_thinning(model, wider.n)), model.name)


def _quoted(text: str) -> str:
    """As YAML writes a string."""
    return "'" + text.replace("'", "''") + "'"


def _estimate_cells(row: Any, suffix: str) -> tuple[str, str]:
    estimate, ends = estimate_and_interval(*(row[name + suffix] for name in ("estimate", "lower", "upper")))
    return f"{estimate} ({ends})", p_value(row["p" + suffix])


def raw_outcome_section(found: RawOutcome, raw: str, model: StoredModel, sample: Sample) -> Section:
    title, label = "Without the transform", column_label(raw, sample)
    terms = found.terms.drop(index=list(subject_terms(model.fit(), sample)), errors="ignore")
    if not found.raw.usable:
        text = f"Model {model.name} has no usable fit to {label} itself, so the two cannot be compared."
        return Section("assumptions", title, (Paragraph(text),), model.name)
    if terms.empty:
        return Section("assumptions", title, ())
    refitted = f"When model {model.name} is fitted to {label} itself"
    verdict: Block = Paragraph(
        f"No test's verdict depends on the transform. {refitted}, the same terms have p < {LEVEL}, with the same signs."
    )
    if differing := [term_label(str(term), sample) for term in terms.index[terms["differs"]]]:
        verdict = Concern(
            f"Some conclusions depend on normalising the outcome. {refitted}, the sign or the verdict at "
            f"p < {LEVEL} changes for {listing(differing)}. Report both scales.",
            f"models: {{raw: {_quoted(found.raw.formula)}}}",
        )
    rows = tuple(
        Row((term_label(str(term), sample), *_estimate_cells(row, ""), *_estimate_cells(row, "_raw")))
        for term, row in terms.iterrows()
    )
    note = "The units differ. The intercept is left out, as is any term that the transform makes zero."
    header = ("Term", "Normalised", "p", "Raw", "p")
    table = Table(
        "raw_outcome", f"Model {model.name} on both scales, with 95% intervals", header, rows, (note,)
    )
    return Section("assumptions", title, (verdict, table, *_thinning(model, found.raw.n)), model.name)


def _measure(row: Any, sample: Sample) -> str:
    return column_label(row.variable, sample) + (f" = {row.level}" if isinstance(row.level, str) else "")


def _baseline_table(found: Dropout, sample: Sample) -> Table:
    def cells(row: Any) -> tuple[str, ...]:
        means = map(percent if isinstance(row.level, str) else number, (row.stayed, row.left))
        return _measure(row, sample), *means, number(row.standardised_difference, 2), p_value(row.p_holm)

    return Table(
        "dropout",
        "Those who stayed and those who left, at their first visit",
        ("Variable", "Stayed", "Left", "Difference in SDs", "p"),
        tuple(Row(cells(row)) for row in found.baseline.itertuples()),
        ("The p-values have Holm's correction, and treat subjects as independent.",),
    )


def dropout_section(found: Dropout, clock: str, sample: Sample) -> Section:
    if not found.left:
        return Section("assumptions", DROPOUT, ())
    how = f"had fewer than the usual {count(found.usual_visits, 'visit')}"
    if found.last_time is not None:
        how = f"were not seen at the last wave ({column_label(clock, sample)} {value_text(found.last_time)})"
    share = found.left / found.subjects
    text = f"Of {count(found.subjects, 'subject')}, {count(found.left)} ({percent(share)}) {how}. "
    differing = [
        _measure(row, sample) for row in found.baseline[found.baseline["p_holm"] < LEVEL].itertuples()
    ]
    if found.baseline.empty:
        text += "There are too few in one group to compare them with the others."
    elif differing:
        text += f"At their first visit they differed from the others in {listing(differing)}."
    else:
        text += "At their first visit they did not clearly differ from the others."
    assumed = (
        "The models keep every visit that these subjects made, and assume that they would have gone on like "
        "those who stayed and had the same predictors and earlier outcomes (missing at random). A difference in "
        "those is allowed for. Leaving because of what the next outcome would have been is not, and the data "
        "cannot show whether that happened."
    )
    blocks: list[Block] = [Paragraph(text), Paragraph(assumed)]
    if (differing and share >= HEAVY_DROPOUT) or (found.last_time is not None and share >= SEVERE_DROPOUT):
        blocks[0] = Concern(
            f"{text} Findings about later times assume that they would have gone on like similar subjects "
            "who stayed."
        )
    if not found.baseline.empty:
        blocks.append(_baseline_table(found, sample))
    return Section("assumptions", DROPOUT, tuple(blocks))
