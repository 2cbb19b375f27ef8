"""The shape of change, an effect along its moderator, and effects on a population."""

import pandas as pd
from matplotlib.figure import Figure

from mixladder.data.sample import Sample
from mixladder.report.chapters.moderation import MOST_PANELS
from mixladder.report.chapters.population import comparison_label, measure_of
from mixladder.report.figures.canvas import (
    BLUE,
    GREY,
    ORANGE,
    figure_files,
    new_figure,
    new_panels,
    series_style,
    shorten,
)
from mixladder.report.figures.marks import draw_intervals, label_levels
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.labels import column_label, time_label

_MOST_ROWS = 12


def _on_scale(label: str, scale: str) -> str:
    return label if scale == "outcome" else f"{label} ({scale.replace('_', ' ')})"


def _shape(results: Results) -> Figure | None:
    if (points := results.table("shape")).empty:
        return None
    sample, curves = results.sample, list(points.groupby("event_at", dropna=False, sort=False))
    names = [
        "No event" if pd.isna(at) else f"Event at {time_label(float(str(at)), sample)}" for at, _ in curves
    ]
    figure, grid = new_figure(height=2.2, titles=False, legend=names if sample.turn else ())
    axes = grid[0, 0]
    for index, (_, curve) in enumerate(curves):
        style = series_style(index)
        axes.fill_between(
            curve["time"], curve["lower"], curve["upper"], color=style["color"], alpha=0.16, linewidth=0
        )
        axes.plot(curve["time"], curve["estimate"], **style)
    for knot in points["time"][points["is_knot"]].unique():
        axes.axvline(knot, color=GREY, linestyle=":", linewidth=0.8)
    outcome = _on_scale(
        column_label(str(sample.outcome), sample), results.table("findings")["scale"].iloc[-1]
    )
    axes.set(xlabel=column_label(str(sample.time), sample), ylabel=outcome)
    return figure


def _moderation(results: Results) -> Figure | None:
    if (slopes := results.table("simple_slopes")).empty:
        return None
    effects, curves = list(slopes.groupby("effect"))[:MOST_PANELS], results.table("moderation_curves")
    figure, panels = new_panels(len(effects), 2)
    for axes, (effect, own) in zip(panels, effects, strict=True):
        if len(curve := curves[curves["effect"] == effect]):
            axes.fill_between(
                curve["moderator_at"], curve["lower"], curve["upper"], color=BLUE, alpha=0.2, linewidth=0
            )
            axes.plot(curve["moderator_at"], curve["estimate"], color=BLUE)
            regions = results.table("johnson_neyman")
            for boundary in regions["start"][regions["effect"] == effect][1:]:
                axes.axvline(boundary, color=ORANGE, linestyle="--")
        else:
            draw_intervals(axes, range(len(own)), own, "estimate", color=BLUE, marker="o")
            label_levels(axes, own["moderator_level"].tolist())
        axes.axhline(0, color=GREY, linewidth=0.8)
        first = finding_rows(own.assign(given=""))[0]
        title, across = finding_label(first, results.sample), column_label(first.moderator, results.sample)
        axes.set(title=shorten(title, 48, 2), xlabel=across, ylabel=_on_scale("Effect", first.scale))
    return figure


def population_figure(effects: pd.DataFrame, sample: Sample) -> Figure | None:
    if (effects := effects[:_MOST_ROWS]).empty:
        return None
    figure, grid = new_figure(height=0.3 + 0.3 * len(effects), left=2.9, titles=False)
    axes, places = grid[0, 0], range(len(effects))
    axes.hlines(places, effects["lower"], effects["upper"], color=BLUE)
    axes.plot(effects["estimate"], places, "o", color=BLUE)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(places, [shorten(comparison_label(row, sample), 42, 2) for row in effects.itertuples()])
    axes.set(ylim=(len(effects) - 0.5, -0.5), xlabel=f"{measure_of(effects).capitalize()} difference")
    return figure


def draw(settings: NoSettings, results: Results) -> Outputs:
    return figure_files("shape_of_change", _shape(results)) | figure_files("moderation", _moderation(results))
