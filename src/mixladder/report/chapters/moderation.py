"""Each focal effect at several values of a moderator, and where along it the effect is clear."""

from collections.abc import Iterator

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.findings import finding_label, finding_rows, is_given
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import bracketed, interval_name, number, p_value, percent
from mixladder.wording.prose import capitalised

TITLE = "Moderators"
REFERENCES = {
    "Bauer and Curran, 2005": "Bauer, D. J. and Curran, P. J. (2005). Probing interactions in fixed and multilevel "
    "regression: inferential and graphical techniques. Multivariate Behavioral Research, 40(3), 373–400."
}
MOST_PANELS = 4
_WAYS = {"higher": "positive", "lower": "negative", "unclear": "not clearly different from zero"}


def _regions(results: Results) -> Iterator[Paragraph]:
    sample = results.sample
    for _, own in list(results.table("johnson_neyman").groupby("effect"))[:MOST_PANELS]:
        rows = finding_rows(own.assign(given=""))
        spans = listing(
            f"{_WAYS[row.conclusion]} from {number(row.start)} to {number(row.end)} "
            f"({percent(row.share)} of the sample)"
            for row in rows
        )
        label, effect = column_label(rows[0].moderator, sample), finding_label(rows[0], sample)
        yield Paragraph(f"Along {label}, the effect ({effect}) was {spans}.", see=("moderation",))


def findings(study: Study, results: Results) -> Iterator[Block]:
    if (table := results.table("simple_slopes")).empty:
        return
    sample, rows, ends = results.sample, finding_rows(table.assign(given="")), interval_name(study.level)
    yield from _regions(results)
    columns = {
        "Moderator": [
            f"{column_label(row.moderator, sample)}: {row.moderator_level.replace(' - SD', ' − SD')}"
            + f" ({number(row.moderator_at)})" * is_given(row.moderator_at)
            for row in rows
        ],
        f"Estimate ({ends})": [bracketed(row.estimate, row.lower, row.upper) for row in rows],
    }
    if name := rows[0].ratio_name:
        ratios = [bracketed(row.ratio, row.ratio_lower, row.ratio_upper, ratio=True) for row in rows]
        columns[f"{capitalised(name)} ({ends})"] = ratios
    yield Table.of(
        "simple_slopes",
        "Simple slopes: each effect at several values of its moderator.",
        columns | {"p": [p_value(row.p) for row in rows]},
        under=[finding_label(row, sample) for row in rows],
        notes=["That an effect is clear at one value and not at another is no evidence that the two differ."],
    )
    yield Figure(
        "moderation",
        f"Each effect along its moderator, with its {ends}. Any dashed line is where the interval reaches zero.",
        "Estimates with their intervals, against the moderator.",
    )


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    if len(results.table("simple_slopes")):
        names = listing(column_label(name, results.sample) for name in study.design.moderators)
        text = f"We let the focal effects depend on {names}, and probed that by simple slopes"
        regions = " and Johnson–Neyman regions" * bool(len(results.table("johnson_neyman")))
        yield Paragraph(
            f"{text}{regions}, with no adjustment for multiplicity (Bauer and Curran, 2005).", "Moderation."
        )
