"""Each draw's predictive density of a row or a whole unit, with the unit's own effects integrated out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mixladder.bayes.kernels.integrals import gaussian_densities
from mixladder.bayes.parameters import BayesianModel
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.validation.quadrature import POINTS, Integrand, general_densities
from mixladder.model.groupings import is_nested, level_codes

_CELLS_AT_ONCE, _MOST_CELLS = 200_000, 40_000_000
_FEW_ROWS, _THINNED, _FEWEST = 5_000, 1_000, 100
_MOST_EFFECTS = 24  # of one unit of a Gaussian model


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


def _units(model: BayesianModel, name: str, codes: np.ndarray) -> Units:
    """Their own groupings are integrated out, and then those nested in them while a unit's effects stay few."""
    found: dict[int, np.ndarray] = {}
    room = _MOST_EFFECTS if model.design.family.exact else max(POINTS)
    for k, grouping in sorted(enumerate(model.groupings), key=lambda pair: pair[1].count):
        if is_nested(grouping.codes, codes):
            places = pd.Series(grouping.codes).groupby(codes).rank(method="dense").to_numpy(int) - 1
            room -= (places.max() + 1) * len(grouping.terms)
            if room >= 0 or not places.any():
                found[k] = places
    return Units(name, codes, found)


def row_units(model: BayesianModel) -> Units:
    """Those that a single row is predicted within: the levels of the grouping that has most."""
    if not model.groupings:
        return Units("row", np.arange(len(model.design.y)), {})
    finest = max(model.groupings, key=lambda each: each.count)
    return _units(model, ":".join(finest.columns), finest.codes)


def subject_units(model: BayesianModel, subject: tuple[str, ...]) -> Units | None:
    """The subjects or, without any, the grouping with most levels."""
    if not subject:
        return row_units(model) if model.groupings else None
    codes = next((each.codes for each in model.groupings if set(each.columns) == set(subject)), None)
    if codes is None:
        codes = level_codes(tuple(model.design.table[name] for name in subject))[0]
    return _units(model, ":".join(subject), codes)


def _unit_effects(
    posterior: Posterior, units: Units, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z for all of one unit's integrated effects, each draw's root of their covariance, and each one's predictor."""
    model = posterior.model
    pieces = [
        (k, model.groupings[k].z[rows] * (places[rows, None] == place))
        for k, places in units.integrated.items()
        for place in range(places[rows].max(initial=0) + 1)
    ]
    ends = np.cumsum([0, *(own.shape[1] for _, own in pieces)])
    z, roots = np.empty((len(rows), ends[-1])), np.zeros((len(posterior), ends[-1], ends[-1]))
    for (k, own), start, stop in zip(pieces, ends, ends[1:], strict=False):
        z[:, start:stop], roots[:, start:stop, start:stop] = own, posterior.roots[k]
    return z, roots, np.repeat(np.array([model.parts[k] for k, _ in pieces], str), np.diff(ends))


def _integrand(posterior: Posterior, units: Units, rows: np.ndarray, starts: np.ndarray) -> Integrand:
    design, (z, roots, parts) = posterior.model.design, _unit_effects(posterior, units, rows)
    loadings = {
        part: (z * (parts == part)) @ roots.transpose(2, 1, 0) for part in dict.fromkeys(parts.tolist())
    }
    given = posterior.given(rows, without=units.integrated)
    return Integrand(design.family, design.y[rows, None], given, loadings, starts)


def _densities(
    posterior: Posterior, units: Units, rows: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if not posterior.model.design.family.exact:
        return general_densities(partial(_integrand, posterior, units), rows, starts)
    (z, roots, _), sigmas = _unit_effects(posterior, units, rows), np.exp(posterior.log_dispersions)
    cells = posterior.model.design.y[rows, None] - posterior.given(rows, without=units.integrated).eta
    return cells, gaussian_densities(cells, starts, z, roots / sigmas[:, None, None], sigmas)


def affordable(posterior: Posterior, units: Units) -> Posterior:
    """The draws, thinned where each costs much."""
    design = posterior.model.design
    quick = design.family.exact and len(design.y) <= _FEW_ROWS and len(units.integrated) < 2
    most = min(len(posterior) if quick else _THINNED, _MOST_CELLS // int(np.bincount(units.codes).max()))
    return posterior.thinned(max(most, _FEWEST), without=units.integrated)


def densities(
    posterior: Posterior, units: Units, wanted: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """A few units at a time: their rows and those rows' log densities (rows, draws), then the same for themselves.

    A row's density is given its unit's other rows.
    """
    sizes = np.bincount(units.codes)
    order, firsts = np.argsort(units.codes, kind="stable"), np.cumsum(sizes) - sizes
    wanted = np.arange(len(sizes)) if wanted is None else wanted
    batches = np.cumsum(sizes[wanted]) * len(posterior) // _CELLS_AT_ONCE
    for batch in np.split(wanted, np.flatnonzero(np.diff(batches)) + 1):
        starts = np.append(0, np.cumsum(sizes[batch]))
        rows = order[np.repeat(firsts[batch] - starts[:-1], sizes[batch]) + np.arange(starts[-1])]
        by_row, by_unit = _densities(posterior, units, rows, starts)
        yield rows, by_row, batch, by_unit
