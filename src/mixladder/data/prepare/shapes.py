"""Where a trajectory may bend: at knots that all share, and at each subject's own event."""

import numpy as np
import pandas as pd

from mixladder.data.prepare.generated import Generator
from mixladder.data.sample import Turn
from mixladder.data.wording import as_typed, counted
from mixladder.errors import MixladderError, listing
from mixladder.study.spec import Design
from mixladder.syntax.labels import is_number, label_of
from mixladder.syntax.tree import quote

KNOTTED = ("spline", "piecewise")
_FEWEST_FOR_TWO_KNOTS = 5  # times


def _placed(time: np.ndarray, times: np.ndarray, shape: str) -> tuple[float, ...]:
    """At the median or the tertiles of the rows between the first time and the last, made round if they are many."""
    shares = [1 / 3, 2 / 3] if shape == "spline" and len(times) >= _FEWEST_FOR_TWO_KNOTS else [1 / 2]
    knots = np.quantile(time[(time > times[0]) & (time < times[-1])], shares, method="inverted_cdf")
    rounded = knots.round(1 - int(np.floor(np.log10(np.ptp(times)))))
    can_round = len(times) > 20 and times[0] < rounded[0] and rounded[-1] < times[-1]
    return tuple(np.unique(rounded if can_round else knots).tolist())


def knots_of(table: pd.DataFrame, design: Design) -> tuple[float, ...]:
    if design.time_as not in KNOTTED:
        return ()
    times = np.unique(time := table[design.time].to_numpy(float))
    if len(times) < 3:
        raise MixladderError(
            f'design.time_as is {design.time_as}, but "{design.time}" has {counted(len(times), "value")}, '
            "and a bend needs three. Use linear."
        )
    knots = tuple(sorted(design.knots)) or _placed(time, times, design.time_as)
    if outside := [label_of(knot) for knot in knots if not times[0] < knot < times[-1]]:
        raise MixladderError(
            f'design.knots has {listing(outside)}, but "{design.time}" runs from {label_of(times[0])} to '
            f"{label_of(times[-1])} in the sample. A knot lies between those, in the data's own units."
        )
    hinges = np.maximum(times[:, None] - [times[0], *knots], 0)
    if np.linalg.matrix_rank(hinges) <= len(knots):
        raise MixladderError(
            f'design.knots has {listing(map(label_of, knots))}, and too few values of "{design.time}" lie between '
            "them to give each piece a slope. Use fewer knots."
        )
    return knots


def _check_event(made: Generator, name: str, time: str) -> None:
    column, subjects = made.table[name], made.levels[0].groups
    if not is_number(column) or not subjects.hold_constant(column.to_numpy(float)):
        recipe = as_typed(f"min(ifelse({quote(name)} == 1, {quote(time)}, NA))")
        raise MixladderError(
            f'design.event names "{name}", which must hold one number for each subject: the "{time}" of its event, '
            "or nothing if it had none. If the column turns to 1 at the event, name this variable instead:\n"
            f"  event_time: {{expression: {recipe}, within: <the subject>}}"
        )
    if not subjects.hold_constant(column.isna().to_numpy(float)):
        raise MixladderError(
            f'design.event names "{name}", which some subjects have in only some rows. List it under data.fill.'
        )
    if subjects.hold_constant((made.table[time] >= column).to_numpy(float)):
        raise MixladderError(
            f'No subject is seen both before and after its "{name}". design.event is a time, in the units of "{time}".'
        )
    if column.nunique(dropna=False) == 1:
        raise MixladderError(
            f'"{name}" is the same for every subject, so it is a knot. Write\n'
            f"  design: {{time_as: piecewise, knots: [{label_of(column.iloc[0])}]}}"
        )


def turn_of(made: Generator, design: Design) -> Turn | None:
    """Singer and Willett's (2003, chapter 6) columns for a jump and a new slope, which are 0 until the event."""
    if not (design.event and design.time):
        return None
    _check_event(made, design.event, design.time)
    event, time, label = quote(design.event), quote(design.time), made.columns[design.event].label
    jump = slope = None
    if design.event_as != "slope":
        text = f"ifelse(is.na({event}), 0, ifelse({time} >= {event}, 1, 0))"
        jump = made.computed(f"after_{design.event}", f"after {label}", text)
    if design.event_as != "jump":
        text = f"ifelse(is.na({event}), 0, pmax({time} - {event}, 0))"
        slope = made.computed(f"since_{design.event}", f"time since {label}", text)
    return Turn(design.event, jump, slope)
