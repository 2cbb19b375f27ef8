"""Whether different variance parameters would give the rows the same covariance.

That covariance is linear in them, V = Σ φ V_φ, so they can be told apart exactly when the matrices V_φ are
independent: when their Gram matrix, tr(V_φ V_ψ), is not singular.
"""

import numpy as np
import pandas as pd

from mixladder.engines.factors import lower
from mixladder.engines.kernels.crossproducts import level_blocks, own_blocks
from mixladder.engines.system import System
from mixladder.model.groupings import is_nested
from mixladder.model.residuals import Structure
from mixladder.model.residuals.series import Series, series_of

RESIDUAL = -1
_DEPENDENT = 1e-11


def _directions(system: System, k: int) -> np.ndarray:
    """For each variance parameter of grouping k, the symmetric matrix that it multiplies."""
    found = []
    for block in (block for block in system.factors.blocks if block.grouping == k):
        for a, b in zip(*lower(block.size), strict=True):
            found.append(np.zeros((system.sizes[k],) * 2))
            view = found[-1][block.terms, block.terms]
            view[a, b] = view[b, a] = 1.0
    return np.reshape(found, (len(found), -1))


def _cell_products(system: System, k: int, j: int) -> np.ndarray:
    """Z_k'Z_j for each pair of levels that share a row, as (terms, terms, pairs)."""
    cells = system.codes[k]
    if not is_nested(cells, system.codes[j]):
        cells = np.unique(cells * system.groupings[j].count + system.codes[j], return_inverse=True)[1]
    return np.array([[np.bincount(cells, left * right) for right in system.z(j)] for left in system.z(k)])


def confounded(system: System, residual: bool) -> list[int]:
    """The groupings, in the model's order, whose variances trade off; RESIDUAL too if its variance does.

    The system holds unweighted cross-products. `residual` says whether there is a residual variance.
    """
    directions = [_directions(system, k) for k in range(len(system.sizes))]
    edges = np.cumsum([0, *map(len, directions)])
    gram = np.zeros((edges[-1] + 1,) * 2)
    gram[-1, -1] = system.columns.shape[1]
    for k, left in enumerate(directions):
        own = own_blocks(system.pattern, k, system.values)
        gram[edges[k] : edges[k + 1], -1] = left @ own.sum(axis=2).ravel()
        for j, right in enumerate(directions[k:], k):
            cells = own if j == k else _cell_products(system, k, j)
            flat = cells.reshape(-1, cells.shape[2])
            pairs = (flat @ flat.T).reshape(cells.shape[:2] * 2).transpose(0, 2, 1, 3)
            gram[edges[k] : edges[k + 1], edges[j] : edges[j + 1]] = (
                left @ pairs.reshape(left.shape[1], -1) @ right.T
            )
    size = len(gram) if residual else len(gram) - 1
    scale = np.sqrt(np.maximum(gram.diagonal()[:size], 1e-12))
    strengths, combinations = np.linalg.eigh(gram[:size, :size] / np.outer(scale, scale), UPLO="U")
    involved = np.flatnonzero((np.abs(combinations[:, strengths < _DEPENDENT]) > 1e-4).any(axis=1))
    owners = [*system.order, RESIDUAL]
    return list(dict.fromkeys(owners[k] for k in np.searchsorted(edges, involved, side="right") - 1))


def absorbed(system: System, p: int) -> list[int]:
    """The groupings with a random effect that the first p columns of S span, which leaves REML no word on it."""
    found = []
    for block in system.factors.blocks:
        if system.groupings[block.grouping].count <= p:
            own, products = level_blocks(system.pattern, block.grouping, system.values)
            shared = products[block.terms, :p].reshape(block.size, -1)
            left = own[block.terms, block.terms].sum(axis=2) - shared @ shared.T / system.columns.shape[1]
            if np.linalg.eigvalsh(left)[0] < 1e-9 * own.shape[2]:
                found.append(system.order[block.grouping])
    return list(dict.fromkeys(found))


def _typical_pairs(structure: Structure, series: Series) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs of one subject's rows, with several of each kind that the structure tells apart."""
    kinds = pd.factorize(series.times)[0] % 64
    for scale in structure.scales:
        kinds = kinds * len(scale.levels) + scale.codes
    earlier, later = [], []
    for lag in range(min(int(np.bincount(series.subjects).max()), 40)):
        first, second = series.pairs(lag)
        keys = (kinds[first] * (kinds.max() + 1) + kinds[second]) * 8 + series.subjects[first] % 8
        chosen = np.flatnonzero(~pd.Index(keys).duplicated())
        earlier.append(first[chosen])
        later.append(second[chosen])
    return np.concatenate(earlier), np.concatenate(later)


def structure_is_redundant(system: System, structure: Structure) -> bool:
    """Whether its values trade off with each other, σ or the subjects' random effects. The columns are not whitened.

    The covariance is not linear in them, so this is the rank of its derivative at an arbitrary point.
    """
    rows = system.columns.shape[1]
    alone = series_of(np.arange(rows), np.zeros(rows))
    series = structure.correlation.series if structure.correlation else alone
    earlier, later = _typical_pairs(structure, series)
    values = structure.values(0.5 + 0.1 * np.sin(np.arange(structure.count)))
    slopes = [structure.covariance(values, earlier, later)]
    slopes += [
        structure.covariance(values + 1e-20j * step, earlier, later).imag for step in np.eye(len(values))
    ]
    for k, grouping in enumerate(system.groupings):
        if grouping.count == series.subjects.max() + 1:
            products = system.z(k)[:, None, earlier] * system.z(k)[None, :, later]
            slopes += list(_directions(system, k) @ products.reshape(-1, len(earlier)))
    unit = np.array([slope / (np.linalg.norm(slope) or 1.0) for slope in slopes])
    return bool(np.linalg.eigvalsh(unit @ unit.T)[0] < _DEPENDENT)
