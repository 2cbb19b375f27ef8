"""The data over time, before any model, and who was lost."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.exploration.outcome import outcome_labels
from mixladder.exploration.subjects import KEY
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, time_label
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
            f"{number(found['intercept_sd'])} in their intercepts, at {time_label(found['origin'], sample)}, and of "
            f"{number(found['slope_sd'])} in their slopes. Both include each line's own error."
        )
    caption = "Subjects' own intercepts and slopes. Black marks are means with 95% intervals, or least-squares lines."
    yield Figure(
        "own_lines", caption, "Scatter plots with a dot for each subject: intercepts above, slopes below."
    )


def _arm(group: object, sample: Sample) -> str:
    return f"{column_label(str(sample.arm), sample)}: {group}" if group else "All"


def _by_arm(table: pd.DataFrame, counts: str, sample: Sample) -> dict[str, list[str]]:
    return {
        _arm(group, sample): [
            f"{count(n)} ({percent(share)})" for n, share in own[[counts, "share"]].to_numpy()
        ]
        for group, own in table.groupby("group", sort=False)
    }


def _patterns(table: pd.DataFrame, spelt_out: bool, sample: Sample) -> Table:
    place = table.groupby("group").cumcount()
    occurs = table.groupby(place)["subjects"].transform("any")
    table = table[occurs & (place < len(_KINDS) + MOST_PATTERNS * spelt_out)]
    rows = table.loc[table["group"] == "", ["pattern", "kind"]].to_numpy()
    names = (" ".join("–●"[int(seen)] for seen in pattern) or _KINDS[kind] for pattern, kind in rows)
    under = ("Commonest patterns (a dot is a visit)" * bool(pattern) for pattern, _ in rows)
    columns = {"Pattern": names, **_by_arm(table, "subjects", sample)}
    return Table.of("attendance_patterns", "Patterns of gaps", columns, under=under)


def _leavers(table: pd.DataFrame, sample: Sample) -> Block:
    if len(table) > MOST_ROWS:
        table = table[table["group"] == ""]
    if not 0 < len(table) <= MOST_ROWS:
        return Paragraph("tables/leavers.csv sets the outcomes of those who left beside those who stayed.")
    columns = {
        "Visit": table["visit"],
        "Last seen then": map(count, table["left"]),
        "Their mean": map(number, table["mean_left"]),
        "Seen again": map(count, table["stayed"]),
        "Mean of those": map(number, table["mean_stayed"]),
        "Difference (95% CI)": (
            bracketed(*row) for row in table[["difference", "lower", "upper"]].to_numpy()
        ),
    }
    caption = f"Those who left beside those who stayed: {column_label(table['variable'].iloc[0], sample)}"
    note = "The models allow for leaving that depends on earlier outcomes, but not on unobserved ones."
    under = [_arm(group, sample) for group in table["group"]] if table["group"].any() else None
    return Table.of("leavers", caption, columns, under=under, notes=[note])


def _losses(results: Results) -> Iterator[Block]:
    sample, seen = results.sample, results.table("attendance")
    visits, clock = seen[seen["group"] == ""], column_label(str(sample.visit or sample.time), sample)
    if (seen["share"] == 1).all():
        yield Paragraph(f"All {count(visits['enrolled'].iloc[0], 'subject')} were seen at every visit.")
        return
    if pooled := (visits["time"] < visits["until"]).any():
        yield Paragraph("Subjects share no schedule, so times are pooled. A gap need not be a missed visit.")
    yield Figure("attendance", "The share of the enrolled subjects with an outcome.", f"Lines along {clock}.")
    if few := len(visits) <= MOST_ROWS:
        columns = {"Visit": visits["visit"], **_by_arm(seen, "seen", sample)}
        yield Table.of("attendance", f"Subjects with an outcome, by {clock}", columns)
    if not pooled:  # or most subjects would seem to have missed a visit
        yield _patterns(results.table("attendance_patterns"), few, sample)
    if len(leavers := results.table("leavers")):
        yield _leavers(leavers, sample)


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
