"""Each draw's predictive density of a row or a whole unit, with one grouping's effects integrated out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from mixladder.bayes.kernels.integrals import gaussian_densities, general_densities
from mixladder.bayes.kernels.rows import FAMILY_CODES
from mixladder.bayes.posterior import Posterior
from mixladder.model.design import Design
from mixladder.model.groupings import level_codes

_CELLS_AT_ONCE, _MOST_CELLS = 2_000_000, 40_000_000
_FEW_ROWS, _THINNED, _FEWEST = 5_000, 1_000, 100
_POINTS = {
    1: 15,
    2: 7,
    3: 5,
    4: 3,
    5: 3,
}  # for each random effect; beyond these it is Laplace's approximation


@dataclass(frozen=True, eq=False)
class Units:
    """A partition of the rows. Where it is one of the model's groupings, that one's effects are integrated out."""

    name: str
    codes: np.ndarray
    grouping: int | None

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def row_units(design: Design) -> Units:
    """Those that a single row is predicted within."""
    if design.groupings:
        return Units(design.groupings[0].name, design.groupings[0].codes, 0)
    return Units("row", np.arange(len(design.y)), None)


def subject_units(design: Design, subject: tuple[str, ...]) -> Units | None:
    """The subjects or, without any, the grouping with most levels."""
    if not subject:
        return row_units(design) if design.groupings else None
    name = ":".join(subject)
    for k, grouping in enumerate(design.groupings):
        if set(grouping.columns) == set(subject):
            return Units(name, grouping.codes, k)
    codes = level_codes(tuple(design.table[column] for column in subject))[0]
    return Units(name, np.unique(codes, return_inverse=True)[1], None)


def _nodes(terms: int) -> np.ndarray:
    places, weights = np.polynomial.hermite_e.hermegauss(_POINTS.get(terms, 1))
    grid = np.array(list(product(range(len(places)), repeat=terms)), int)
    logs = (np.log(weights / weights.sum()) + places**2 / 2)[grid].sum(axis=1)
    return np.column_stack([logs, places[grid]])


def _densities(
    posterior: Posterior, k: int | None, rows: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    design, dispersions = posterior.design, posterior.dispersions
    z = np.empty((len(rows), 0)) if k is None else np.ascontiguousarray(design.groupings[k].z[rows])
    roots = np.empty((len(posterior), 0, 0)) if k is None else posterior.roots[k]
    y, cells = design.y[rows], np.ascontiguousarray(posterior.linear_predictor(rows, without=k))
    if design.family.name == "gaussian":
        np.subtract(y[:, None], cells, out=cells)
        return cells, gaussian_densities(cells, starts, z, roots / dispersions[:, None, None], dispersions)
    trials = np.broadcast_to(design.response.trials, len(design.y))[rows]
    family, outcomes = FAMILY_CODES[design.family.name], np.column_stack([y, trials])
    units = general_densities(cells, starts, z, roots, dispersions, family, outcomes, _nodes(z.shape[1]))
    sizes = dispersions if design.family.has_dispersion else [1.0]
    constants = np.column_stack([design.family.constant(y, trials, size) for size in sizes])
    return cells + constants, units + np.add.reduceat(constants, starts[:-1])


def densities(
    posterior: Posterior, units: Units, wanted: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """A few units at a time: their rows and those rows' log densities (rows, draws), then the same for themselves.

    A row's density is given its unit's other rows. Past a few thousand rows, or with quadrature, draws are thinned.
    """
    design, sizes = posterior.design, np.bincount(units.codes)
    most = len(posterior) if design.family.name == "gaussian" and len(design.y) <= _FEW_ROWS else _THINNED
    thinned = posterior.thinned(max(min(most, _MOST_CELLS // sizes.max()), _FEWEST), without=units.grouping)
    order, firsts = np.argsort(units.codes, kind="stable"), np.cumsum(sizes) - sizes
    wanted = np.arange(len(sizes)) if wanted is None else wanted
    batches = np.cumsum(sizes[wanted]) * len(thinned) // _CELLS_AT_ONCE
    for batch in np.split(wanted, np.flatnonzero(np.diff(batches)) + 1):
        starts = np.append(0, np.cumsum(sizes[batch]))
        rows = order[np.repeat(firsts[batch] - starts[:-1], sizes[batch]) + np.arange(starts[-1])]
        by_row, by_unit = _densities(thinned, units.grouping, rows, starts)
        yield rows, by_row, batch, by_unit
