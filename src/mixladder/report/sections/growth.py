"""The data over time, before any model: single subjects, group means, and who was seen when."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.data.sample import Sample
from mixladder.exploration import growth
from mixladder.exploration.bands import Bands, bands_of, waves_of
from mixladder.exploration.subjects import first_rows, is_subject_level
from mixladder.report import blocks
from mixladder.report.canvas import BLUE, INK, MARKERS, ORANGE, PALETTE, new_figure, save_figure, series_style
from mixladder.report.labels import column_label
from mixladder.report.marks import draw_intervals, label_levels, mark_times
from mixladder.report.numbers import count, exact, number, percent
from mixladder.syntax.labels import is_number

MOST_SUBJECTS, SUBJECTS_ACROSS = 12, 4
MOST_POINTS = 2000
MOST_PATTERNS = 8
MOST_PREDICTORS, PREDICTORS_ACROSS = 9, 3
_FEW_VALUES = 4


def _band_labels(bands: Bands) -> list[str]:
    show = (lambda value: number(value, digits=4).replace(",", "")) if bands.pooled else exact
    ends = zip(bands.lowest, bands.highest, strict=True)
    return [show(low) if low == high else f"{show(low)} to {show(high)}" for low, high in ends]


def _groups(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and their labels: a number in thirds, and the rarest of many levels together."""
    if is_number(column):
        bands = bands_of(column.to_numpy(), _FEW_VALUES, 3)
        return bands.codes, _band_labels(bands)
    column = column.cat.remove_unused_categories()
    if len(column.cat.categories) > len(PALETTE):
        column = column.cat.set_categories(
            column.value_counts().index[: len(PALETTE) - 1].sort_values().tolist()
        )
    codes, labels = column.cat.codes.to_numpy(), column.cat.categories.tolist()
    return np.where(codes < 0, len(labels), codes), labels + ["all others"] * bool((codes < 0).any())


@dataclass
class Growth:
    """`data` holds the rows that have a subject, a time and an outcome."""

    data: pd.DataFrame
    sample: Sample
    subject: np.ndarray
    time: pd.Series
    outcome: pd.Series
    seed: int
    folder: Path

    @cached_property
    def _labels(self) -> tuple[str, str]:
        return column_label(str(self.time.name), self.sample), column_label(
            str(self.outcome.name), self.sample
        )

    @cached_property
    def _waves(self) -> Bands:
        return waves_of(self.time.to_numpy())

    @cached_property
    def _origin(self) -> float:
        return (
            self.sample.columns[self.sample.model_time].shift if self.sample.model_time else self.time.min()
        )

    @cached_property
    def _lines(self) -> pd.DataFrame:
        return growth.individual_lines(
            self.subject, self.time.to_numpy(), self.outcome.to_numpy(), self._origin
        )

    def _mark_times(self, axes: Axes) -> None:
        if not self._waves.pooled:
            mark_times(axes, self._waves.lowest)

    def individuals(self) -> blocks.Section:
        time, outcome = self._labels
        chosen = growth.choose(len(self._lines), MOST_SUBJECTS, self.seed)
        across = min(SUBJECTS_ACROSS, len(chosen))
        chosen = chosen[: len(chosen) // across * across]
        figure, grid = new_figure(len(chosen) // across, across, height=0.95, sharex=True, sharey=True)
        for axes, subject in zip(grid.flat, chosen, strict=True):
            own = np.flatnonzero(self.subject == subject)
            x, (intercept, slope) = self.time.to_numpy()[own], self._lines.iloc[subject]
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, intercept + slope * (ends - self._origin), color=ORANGE, linewidth=1.2)
            axes.plot(x, self.outcome.to_numpy()[own], "o", color=BLUE, markersize=3)
            axes.set_title(f"Subject {subject + 1}", pad=3)
        self._mark_times(grid[0, 0])
        figure.supxlabel(time, y=0.04, fontsize="medium")
        figure.supylabel(outcome, fontsize="medium")
        caption = (
            f"Empirical growth plots of {len(chosen)} subjects drawn at random from {count(len(self._lines))}, "
            "each with its own least-squares line. The numbers are running numbers; their key is in the data folder."
        )
        description = f"A small panel for each subject, with {outcome} against {time}."
        plot = save_figure(figure, self.folder, "growth_plots", caption, description)
        return blocks.Section("explore", "How single subjects change", (plot,))

    def _mean_figure(self, position: int, predictor: str | None) -> blocks.Figure:
        time, outcome = self._labels
        group, legend, by = np.zeros(len(self.data), dtype=int), [], ""
        if predictor is not None:
            group, levels = _groups(self.data[predictor])
            label = column_label(predictor, self.sample)
            legend, by = [f"{label} = {level}" for level in levels], f" and {label}"
        means = growth.mean_trajectories(
            self.subject, self.time.to_numpy(), self.outcome.to_numpy(), self._waves, group
        )
        figure, grid = new_figure(height=2.1, titles=False, legend=legend)
        step = 0.008 * np.ptp(self.time.to_numpy())  # so that bars do not hide each other
        for index, (_, line) in enumerate(means.groupby(level=0)):
            x = line["time"].to_numpy() + step * (index - max(len(legend) - 1, 0) / 2)
            draw_intervals(grid[0, 0], x, line, "mean", marker=MARKERS[index], **series_style(index))
        self._mark_times(grid[0, 0])
        grid[0, 0].set(xlabel=time, ylabel=f"Mean {outcome}")
        caption = f"Mean {outcome} by {time}{by}, with 95% intervals that treat subjects as independent."
        if self._waves.pooled:
            caption += f" Times are pooled into {count(len(self._waves.lowest), 'period')}."
        if self.time.name in self.sample.relative_within:
            caption += " The outcome is relative standing at each time, so only the gaps between groups have meaning."
        low, high = (number(value) for value in means["mean"].agg(["min", "max"]))
        description = f"Lines of mean {outcome} over {time}, which lie between {low} and {high}."
        return save_figure(figure, self.folder, f"mean_trajectories_{position}", caption, description)

    def _complete(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if self.data[name].notna().all()]

    def means(self) -> blocks.Section:
        predictors: list[str | None] = [*self._complete(self.sample.focal)] or [None]
        plots = [self._mean_figure(position, name) for position, name in enumerate(predictors, 1)]
        return blocks.Section("explore", "Mean trajectories", tuple(plots))

    def _draw_against(self, axes: Axes, predictor: pd.Series, values: np.ndarray) -> None:
        shown = growth.choose(len(values), MOST_POINTS, self.seed)
        cloud = {
            "color": BLUE,
            "markersize": 3,
            "markeredgewidth": 0,
            "alpha": 0.5 if len(shown) < 300 else 0.2,
        }
        if is_number(predictor) and predictor.nunique() > _FEW_VALUES:
            x = predictor.to_numpy()
            axes.plot(x[shown], values[shown], "o", **cloud)
            trend, ends = np.polynomial.Polynomial.fit(x, values, 1), np.array([x.min(), x.max()])
            axes.plot(ends, trend(ends), color=INK)
        else:
            group, labels = _groups(predictor)
            jitter = np.random.default_rng(self.seed).uniform(-0.2, 0.2, len(shown))
            axes.plot(group[shown] + jitter, values[shown], "o", **cloud)
            means = growth.group_means(values, group)
            draw_intervals(axes, means.index, means, "mean", color=INK, marker="D")
            label_levels(axes, labels)

    def _lines_figure(self, predictors: list[str], position: int) -> blocks.Figure:
        time, outcome = self._labels
        lines = self._lines.dropna()
        subjects = self.data[predictors].iloc[first_rows(self.subject)[lines.index]]
        figure, grid = new_figure(2, len(predictors), height=1.5, titles=False)
        names = {"intercept": f"Level at {time} {exact(self._origin)}", "slope": f"Change per unit of {time}"}
        for row, (estimate, name) in zip(grid, names.items(), strict=True):
            row[0].set_ylabel(name)
            for axes, predictor in zip(row, predictors, strict=True):
                self._draw_against(axes, subjects[predictor], lines[estimate].to_numpy())
                axes.set_xlabel(column_label(predictor, self.sample))
        caption = (
            f"Each subject's least-squares intercept and slope of {outcome} against the subject-level predictors. "
            "Black marks are means with 95% intervals, or least-squares lines."
        )
        if len(lines) > MOST_POINTS:
            caption += f" They use all subjects; the dots are a random {count(MOST_POINTS)}."
        description = "Scatter plots with a dot for each subject: intercepts above, slopes below."
        return save_figure(figure, self.folder, f"individual_lines_{position}", caption, description)

    def lines(self) -> blocks.Section | None:
        lines = self._lines.dropna()
        if len(lines) < 3:
            return None
        (time, _), spread = self._labels, lines.std()
        text = (
            f"A line can be fitted to {count(len(lines), 'subject')} seen at two or more times. Their intercepts at "
            f"{time} {exact(self._origin)} have a standard deviation of {number(spread['intercept'])}, and their slopes "
            f"one of {number(spread['slope'])}. Both include each line's own error, which the models separate out."
        )
        named = self._complete((*self.sample.focal, *self.sample.controls))
        predictors = [name for name in named if is_subject_level(name, self.sample)][:MOST_PREDICTORS]
        batches = batched(predictors, PREDICTORS_ACROSS)
        plots = [self._lines_figure(list(batch), position) for position, batch in enumerate(batches, 1)]
        return blocks.Section(
            "explore", "Subjects' own intercepts and slopes", (blocks.Paragraph(text), *plots)
        )

    def attendance(self) -> blocks.Section:
        patterns, subjects = growth.attendance(self.subject, self._waves)
        total, title = subjects.sum(), "Who was seen when"
        unit = "period" if self._waves.pooled else "wave"
        complete = subjects[patterns.all(axis=1)].sum()
        waves = count(patterns.shape[1], unit)
        if complete == total:
            text = f"All {count(total, 'subject')} were seen in each of the {waves}."
            return blocks.Section("explore", title, (blocks.Paragraph(text),))
        text = (
            f"Of {count(total, 'subject')}, {count(complete)} ({percent(complete / total)}) were seen in each of the "
            f"{waves}. The models use every visit of the others too, and assume that visits are missing at random."
        )
        rows = [
            blocks.Row((f"{count(each)} ({percent(each / total)})", *("seen" if at else "–" for at in seen)))
            for seen, each in zip(patterns[:MOST_PATTERNS], subjects, strict=False)
        ]
        if others := subjects[MOST_PATTERNS:].sum():
            rows.append(blocks.Row((f"{count(others)} in other patterns", *[""] * patterns.shape[1])))
        rows.append(blocks.Row(("Subjects seen", *map(count, subjects @ patterns))))
        header = ("Subjects", *(f"{self._labels[0]} {label}" for label in _band_labels(self._waves)))
        table = blocks.Table("attendance", "Patterns of attendance, commonest first", header, tuple(rows))
        return blocks.Section("explore", title, (blocks.Paragraph(text), table))
