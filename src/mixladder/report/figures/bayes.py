"""The figures of the posterior that is described in full."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mixladder.report.figures.canvas import (
    BLUE,
    GREY,
    ORANGE,
    density_panels,
    figure_files,
    new_figure,
    new_panels,
    series_style,
    shorten,
)
from mixladder.report.figures.marks import label_levels
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.prose import capitalised

_LEGENDS = {
    "posterior_chains": (),
    "posterior_priors": ("Posterior", "Prior"),
    "posterior_variances": (),
    "predictive_checks": ("Drawn from the model", "Observed"),
    "posterior_lines": ("This group, with its 95% band", "The average group, with typical predictors"),
}
_MOST_TICKS, _MOST_RANKED = 6, 2


def _draw_marks(axes: Axes, marks: pd.DataFrame) -> None:
    for (mark, series), own in marks.groupby(["mark", "series"], sort=False):
        x, y, lower, upper = own[["x", "y", "lower", "upper"]].to_numpy().T
        match mark:
            case "line":
                axes.plot(x, y, linewidth=1.2, **series_style(series))
            case "faint":
                axes.plot(x, y, color=BLUE, alpha=0.3, linewidth=0.7)
            case "area":
                axes.fill_between(x, y, step="mid", color=BLUE, alpha=0.7, linewidth=0)
            case "band":
                axes.fill_between(x, lower, upper, color=BLUE, alpha=0.2, linewidth=0)
            case "range":
                axes.vlines(x, lower, upper, color=BLUE, alpha=0.6, linewidth=2 if len(x) > 20 else 5)
            case _:
                axes.plot(x, y, "o", color=ORANGE if mark == "observed" else GREY, markersize=2.5)
    ticks = marks[marks["tick"] != ""].drop_duplicates("x")
    if len(ticks) > _MOST_TICKS:
        axes.set_xticks(ticks["x"].iloc[[0, -1]], [shorten(tick, 14) for tick in ticks["tick"].iloc[[0, -1]]])
    elif len(ticks):
        label_levels(axes, ticks["tick"].tolist())


def _panels(name: str, marks: pd.DataFrame) -> Figure | None:
    if marks.empty or not (own := dict(list(marks[marks["figure"] == name].groupby("title", sort=False)))):
        return None
    if name == "predictive_checks":
        figure, panels = new_panels(len(own), 3, height=1.4, legend=_LEGENDS[name])
    elif name == "posterior_lines":
        columns = min(len(own), 5 if len(own) == 5 else 4)
        figure, panels = new_panels(
            len(own), columns, height=1.15, sharex=True, sharey=True, legend=_LEGENDS[name]
        )
    else:
        figure, panels = density_panels(list(own), height=0.7, legend=_LEGENDS[name])
    for at, (axes, (title, rows)) in enumerate(zip(panels, own.items(), strict=True)):
        _draw_marks(axes, rows)
        axes.set(title=title, xlabel=rows["x_label"].iloc[0], ylabel=rows["y_label"].iloc[0])
        if name == "posterior_lines":
            axes.tick_params(labelbottom=(bottom := at >= len(panels) - columns))
            axes.set(xlabel=axes.get_xlabel() * bottom, ylabel=axes.get_ylabel() * (at % columns == 0))
        elif name == "posterior_chains":
            axes.set(
                ylim=(0, max(2, axes.get_ylim()[1])), xticks=[0.05, 0.95], xticklabels=["lowest", "highest"]
            )
    return figure


def _ranking(levels: pd.DataFrame, pairs: pd.DataFrame) -> Figure | None:
    """A row for each grouping: effects, ranks, and the chance that each level is above each other."""
    if levels.empty:
        return None
    groups = [own for _, own in levels.groupby("label", sort=False)][:_MOST_RANKED]
    height = float(np.clip(0.13 * max(map(len, groups)), 1.4, 6.0 if len(groups) == 1 else 3.6))
    left = 0.55 + 0.06 * min(16, levels["shown"].str.len().max())
    (figure, grid), chances = new_figure(len(groups), 3, height=height, left=left), pairs["chance"].to_numpy()
    grid[0, 0].get_gridspec().update(wspace=0.12)  # only the first column has names
    for axes in grid.flat:
        axes.set_subplotspec(axes.get_subplotspec())
    for (effects, ranks, matrix), own in zip(grid, groups, strict=True):
        size, places = len(own), np.arange(len(own))
        for axes, centre, prefix in ((effects, "mean", ""), (ranks, "rank", "rank_")):
            axes.hlines(places, own[f"{prefix}lower"], own[f"{prefix}upper"], color=BLUE, linewidth=1.2)
            axes.plot(own[centre].to_numpy(), places, "o", color=BLUE, markersize=2.5)
            axes.set(ylim=(size - 0.5, -0.5), yticks=[])
        effects.axvline(0, color=GREY, linewidth=0.8)
        named = slice(None, None, int(np.ceil(0.11 * size / height)))  # as many as can be read
        effects.set_yticks(
            places[named], [shorten(name, 16) for name in own["shown"].iloc[named]], fontsize=7.5
        )
        effects.set(title=capitalised(own["label"].iloc[0]), xlabel="Difference from the average")
        ranks.set(title="Rank", xlabel="1 is highest")
        ranks.xaxis.get_major_locator().set_params(integer=True)
        above, chances = chances[: size**2].reshape(size, size), chances[size**2 :]
        shades = np.where(np.eye(size), np.nan, above)
        matrix.imshow(shades, cmap="RdBu", vmin=0, vmax=1, aspect="auto", interpolation="none")
        matrix.set(title="All pairs", xlabel="Blue: the row is surely higher", xticks=[], yticks=[])
    return figure


def draw(settings: NoSettings, results: Results) -> Outputs:
    marks = pd.concat([results.table("posterior_marks"), results.table("predictive_marks")])
    files = figure_files(
        "posterior_ranking", _ranking(results.table("ranked_levels"), results.table("level_pairs"))
    )
    for name in _LEGENDS:
        files |= figure_files(name, _panels(name, marks))
    return files
