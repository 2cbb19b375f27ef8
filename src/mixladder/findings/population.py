"""What a predictor does to the risk or the mean of a population like the sample, by standardisation.

The link is not linear, so each row's risk is averaged over the random effects first, and over the rows after that.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.findings.changes import Change, changes_of, compared_levels
from mixladder.findings.questions import asked_about, times_of
from mixladder.inference.prediction.averaging import Averaging
from mixladder.inference.prediction.predictions import Predictions, delta_test
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.inference.prediction.scales import ends_of
from mixladder.syntax.labels import is_number, label_of

COLUMNS = (
    *("kind", "predictor", "value", "reference", "step", "at", "at_least", "mean", "reference_mean"),
    *("estimate", "se", "df", "lower", "upper", "p", *ends_of("ratio"), "level"),
)
MOST_ROWS = 1_000


def _population(averaging: Averaging, stated: dict[str, Value]) -> tuple[pd.DataFrame, np.ndarray]:
    """The sample's distinct rows and their shares. Of very many, those at even steps of the linear predictor."""
    prototypes, weights = averaging.prototypes, averaging.prototypes.row_weights
    names = [name for name in prototypes.unsettled(stated) if name not in prototypes.exposures]
    places, weights = np.zeros(1, int), weights / weights.sum()
    if not names:
        return pd.DataFrame(stated, index=places), np.ones(1)
    groups = groups_of(prototypes.data, names)
    places, weights = groups.representatives, np.bincount(groups.codes, weights)
    if len(places) > MOST_ROWS:
        order = np.argsort(averaging.fit.linear_predictor[places], kind="stable")
        steps = np.cumsum(weights[order]).searchsorted((np.arange(MOST_ROWS) + 0.5) / MOST_ROWS)
        places, weights = places[order[steps]], np.full(MOST_ROWS, 1 / MOST_ROWS)
    return prototypes.data[names].iloc[places].assign(**stated), weights


def _set(prototypes: Prototypes, rows: pd.DataFrame, name: str, level: Value) -> pd.DataFrame:
    """Everyone at one level. A split predictor gets there by its finest part, and keeps its usual values."""
    if not (parts := prototypes.stand_ins(name)):
        return rows.assign(**{name: level})
    own = prototypes.data[name].loc[rows.index]
    moved = {
        part.column: rows[part.column]
        + (level - own if is_number(own) else float(level == part.level) - (own == part.level))
        for part in parts
    }
    return rows.assign(**moved)


def _sides(prototypes: Prototypes, rows: pd.DataFrame, change: Change) -> Iterator[tuple[dict, pd.DataFrame]]:
    """The reference first."""
    if change.value:
        levels = compared_levels(prototypes, change.predictor)
        for level in levels:
            about = {"value": label_of(level), "reference": label_of(levels[0])}
            yield about, _set(prototypes, rows, change.predictor, level)
    else:
        case = change.cases[0]
        yield {}, rows
        moved = {name: rows[name] + shift for name, shift in case.shifts.items()}
        yield {"step": 1 / case.weight}, rows.assign(**moved)


@np.errstate(all="ignore")
def population_effects(averaging: Averaging, level: float) -> Iterator[pd.DataFrame]:
    fit, prototypes, family = averaging.fit, averaging.prototypes, averaging.fit.family_object
    if family.normal:
        return
    kind = "risk_difference" if family.has_trials or family.ordered else "mean_difference"
    times, test = times_of(prototypes), partial(delta_test, fit, level=level)
    for name in asked_about(prototypes):
        change = changes_of(prototypes, name)[0]
        at = times[1] if times and change.kind == "difference" else None
        rows, shares = _population(averaging, {} if at is None else {str(prototypes.time): at})
        sides = []
        for about, cases in _sides(prototypes, rows, change):
            means, slopes = Predictions(averaging, cases.reset_index(drop=True), level).population_means()
            sides.append((about, means @ shares, shares @ slopes))
        (_, base, base_slopes), *others = sides
        for about, mean, slopes in others:
            logs = test(np.log(mean / base), slopes / mean[:, None] - base_slopes / base[:, None])
            table = test(mean - base, slopes - base_slopes).assign(
                mean=mean, reference_mean=base, level=level
            )
            table[ends_of("ratio")] = np.exp(logs[ends_of("estimate")].to_numpy())
            yield table.assign(
                **about, kind=kind, predictor=name, at=at, at_least=list(fit.categories[1:]) or ""
            )
