"""Each subject's own least-squares intercept and slope, against the predictors that describe subjects."""

from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mixladder.exploration.growth import choose, group_means
from mixladder.report.blocks import Figure, Paragraph, Section
from mixladder.report.figures.canvas import BLUE, INK, new_figure, save_figure
from mixladder.report.figures.groups import FEW_VALUES, labelled_groups
from mixladder.report.figures.marks import draw_intervals, label_levels
from mixladder.report.wording.numbers import count, number, value_text
from mixladder.syntax.labels import is_number

MOST_POINTS = 2000
MOST_PREDICTORS, PREDICTORS_ACROSS = 9, 3


def _draw_against(axes: Axes, predictor: pd.Series, values: np.ndarray, seed: int) -> None:
    shown = choose(len(values), MOST_POINTS, seed)
    cloud: dict[str, Any] = {"color": BLUE, "markeredgewidth": 0, "alpha": 0.5 if len(shown) < 300 else 0.2}
    if is_number(predictor) and predictor.nunique() > FEW_VALUES:
        x = predictor.to_numpy()
        axes.plot(x[shown], values[shown], "o", **cloud)
        trend, ends = np.polynomial.Polynomial.fit(x, values, 1), np.array([x.min(), x.max()])
        axes.plot(ends, trend(ends), color=INK)
    else:
        group, labels = labelled_groups(predictor)
        jitter = np.random.default_rng(seed).uniform(-0.2, 0.2, len(shown))
        axes.plot(group[shown] + jitter, values[shown], "o", **cloud)
        means = group_means(values, group)
        draw_intervals(axes, means.index, means, "mean", color=INK, marker="D")
        label_levels(axes, labels)
    axes.set_xlabel(str(predictor.name))


def _central_range(estimates: pd.Series) -> tuple[float, float] | None:
    """Limits for an axis that a few wild lines, fitted to visits close in time, would otherwise stretch."""
    low, high = estimates.quantile([0.01, 0.99])
    margin = (high - low) / 4
    return (low - margin, high + margin) if 0 < 2.5 * (high - low) < np.ptp(estimates) else None


def _figure(lines: pd.DataFrame, predictors: pd.DataFrame, seed: int, folder: Path, name: str) -> Figure:
    figure, grid = new_figure(2, predictors.shape[1], height=1.5, titles=False)
    limits = {label: _central_range(estimates) for label, estimates in lines.items()}
    for row, (label, estimates) in zip(grid, lines.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, (_, predictor) in zip(row, predictors.items(), strict=True):
            _draw_against(axes, predictor, estimates.to_numpy(), seed)
            if limits[label]:
                axes.set_ylim(limits[label])
    caption = (
        "Each subject's least-squares intercept and slope against the subject-level predictors. "
        "Black marks are means with 95% intervals, or least-squares lines."
    )
    if len(lines) > MOST_POINTS:
        caption += f" They use all subjects; the dots are a random {count(MOST_POINTS)}."
    if any(limits.values()):
        caption += " A few extreme dots lie beyond the axes."
    description = "Scatter plots with a dot for each subject: intercepts above, slopes below."
    return save_figure(figure, folder, name, caption, description)


def own_lines_section(
    lines: pd.DataFrame, predictors: pd.DataFrame, time: str, origin: float, seed: int, folder: Path
) -> Section:
    """Both tables have a row for each subject. `time` and the names of `predictors` are labels."""
    title, lines = "Subjects' own intercepts and slopes", lines.dropna()
    if len(lines) < 3:
        return Section("explore", title, ())
    text = (
        f"A line can be fitted to each of the {count(len(lines))} subjects seen at two or more times. Their "
        f"intercepts at {time} {value_text(origin)} have a standard deviation of "
        f"{number(lines['intercept'].std())}, and their slopes one of {number(lines['slope'].std())}. "
        "Both overstate how much subjects differ, since they include each line's own error."
    )
    lines = lines.set_axis([f"Intercept at {time} {value_text(origin)}", f"Slope per unit of {time}"], axis=1)
    batches = batched(range(min(predictors.shape[1], MOST_PREDICTORS)), PREDICTORS_ACROSS, strict=False)
    figures = [
        _figure(lines, predictors.iloc[lines.index, list(batch)], seed, folder, f"own_lines_{position}")
        for position, batch in enumerate(batches, 1)
    ]
    return Section("explore", title, (Paragraph(text), *figures))
