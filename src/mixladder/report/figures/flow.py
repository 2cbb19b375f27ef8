"""The sample's flow as a CONSORT or STROBE diagram: what all arms share, and then a column for each arm."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mixladder.errors import listing
from mixladder.report.figures.canvas import COLUMN, LETTERS_PER_INCH, WIDTH, shorten
from mixladder.report.figures.graph import Box, blank_sheet, draw_arrow, draw_box, height_of
from mixladder.report.paper.sample import flow_steps, last_visit, units_in, when_seen, why_lost
from mixladder.report.steps import DrawSettings
from mixladder.report.withheld import withhold
from mixladder.results import Results
from mixladder.wording.labels import column_label, level_labels
from mixladder.wording.numbers import count

_GAP, _BETWEEN, _ARM = 0.24, 0.1, 1.8  # inches
_MOST_LINES = 6  # of one statement

type Statement = tuple[Box, Sequence[str]]


class _Statements:
    def __init__(self, settings: DrawSettings, results: Results) -> None:
        self.settings, self.sample, self.flow = settings, results.sample, results.table("level_flow")
        self.seen = {row.group: row for row in last_visit(results.table("attendance"))}

    def _units(self, step: pd.DataFrame, column: str) -> list[str]:
        return units_in(step, column, self.sample, self.settings.report.subjects)

    def counts(self, title: str, step: pd.DataFrame) -> Statement:
        return Box(title), self._units(step, "remaining")[::-1]

    def losses(self, steps: Sequence[pd.DataFrame]) -> Iterator[Statement]:
        lines = [
            f"{listing(units)}: {withhold(why_lost(step, self.sample), self.settings.private)}"
            for step in steps
            if (units := self._units(step, "removed"))
        ]
        if lines:
            yield Box("Excluded", observed=False), lines

    def column(self, arm: str, name: str, start: int) -> Iterator[Statement]:
        steps = flow_steps(self.flow, arm)
        if arm:
            label = f"{column_label(str(self.sample.arm), self.sample)}: {name}"
            yield self.counts(
                f"Allocated to {arm}" if self.settings.randomised and name == arm else label,
                steps[min(start, len(steps) - 1)],
            )
        yield from self.losses(steps[start + 1 :])
        box, lines = self.counts("Analysed", steps[-1])
        if (last := self.seen.get(arm)) and last.seen < last.enrolled:
            lines = [*lines, f"{count(last.seen)} seen {when_seen(last, self.sample)}"]
        yield box, lines


def _text(statement: Statement, width: float) -> str:
    box, lines = statement
    letters = int(width * LETTERS_PER_INCH) - 1
    return "\n".join(shorten(line, letters, _MOST_LINES) for line in (box.title, *lines))


def _height(stack: Sequence[Statement], width: float) -> float:
    return sum(height_of(_text(each, width)) + _GAP for each in stack)


def _draw_stack(axes: Axes, stack: Sequence[Statement], left: float, top: float, width: float) -> None:
    for position, statement in enumerate(stack):
        if position:
            draw_arrow(axes, (left + width / 2, top - _GAP), (left + width / 2, top))
        draw_box(axes, statement[0], text := _text(statement, width), left, top, width)
        top += height_of(text) + _GAP


def flow_diagram(settings: DrawSettings, results: Results) -> Figure:
    said = _Statements(settings, results)
    steps, arms = (
        flow_steps(said.flow),
        list(filter(None, dict.fromkeys(said.flow["arm"].fillna("")))) or [""],
    )
    # Those who do not meet `keep` were never in the study, so the arms start after it.
    start = max(
        at for at, step in enumerate(steps) if at == 0 or step["step"].iloc[0] in ("join", "keep")
    ) * any(arms)
    shared = [said.counts("In the data", steps[0]), *said.losses(steps[1 : start + 1])]
    names = level_labels(arms, column_label(said.sample.arm or "", said.sample))
    columns = [list(said.column(*each, start)) for each in zip(arms, names, strict=True)]
    width = min(WIDTH, max(COLUMN, _ARM * len(arms)))
    head, pitch = COLUMN - _BETWEEN, width / len(arms)
    fork = _BETWEEN / 2 + _height(shared, head)
    figure, axes = blank_sheet(
        width, fork + max(_height(each, pitch - _BETWEEN) for each in columns) - _GAP + _BETWEEN / 2
    )
    _draw_stack(axes, shared, (width - head) / 2, _BETWEEN / 2, head)
    for position, column in enumerate(columns):
        middle = (position + 0.5) * pitch
        draw_arrow(
            axes,
            (width / 2, fork - _GAP),
            (width / 2, fork - 0.7 * _GAP),
            (middle, fork - 0.7 * _GAP),
            (middle, fork),
        )
        _draw_stack(axes, column, position * pitch + _BETWEEN / 2, fork, pitch - _BETWEEN)
    return figure
