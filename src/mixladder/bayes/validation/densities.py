"""Each draw's predictive density of a row or a whole unit, with the unit's own effects integrated out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.bayes.kernels.integrals import gaussian_densities, general_densities
from mixladder.bayes.kernels.rows import FAMILY_CODES
from mixladder.bayes.posterior import Posterior
from mixladder.engines.quadrature import hermite_grid
from mixladder.model.design import Design
from mixladder.model.groupings import is_nested, level_codes

_CELLS_AT_ONCE, _MOST_CELLS = 2_000_000, 40_000_000
_FEW_ROWS, _THINNED, _FEWEST = 5_000, 1_000, 100
_MOST_EFFECTS = 24  # of one unit of a Gaussian model
# For each random effect, by their number. Beyond these it is Laplace's approximation.
_POINTS = {1: 15, 2: 7, 3: 5, 4: 3, 5: 3}


@dataclass(frozen=True, eq=False)
class Units:
    """A partition of the rows."""

    name: str
    codes: np.ndarray
    # For each grouping whose effects are integrated out, each row's level counted from 0 within its unit.
    integrated: dict[int, np.ndarray]

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def row_units(design: Design) -> Units:
    """Those that a single row is predicted within."""
    if design.groupings:
        return Units(design.groupings[0].name, design.groupings[0].codes, {0: np.zeros(len(design.y), int)})
    return Units("row", np.arange(len(design.y)), {})


def _integrated(design: Design, codes: np.ndarray) -> dict[int, np.ndarray]:
    """The units' own grouping, and then those nested in it while a unit's effects stay few."""
    found: dict[int, np.ndarray] = {}
    room = _MOST_EFFECTS if design.family.name == "gaussian" else max(_POINTS)
    for k, grouping in reversed(list(enumerate(design.groupings))):
        if is_nested(grouping.codes, codes):
            places = pd.Series(grouping.codes).groupby(codes).rank(method="dense").to_numpy(int) - 1
            room -= (places.max() + 1) * len(grouping.terms)
            if room >= 0 or not places.any():
                found[k] = places
    return found


def subject_units(design: Design, subject: tuple[str, ...]) -> Units | None:
    """The subjects or, without any, the grouping with most levels."""
    if not subject:
        return row_units(design) if design.groupings else None
    own = (grouping.codes for grouping in design.groupings if set(grouping.columns) == set(subject))
    codes = next(own, None)
    if codes is None:
        codes = level_codes(tuple(design.table[name] for name in subject))[0]
    return Units(":".join(subject), codes, _integrated(design, codes))


def _unit_effects(posterior: Posterior, units: Units, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Z for all of one unit's integrated effects, and each draw's root of their covariance."""
    parts = [
        (posterior.design.groupings[k].z[rows] * (places[rows, None] == place), posterior.roots[k])
        for k, places in units.integrated.items()
        for place in range(places[rows].max() + 1)
    ]
    ends = np.cumsum([0, *(own.shape[1] for own, _ in parts)])
    z, roots = np.empty((len(rows), ends[-1])), np.zeros((len(posterior), ends[-1], ends[-1]))
    for (own, root), start, stop in zip(parts, ends, ends[1:], strict=False):
        z[:, start:stop], roots[:, start:stop, start:stop] = own, root
    return z, roots


def _densities(
    posterior: Posterior, units: Units, rows: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    design, dispersions = posterior.design, posterior.dispersions
    z, roots = _unit_effects(posterior, units, rows)
    y = design.y[rows]
    cells = np.ascontiguousarray(posterior.linear_predictor(rows, without=units.integrated))
    if design.family.name == "gaussian":
        np.subtract(y[:, None], cells, out=cells)
        return cells, gaussian_densities(cells, starts, z, roots / dispersions[:, None, None], dispersions)
    trials = np.broadcast_to(design.response.trials, len(design.y))[rows]
    family, outcomes = FAMILY_CODES[design.family.name], np.column_stack([y, trials])
    nodes = np.column_stack(hermite_grid(_POINTS.get(z.shape[1], 1), z.shape[1]))
    by_unit = general_densities(cells, starts, z, roots, dispersions, family, outcomes, nodes)
    sizes = dispersions if design.family.has_dispersion else [1.0]
    constants = np.column_stack([design.family.constant(y, trials, size) for size in sizes])
    return cells + constants, by_unit + np.add.reduceat(constants, starts[:-1])


def densities(
    posterior: Posterior, units: Units, wanted: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """A few units at a time: their rows and those rows' log densities (rows, draws), then the same for themselves.

    A row's density is given its unit's other rows. Where each draw costs much, they are thinned.
    """
    design, sizes = posterior.design, np.bincount(units.codes)
    quick = design.family.name == "gaussian" and len(design.y) <= _FEW_ROWS and len(units.integrated) < 2
    most = len(posterior) if quick else _THINNED
    thinned = posterior.thinned(
        max(min(most, _MOST_CELLS // int(sizes.max())), _FEWEST), without=units.integrated
    )
    order, firsts = np.argsort(units.codes, kind="stable"), np.cumsum(sizes) - sizes
    wanted = np.arange(len(sizes)) if wanted is None else wanted
    batches = np.cumsum(sizes[wanted]) * len(thinned) // _CELLS_AT_ONCE
    for batch in np.split(wanted, np.flatnonzero(np.diff(batches)) + 1):
        starts = np.append(0, np.cumsum(sizes[batch]))
        rows = order[np.repeat(firsts[batch] - starts[:-1], sizes[batch]) + np.arange(starts[-1])]
        by_row, by_unit = _densities(thinned, units, rows, starts)
        yield rows, by_row, batch, by_unit
