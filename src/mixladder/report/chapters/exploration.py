"""The data over time, before any model, and who was lost."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.exploration.outcome import outcome_labels
from mixladder.exploration.subjects import KEY
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import bracketed, count, number, percent, value_text

TITLE = "The data over time"
MOST_ROWS, MOST_PATTERNS = 16, 8
_KINDS = {
    "complete": "Seen at every visit",
    "dropout": "Seen until they left",
    "late": "First seen later",
    "intermittent": "Missed a visit and returned",
    "never": "Never seen",
}


def _single_subjects(summary: pd.DataFrame, sample: Sample) -> Iterator[Block]:
    found, outcome = dict(summary.to_numpy()), outcome_labels(sample)[0]
    time = column_label(str(sample.time or sample.visit), sample)
    line = "its visits joined" if "lowest" in found else "its own least-squares line"
    caption = f"A few subjects drawn at random, each with {line}. {KEY}"
    yield Figure("growth_plots", caption, f"A small panel for each subject, with {outcome} against {time}.")
    if "lowest" in found:
        lowest, highest = (
            ("no", "yes") if sample.event else map(value_text, (found["lowest"], found["highest"]))
        )
        yield Paragraph(
            f"The outcome is at its lowest ({lowest}) at {percent(found['rows_lowest'])} of visits, and at every "
            f"visit for {percent(found['always_lowest'])} of subjects. It is always at its highest ({highest}) "
            f"for {percent(found['always_highest'])}."
        )
    elif found:
        yield Paragraph(
            f"The lines of the {count(found['lines'])} subjects seen more than once have a standard deviation of "
            f"{number(found['intercept_sd'])} in their intercepts, at {time} {value_text(found['origin'])}, and of "
            f"{number(found['slope_sd'])} in their slopes. Both include each line's own error."
        )
    caption = "Subjects' own intercepts and slopes. Black marks are means with 95% intervals, or least-squares lines."
    yield Figure(
        "own_lines", caption, "Scatter plots with a dot for each subject: intercepts above, slopes below."
    )


def _by_arm(table: pd.DataFrame, counts: str) -> dict[str, list[str]]:
    return {
        str(group) or "All": [
            f"{count(n)} ({percent(share)})" for n, share in own[[counts, "share"]].to_numpy()
        ]
        for group, own in table.groupby("group", sort=False)
    }


def _losses(results: Results) -> Iterator[Block]:
    sample, (seen, patterns, leavers) = (
        results.sample,
        map(results.table, ("attendance", "attendance_patterns", "leavers")),
    )
    visits, clock = seen[seen["group"] == ""], column_label(str(sample.visit or sample.time), sample)
    if (seen["share"] == 1).all():
        yield Paragraph(f"All {count(visits['enrolled'].iloc[0], 'subject')} were seen at every visit.")
        return
    if (visits["time"] < visits["until"]).any():
        yield Paragraph(
            "The subjects share no schedule, so times are pooled into periods. A gap need not be a missed visit."
        )
    yield Figure(
        "attendance", "The share of the enrolled subjects who have an outcome.", f"Lines along {clock}."
    )
    if len(visits) <= MOST_ROWS:
        yield Table.of(
            "attendance",
            "Subjects with an outcome at each visit",
            {f"{clock} ": visits["visit"]} | _by_arm(seen, "seen"),
        )
    everyone = patterns[patterns["group"] == ""].reset_index()
    is_kind = everyone["pattern"] == ""
    shown = everyone["subjects"].gt(0) & (
        is_kind | (everyone.index < is_kind.sum() + MOST_PATTERNS * (len(visits) <= MOST_ROWS))
    )
    names = (
        everyone["pattern"]
        .str.translate({ord("1"): "● ", ord("0"): "– "})
        .mask(is_kind, everyone["kind"].map(_KINDS))
    )
    columns = {"Pattern": names[shown]} | _by_arm(
        patterns[list(shown) * patterns["group"].nunique()], "subjects"
    )
    under = ("" if kind else "Commonest patterns (a dot is a visit)" for kind in is_kind[shown])
    yield Table.of("attendance_patterns", "Patterns of gaps", columns, under=under)
    if leavers["group"].any() and len(leavers) > MOST_ROWS:
        leavers = leavers[leavers["group"] == ""]
    if 0 < len(leavers) <= MOST_ROWS:
        columns = {
            f"{clock} ": leavers["visit"],
            "Last seen then": map(count, leavers["left"]),
            "Their mean": map(number, leavers["mean_left"]),
            "Seen again": map(count, leavers["stayed"]),
            "Their mean ": map(number, leavers["mean_stayed"]),
            "Difference (95% CI)": map(
                bracketed, leavers["difference"], leavers["lower"], leavers["upper"], strict=True
            ),
        }
        caption = (
            f"{column_label(leavers['variable'].iloc[0], sample)} of those who left, beside those who stayed"
        )
        note = "The models allow for leaving that depends on earlier outcomes, but not on unobserved ones."
        under = (group or "All" * bool(leavers["group"].any()) for group in leavers["group"])
        yield Table.of("leavers", caption, columns, under=under, notes=[note])
    elif len(leavers):
        yield Paragraph("tables/leavers.csv sets the outcomes of those who left beside those who stayed.")


def sections(study: Study, results: Results) -> Iterable[Section]:
    sample = results.sample
    if not results.table("trajectories").empty:
        mean = outcome_labels(sample)[1]
        caption = f"{mean} among those seen, with 95% intervals that treat subjects as independent."
        if sample.time in sample.relative_within:
            caption += " The outcome is relative standing at each time, so the lines do not show growth."
        yield Section("Observed means", [Figure("mean_trajectories", caption, f"{mean} over time.")])
        yield Section("Single subjects", list(_single_subjects(results.table("subject_summary"), sample)))
    if not results.table("attendance").empty:
        yield Section("Who was seen when", list(_losses(results)))
