"""The sample and its variables."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.report.blocks import Figure, Items, Row, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, grouping_label, level_labels
from mixladder.wording.numbers import count, decimals_for, number, percent, value_text
from mixladder.wording.prose import capitalised

TITLE = "The data"
_LEVELS = {
    "rows": "All rows",
    "within": "Within subjects",
    "between": "Between subjects",
    "subject_mean": "A subject's mean",
}


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def _summary_row(own: pd.DataFrame, sample: Sample, units: str) -> Row:
    """`own` has a row for each group, everyone first."""
    first, *_ = groups = _rows(own)
    label = column_label(first.variable, sample)
    if first.statistic == "units":
        return Row((units, *(count(each.n) for each in groups)))
    if first.statistic in ("mean", "entry", "rows"):
        label = {"entry": f"{label} at entry", "rows": "Observations analysed"}.get(first.statistic, label)
        places = decimals_for(first.sd or first.mean)
        cells = (f"{number(each.mean, places)} ({number(each.sd, places)})" for each in groups)
        return Row((f"{label}, mean (SD)", *cells))
    level = {"others": "all others", "missing": "missing"}.get(first.statistic, first.level)
    cells = (f"{count(size)} ({percent(share, 1)})" for size, share in own[["count", "share"]].to_numpy())
    return Row((f"{label}: {level}, n (%)", *cells))


def _summary(name: str, caption: str, units: str, results: Results, notes: Iterable[str] = ()) -> Table:
    table, sample = results.table(name), results.sample
    if table.empty:
        return Table(name, caption, (), ())
    by, groups = column_label(table["by"].iloc[0], sample), table["group"].unique()
    rows = table.groupby(["variable", "level", "statistic"], sort=False)
    return Table(
        name,
        caption + f", by {by}" * bool(by),
        ("Characteristic", "All", *(f"{by}: {group}" for group in level_labels(filter(None, groups), by))),
        tuple(_summary_row(own, sample, units) for _, own in rows),
        ("SD is the standard deviation.", *notes),
    )


def baseline_table(results: Results, subjects: str | None = None) -> Table:
    """`subjects` is the study's word for them."""
    subjects = subjects or "subjects"
    sample, table = results.sample, results.table("baseline")
    if not (sample.subject and sample.over_time) or table.empty:
        caption = f"Characteristics of the {'complete ' * results.has('imputation')}observations"
        return _summary("baseline", caption, "Observations", results)
    note = f"All {subjects} count, with or without an outcome. What changes over time is "
    if table["time"].notna().any():
        note += "given at the first visit."
    else:
        note += "left out, since no visit that most subjects share is known to be a baseline."
    return _summary(
        "baseline", f"Baseline characteristics of the {subjects}", capitalised(subjects), results, [note]
    )


def _span(column: Any) -> str:
    if column.type == "number":
        return f"{value_text(column.minimum)} to {value_text(column.maximum)}"
    return count(column.distinct, "value") if column.type == "identifier" else column.labels


def _codebook(table: pd.DataFrame, sample: Sample) -> Table:
    table = table.fillna({"labels": ""})
    labels = ((name, column_label(name, sample)) for name in table["variable"])
    columns = {
        "Variable": (": ".join(dict.fromkeys(pair)) for pair in labels),
        "Type": table["type"],
        "Level": (level if level == "row" else grouping_label(level, sample) for level in table["level"]),
        "Range": map(_span, _rows(table)),
        "Missing": (percent(share) if share else "none" for share in table["missing"]),
    }
    note = (
        "The level is the largest unit within which a variable does not change. The share missing is of the "
        "rows that were kept, before incomplete ones were removed."
    )
    return Table.of("codebook", "How each variable was read", columns, notes=[note])


def _reliability(table: pd.DataFrame, sample: Sample) -> Table:
    rows = _rows(table)
    columns = {
        "Level": (_LEVELS[row.level] for row in rows),
        "Alpha": (number(row.reliability, 2) for row in rows),
        "Weakest item": (column_label(row.weakest_item, sample) for row in rows),
        "Its correlation with the rest": (number(row.item_rest_correlation, 2) for row in rows),
    }
    under = (f"{column_label(row.scale, sample)}: {count(row.items, 'item')}" for row in rows)
    note = "From the rows with every item. An item with a negative correlation may need to be reversed."
    return Table.of("reliability", "The reliability of the scale scores", columns, under=under, notes=[note])


def _sizes(level: Any, sample: Sample) -> str:
    rows = count(level.most, "row")
    if level.fewest < level.most:
        rows = f"{count(level.fewest)} to {rows} (median {value_text(level.median)})"
    return f"Each {grouping_label(level.grouping, sample)} has {rows}."


def sections(study: Study, results: Results) -> Iterable[Section]:
    sample, levels = results.sample, results.table("levels")
    yield Section("Notes on the data", [Items([note.text for note in sample.notes if note.kind == "note"])])
    if levels.empty:
        return
    sizes = " ".join(_sizes(level, sample) for level in _rows(levels.drop_duplicates("grouping"))[1:])
    caption = (
        f"The levels of the design and their variables. An arrow points to what a level contains. {sizes}"
    )
    yield Section("The levels of the design", [Figure("design_levels", caption, f"A diagram. {sizes}")])
    yield Section(
        "The variables",
        [
            _codebook(results.table("codebook"), sample),
            _summary("variables", "What changes within subjects, over all visits", "Observations", results),
            _reliability(results.table("reliability"), sample),
            Figure(
                "normalised",
                "Each normalised variable before and after, over all rows, under a normal curve.",
                "Pairs of histograms.",
            ),
        ],
    )
