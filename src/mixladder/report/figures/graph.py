"""Boxes and arrows, in columns from left to right."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path as Curve

from mixladder.report.figures.canvas import BLUE, GREY, LETTERS_PER_INCH, WIDTH, shorten

_WIDEST, _LINE, _PADDING, _GAP, _MARGIN = 1.9, 0.15, 0.16, 0.14, 0.06  # inches


@dataclass(frozen=True)
class Box:
    title: str
    detail: str = ""
    observed: bool = True  # else it is dashed and rounded
    key: str = ""  # tells apart boxes with the same words


type Link = tuple[Box, Box]


def _columns(boxes: Iterable[Box], links: list[Link]) -> tuple[list[list[Hashable]], list[list[Hashable]]]:
    """What stands in each column, and each link's stops. A link keeps a place in any column that it crosses."""
    targets = {box: [end for start, end in links if start == box] for box in boxes}
    depth: dict[Box, int] = {}
    for box in TopologicalSorter(targets).static_order():
        depth[box] = max((depth[end] + 1 for end in targets[box]), default=0)
    columns: list[list[Hashable]] = [[] for _ in range(max(depth.values()) + 1)]
    for box in targets:
        columns[depth[box]].append(box)
    routes: list[list[Hashable]] = []
    for start, end in links:
        stops = {at: (start, end, at) for at in range(depth[start] - 1, depth[end], -1)}
        for at, stop in stops.items():
            columns[at].append(stop)
        routes.append([start, *stops.values(), end])
    steps = [step for route in routes for step in pairwise(route)]
    for right, left in pairwise(columns):  # each goes level with its targets, so that few arrows cross
        rank = {each: fmean(right.index(b) for a, b in steps if a == each) for each in left}
        left.sort(key=rank.__getitem__)
    return columns[::-1], routes


def _text(box: Box, width: float) -> str:
    letters = max(6, int(width * LETTERS_PER_INCH))
    return "\n".join(filter(None, [shorten(box.title, letters, 3), shorten(box.detail, letters, 5)]))


def height_of(text: str) -> float:
    return _PADDING + _LINE * len(text.splitlines())


def blank_sheet(width: float, height: float) -> tuple[Figure, Axes]:
    """Its places are in inches from the top left corner."""
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def draw_box(axes: Axes, box: Box, text: str, left: float, top: float, width: float) -> None:
    shape = f"round,pad=0,rounding_size={0.02 if box.observed else 0.14}"
    colours = ("#EDF5FA", BLUE, "-") if box.observed else ("white", GREY, "--")
    style = dict(zip(("facecolor", "edgecolor", "linestyle"), colours, strict=True))
    axes.add_artist(FancyBboxPatch((left, top), width, height_of(text), shape)).set(**style)
    axes.text(left + width / 2, top + height_of(text) / 2, text, ha="center", va="center")


def draw_arrow(axes: Axes, *points: tuple[float, float], codes: Sequence[Any] | None = None) -> None:
    path = Curve(points, codes)
    axes.add_artist(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=9, color=GREY, linewidth=0.9))


def _draw_curve(axes: Axes, points: list[tuple[float, float]]) -> None:
    vertices = points[:1]
    for (x0, y0), (x1, y1) in pairwise(points):
        vertices += [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
    vertices.append((points[-1][0] + _GAP / 2, points[-1][1]))
    draw_arrow(axes, *vertices, codes=[Curve.MOVETO, *[Curve.CURVE4] * (len(vertices) - 2), Curve.LINETO])


def draw_graph(links: Sequence[Link], boxes: Iterable[Box] = ()) -> Figure:
    """The links must not form a loop. `boxes` may add some that have no link."""
    boxes = dict.fromkeys([*boxes, *(box for link in links for box in link)])
    columns, routes = _columns(boxes, list(dict.fromkeys(links)))
    width = min(_WIDEST, (WIDTH - 2 * _MARGIN) / (1.4 * len(columns) - 0.4))
    pitch = min(1.5 * width, (WIDTH - 2 * _MARGIN - width) / max(1, len(columns) - 1))
    heights = {
        each: height_of(_text(each, width)) if isinstance(each, Box) else 0.0
        for column in columns
        for each in column
    }
    totals = [sum(heights[each] + _GAP for each in column) for column in columns]
    figure, axes = blank_sheet(WIDTH, max(totals))
    places = {}
    for position, (column, total) in enumerate(zip(columns, totals, strict=True)):
        x, top = _MARGIN + position * pitch, (max(totals) - total + _GAP) / 2
        for each in column:
            places[each] = x, top + heights[each] / 2
            if isinstance(each, Box):
                draw_box(axes, each, _text(each, width), x, top, width)
            top += heights[each] + _GAP
    for start, *stops, end in routes:
        points = [(places[start][0] + width, places[start][1])]
        points += [(places[stop][0] + shift, places[stop][1]) for stop in stops for shift in (0, width)]
        _draw_curve(axes, [*points, (places[end][0] - _GAP / 2, places[end][1])])
    return figure


def links_in_words(links: Sequence[Link], verb: str) -> str:
    """For a reader who cannot see the diagram."""
    return (
        f"A diagram: {'; '.join(f'{start.title} {verb} {end.title}' for start, end in dict.fromkeys(links))}."
    )
