"""The sample: how it was reached, what it holds, and what normalising did to it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.data.groups import groups_of
from mixladder.data.sample import Note, Sample
from mixladder.data.transforms import Normalise, Transform
from mixladder.errors import listing
from mixladder.exploration.bands import bar_edges
from mixladder.exploration.subjects import Subjects
from mixladder.report.blocks import Block, Concern, Figure, Paragraph, Row, Section, Table
from mixladder.report.canvas import BLUE, INK, new_figure, save_figure
from mixladder.report.components import capitalised
from mixladder.report.labels import column_label, grouping_label
from mixladder.report.numbers import count, decimals_for, exact, number, percent, value_text
from mixladder.syntax.labels import is_number

MOST_LEVELS = 12


def _note(note: Note) -> Block:
    return Concern(note.text, note.remedy) if note.kind == "concern" else Paragraph(note.text)


def _left(remaining: float, removed: float) -> str:
    return count(remaining) + (f" ({number(-removed, 0)})" if removed else "")


def _flow(flow: pd.DataFrame) -> Table:
    units = [unit for unit in ("rows", "subjects") if flow[unit].notna().all()]
    rows = [
        Row(
            (
                capitalised(step["reason"]),
                *(_left(step[unit], step[f"{unit}_removed"]) for unit in units),
            )
        )
        for _, step in flow.iterrows()
    ]
    caption = "What is left after each step" + ", with the loss in brackets" * bool(
        flow["rows_removed"].any()
    )
    return Table(
        "sample_flow", caption, ("Step", *(f"{unit.capitalize()} left" for unit in units)), tuple(rows)
    )


def _group_sizes(data: pd.DataFrame, sample: Sample) -> Iterator[Paragraph]:
    sentences = []
    for grouping in sample.groupings:
        sizes = groups_of(data, grouping.columns).sizes
        rows = count(sizes.max(), "row")
        if sizes.min() < sizes.max():
            rows = f"{count(sizes.min())} to {rows} (median {value_text(np.median(sizes))})"
        sentences.append(f"Each {grouping_label(grouping.name, sample)} has {rows}.")
    if sentences:
        yield Paragraph(" ".join(sentences))


def sample_section(flow: pd.DataFrame, data: pd.DataFrame, sample: Sample) -> Section:
    return Section(
        "data", "The sample", (_flow(flow), *_group_sizes(data, sample), *map(_note, sample.notes))
    )


def _variable_rows(label: str, values: pd.Series) -> Iterator[Row]:
    if is_number(values) and values.nunique() > 2:
        places = decimals_for(values.std())
        mean, sd = (number(each, places) for each in values.agg(["mean", "std"]))
        median = exact(values.median()) if (values % 1 == 0).all() else number(values.median(), places)
        yield Row((label, count(len(values)), f"{mean} ({sd})", median))
        return
    sizes = values.value_counts(sort=False).sort_index()
    shown = sizes[sizes > 0].nlargest(MOST_LEVELS).sort_index()
    levels = [(value_text(level), size) for level, size in shown.items()]
    if others := len(values) - shown.sum():
        levels.append(("all others", others))
    for level, size in levels:
        yield Row((f"{label} = {level}", f"{count(size)} ({percent(size / len(values))})", "", ""))


def design_columns(sample: Sample, transforms: dict[str, Transform]) -> list[str]:
    """The outcome, time and predictors, each after the column that it was normalised from."""
    names = []
    predictors = sample.focal + sample.controls + sample.context
    if not predictors:  # then only the user's own models say which columns matter
        predictors = tuple(name for name, column in sample.columns.items() if not column.source)
    for name in filter(None, (sample.outcome, sample.trials, sample.time, *predictors)):
        transform = transforms.get(name)
        names += [transform.source, name] if isinstance(transform, Normalise) else [name]
    return [name for name in dict.fromkeys(names) if name in sample.columns] if sample.outcome else []


def variables_section(subjects: Subjects, names: list[str], sample: Sample) -> Section:
    """What changes between visits. The table of characteristics describes everything else."""
    rows = [
        row
        for name in (names if sample.subject and sample.time else ())
        if not subjects.described_by(name)
        and (sample.columns[name].levels or is_number(subjects.observations(name)))
        for row in _variable_rows(column_label(name, sample), subjects.observations(name))
    ]
    header = ("Variable", "Rows", "Mean (SD)", "Median")
    table = Table(
        "variables", "The variables that change within subjects, over all visits", header, tuple(rows)
    )
    return Section("data", "Over all visits", (table,) if rows else ())


def _draw_distribution(axes: Axes, values: np.ndarray) -> None:
    """A histogram under the normal curve that has its mean and standard deviation."""
    edges, sd = bar_edges(values), values.std()
    axes.stairs(*np.histogram(values, edges, density=True), fill=True, color=BLUE, alpha=0.6)
    if sd > 0:
        x = np.linspace(edges[0], edges[-1], 80)
        axes.plot(x, np.exp(-(((x - values.mean()) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)), color=INK)


def _before_and_after(
    pair: pd.DataFrame, within: tuple[str, ...], sample: Sample, folder: Path, name: str
) -> Figure:
    before, after = (column_label(column, sample) for column in pair)
    figure, grid = new_figure(1, 2, height=1.5)
    for axes, column, title in zip(grid[0], pair, ("Before", "After"), strict=True):
        _draw_distribution(axes, pair[column].to_numpy(dtype=float))
        axes.set(title=title, xlabel=column_label(column, sample), ylabel="Density")
    groups = f" within each {listing(column_label(each, sample) for each in within)}" * bool(within)
    caption = (
        f"Ordered-quantile normalisation of {before}{groups}, over all rows. Skewness goes from "
        f"{' to '.join(number(skew, 2) for skew in pair.skew())}. The curves are normal distributions."
    )
    return save_figure(figure, folder, name, caption, f"Histograms of {before} and of {after}, side by side.")


def normalised_section(
    data: pd.DataFrame, transforms: dict[str, Transform], sample: Sample, folder: Path
) -> Section:
    pairs = [
        (data[[transform.source, name]].dropna(), transform.within)
        for name, transform in transforms.items()
        if isinstance(transform, Normalise) and name in data and transform.source in data
    ]
    figures = [
        _before_and_after(pair, within, sample, folder, f"normalised_{position}")
        for position, (pair, within) in enumerate(pairs, 1)
        if len(pair)
    ]
    return Section("data", "Normalised variables", tuple(figures))
