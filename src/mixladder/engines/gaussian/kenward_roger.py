"""Kenward and Roger's (1997) covariance of the fixed effects, which allows for the variances being estimated.

With Vᵢ the change of the rows' covariance V along each variance parameter, it needs

    Pᵢ = X'V⁻¹VᵢV⁻¹X,   Qᵢⱼ = X'V⁻¹VᵢV⁻¹VⱼV⁻¹X   and   Kᵢⱼ = tr(V⁻¹VᵢV⁻¹Vⱼ).

Second derivatives of V are left out, so any directions that span the same changes give the same answer. The first
is V itself. Those of the random effects are zz' within each level, for combinations z of a grouping's terms.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from mixladder.engines.factors import cholesky_of
from mixladder.engines.gaussian.precision import Precision
from mixladder.engines.independent import batches, independent_sets
from mixladder.engines.system import System
from mixladder.errors import MixladderError
from mixladder.model.basis import inverse_triangle
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters, covariance_root
from mixladder.model.residuals import Structure

LARGEST_SET = 1_000  # rows that depend on each other, when there is a residual structure
_STEP, _COMPLEX_STEP = 5e-4, 1e-30


class Direction(NamedTuple):
    block: int
    weights: np.ndarray  # on the block's terms
    codes: np.ndarray
    z: np.ndarray

    def times(self, columns: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(self.codes, self.z * each)[self.codes] * self.z for each in columns])


class Sums(NamedTuple):
    p: np.ndarray
    q: np.ndarray
    k: np.ndarray


def _directions(system: System, theta: np.ndarray) -> list[Direction]:
    """Each adds variance, so it can be followed from a boundary, and is small beside what the largest level has."""
    found = []
    for position, block in enumerate(system.factors.blocks):
        codes, factor = system.codes[block.grouping], block.factor(theta)
        sizes = np.bincount(codes)
        axes = np.linalg.cholesky(factor @ factor.T + np.eye(block.size) * sizes.mean() / sizes.max()).T
        for first, second in combinations_with_replacement(axes, 2):
            weights = (first + second) / 2
            found.append(Direction(position, weights, codes, weights @ system.z(block.grouping)[block.terms]))
    return found


def _traces(system: System, theta: np.ndarray, directions: list[Direction], step: float) -> np.ndarray:
    """K, from differences of log det V: its derivatives are tr V⁻¹Vᵢ and -Kᵢⱼ. The error is of the order of `step`."""

    def logdet(*moves: Direction) -> float:
        factors = [block.factor(theta) for block in system.factors.blocks]
        for move in moves:
            factors[move.block] = cholesky_of(
                np.column_stack([factors[move.block], step**0.5 * move.weights])
            )
        return system.eliminate(system.factors.replace(theta, factors))[0]

    here, along = logdet(), np.array([logdet(direction) for direction in directions])
    traces = np.full((len(directions) + 1,) * 2, float(system.columns.shape[1]))
    traces[0, 1:] = traces[1:, 0] = (along - here) / step
    for i, j in combinations_with_replacement(range(len(directions)), 2):
        bend = logdet(directions[i], directions[j]) - along[i] - along[j] + here
        traces[i + 1, j + 1] = traces[j + 1, i + 1] = -bend / step**2
    return traces


def _eliminated_sums(precision: Precision, x: np.ndarray) -> Sums:
    """For independent residuals, by the likelihood's own elimination."""
    system, theta = precision.system, precision.theta
    directions, solved = _directions(system, theta), precision.times(x)

    def changed(i: int) -> np.ndarray:
        return directions[i - 1].times(solved) if i else x

    count = len(directions) + 1
    q = np.empty((count, count, len(x), len(x)))
    for j in range(count):
        right = precision.times(changed(j))
        for i in range(j + 1):
            q[i, j] = changed(i) @ right.T
            q[j, i] = q[i, j].T
    fine, coarse = (_traces(system, theta, directions, step) for step in (_STEP, 2 * _STEP))
    return Sums(q[0], q, 2 * fine - coarse)


def _residual_blocks(structure: Structure, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The residuals' covariance within each set of rows, then its derivative by each of the structure's values."""
    first, second = np.broadcast_arrays(rows[:, :, None], rows[:, None, :])
    related = first == second
    if structure.correlation:
        subjects, times = structure.correlation.series.subjects, structure.correlation.series.times
        related, swap = subjects[first] == subjects[second], times[first] > times[second]
        first, second = np.where(swap, second, first), np.where(swap, first, second)
    blocks, pairs = np.zeros((len(values) + 1, *first.shape)), (first[related], second[related])
    blocks[0, related] = structure.covariance(values, *pairs)
    for block, step in zip(blocks[1:], 1j * _COMPLEX_STEP * np.eye(len(values)), strict=True):
        block[related] = structure.covariance(values + step, *pairs).imag / _COMPLEX_STEP
    return blocks


def _blockwise_sums(design: Design, structure: Structure, values: Parameters, x: np.ndarray) -> Sums:
    """For a residual structure, from the dense covariance of each independent set of rows."""
    sets = independent_sets(design)
    sets = np.zeros(len(design.y), int) if sets is None else sets
    if (largest := np.bincount(sets).max()) > LARGEST_SET:
        raise MixladderError(
            f"With a residual structure, Kenward and Roger's method allows {LARGEST_SET:,} rows that depend on each "
            f"other, and this model has {largest:,}. Set degrees_of_freedom to satterthwaite."
        )
    system = System(design.groupings, len(design.y), 1)
    relative = [each / values.dispersion**2 for each in values.random_covariances]
    directions = _directions(system, system.theta(relative))
    present = [
        (grouping.codes, z)
        for grouping, covariance in zip(design.groupings, relative, strict=True)
        for z in (grouping.z @ covariance_root(covariance)).T
    ]
    count, p = 1 + structure.count + len(directions), len(x)
    q, k = np.zeros((count * p, count * p)), np.zeros((count, count))
    for rows in batches(sets, 0, count * p, count):

        def within(codes: np.ndarray, z: np.ndarray, rows: np.ndarray = rows) -> np.ndarray:
            return (codes[rows][:, :, None] == codes[rows][:, None]) * z[rows][:, :, None] * z[rows][:, None]

        residual = _residual_blocks(structure, values.residual_values, rows)
        changes = np.array([*residual, *(within(each.codes, each.z) for each in directions)])
        changes[0] += sum(within(*each) for each in present)
        root = np.linalg.inv(np.linalg.cholesky(changes[0]))
        changes = root @ changes @ root.mT
        flat = changes.reshape(count, -1)
        columns = (changes @ (root @ x.T[rows])).transpose(0, 3, 1, 2).reshape(count * p, -1)
        k += flat @ flat.T
        q += columns @ columns.T
    pairs = q.reshape(count, p, count, p).transpose(0, 2, 1, 3)
    return Sums(pairs[0], pairs, k)


def kenward_roger(design: Design, values: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """From a REML fit, the adjusted covariance, and `Solution.covariance_changes` by the expected information."""
    transform = inverse_triangle(design.upper[:-1, :-1])
    x = transform.T @ design.x.T
    if design.structure:
        p, q, k = _blockwise_sums(design, design.structure, values, x)
    else:
        p, q, k = _eliminated_sums(Precision(design, values, len(x)), x)
    # In the basis where X'V⁻¹X, which is P₀, is the identity.
    root = np.linalg.inv(np.linalg.cholesky(p[0]))
    p, q, back = root @ p @ root.T, root @ q @ root.T, values.dispersion * transform @ root.T
    information = (k - 2 * np.einsum("ijaa->ij", q) + np.einsum("iab,jba->ij", p, p)) / 2
    scale = np.sqrt(k.diagonal())
    curvatures, axes = np.linalg.eigh(information / np.outer(scale, scale))
    errors = axes[:, curvatures > 1e-9] / np.sqrt(curvatures[curvatures > 1e-9]) / scale[:, None]
    changes = np.tensordot(errors.T, p, 1)
    inflation = np.tensordot(errors @ errors.T, q) - (changes @ changes).sum(axis=0)
    return back @ (np.eye(len(x)) + 2 * inflation) @ back.T, back @ changes @ back.T
