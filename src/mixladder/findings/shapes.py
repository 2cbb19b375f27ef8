"""The average trajectory with its knots, and with and without a subject's own event."""

from itertools import product

import numpy as np
import pandas as pd

from mixladder.findings.questions import knots_in, times_of, turn_in
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.predictions import Predictions

COLUMNS = ("event_at", "time", "is_knot", "estimate", "lower", "upper")
_POINTS = 50


def trajectory(averaging: Averaging, level: float) -> pd.DataFrame:
    """On the model's scale, where pieces are straight. The event is at the median of those within the figure."""
    prototypes, knots = averaging.prototypes, knots_in(averaging.prototypes)
    turn, span = turn_in(prototypes), times_of(prototypes)
    if not span or not (knots or turn):
        return pd.DataFrame(columns=COLUMNS)
    time, data = str(prototypes.time), prototypes.data
    first, last = (
        data[time].min(),
        float(span[1]) if max(knots, default=-np.inf) < float(span[1]) else data[time].max(),
    )
    times, events = np.union1d(np.linspace(first, last, _POINTS), knots), [np.nan]
    if turn and len(
        seen := (own := prototypes.observations(turn.event))[own.between(first, last, "neither")]
    ):
        events.append(at := float(seen.median()))
        times = np.union1d(times, [np.nextafter(at, -np.inf), at])
    if prototypes.time_is_label:
        times = np.array(prototypes.levels(time))
    cases = pd.DataFrame(product(events, times), columns=[turn.event if turn else "", time])
    made = {name: prototypes.transforms[name].apply(cases) for name in (turn.columns if turn else ())}
    means = Predictions(averaging, cases[[time]].assign(**made), level).means()
    return means.assign(event_at=cases.iloc[:, 0], time=cases[time], is_knot=cases[time].isin(knots))[
        [*COLUMNS]
    ]
