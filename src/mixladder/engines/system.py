"""A model's random effects, laid out for the kernels."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from mixladder.engines.factors import Factors, cholesky_of
from mixladder.engines.kernels import elimination
from mixladder.engines.kernels.crossproducts import exchange, own_blocks, shared_blocks
from mixladder.engines.kernels.lanes import LANES, aligned
from mixladder.engines.kernels.pattern import BLOCKS, FACTOR, INVERSES, build_pattern
from mixladder.errors import MixladderError
from mixladder.model.basis import orthogonaliser
from mixladder.model.groupings import Grouping, nested_and_crossed

MOST_CROSSED_EFFECTS = 6_000  # five dense matrices of this size take 1.4 GB


def _elimination_order(groupings: Sequence[Grouping]) -> tuple[list[int], list[int]]:
    nested, crossed = nested_and_crossed(groupings)
    effects = sum(groupings[k].count * groupings[k].z.shape[1] for k in crossed)
    if effects > MOST_CROSSED_EFFECTS:
        raise MixladderError(
            f"{groupings[crossed[0]].name} is crossed with {groupings[nested[0]].name}, which gives "
            f"{effects:,} crossed random effects; the limit is {MOST_CROSSED_EFFECTS:,}. "
            "If one is nested in the other, write them as (1 | outer/inner)."
        )
    return nested, crossed


class System:
    """The columns [Z S] and their cross-products.

    Inside, groupings are in order of elimination, and each block of correlated terms is transformed so that
    the average level's Z'Z, times a typical row's `weight`, is the identity. Lists that are given or returned
    follow the model's own order and units.
    """

    def __init__(self, groupings: Sequence[Grouping], rows: int, shared: int, weight: float = 1.0) -> None:
        self.weight = weight
        nested, crossed = _elimination_order(groupings)
        self.order = nested + crossed
        self.groupings = [groupings[k] for k in self.order]
        self.sizes = [grouping.z.shape[1] for grouping in self.groupings]
        self.starts = [sum(self.sizes[:k]) for k in range(len(self.sizes) + 1)]
        self.codes = np.array([grouping.codes for grouping in self.groupings], np.int64).reshape(-1, rows)
        self.pattern = build_pattern(
            self.codes, [g.count for g in self.groupings], self.sizes, len(nested), shared
        )
        self.factors = Factors([[len(block) for block in grouping.blocks] for grouping in self.groupings])
        self.columns = np.empty((self.starts[-1] + shared, rows))
        self.transforms = [np.zeros((q, q)) for q in self.sizes]
        for block in self.factors.blocks:
            grouping = self.groupings[block.grouping]
            z = grouping.z.T[block.terms]
            transform = self.transforms[block.grouping][block.terms, block.terms] = orthogonaliser(
                z, grouping.count / weight
            )
            np.matmul(transform.T, z, out=self.z(block.grouping)[block.terms])
        self.space = elimination.new_workspace(self.pattern)
        self.values = np.empty(0)

    def copy(self) -> Self:
        """The same layout with columns of its own. The workspace is shared."""
        twin = copy.copy(self)
        twin.columns = self.columns.copy()
        return twin

    def z(self, k: int) -> np.ndarray:
        return self.columns[self.starts[k] : self.starts[k + 1]]

    @property
    def shared(self) -> np.ndarray:
        """The columns S, one a row, to be written to before `accumulate`."""
        return self.columns[self.starts[-1] :]

    def accumulate(self, weights: np.ndarray | None = None) -> None:
        """Form the cross-products, in one pass over the rows."""
        shared = self.shared
        corner = shared @ (shared if weights is None else shared * weights).T
        self.values = aligned(np.zeros(len(self.space.later) + 8))
        weights = np.empty(0) if weights is None else weights
        exchange(self.pattern, self.codes, self.columns, weights, self.values, np.empty((0, 0)))
        tail = self.values[self.pattern.groupings[-1, BLOCKS] :].reshape(self.space.spare.shape)
        tail[-len(shared) :, -len(shared) :] = corner

    def eliminate(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """log det V and S'V⁻¹S."""
        return elimination.eliminate(self.pattern, self.values, self.factors.expand(theta), self.space)

    def differentiate(self, theta: np.ndarray, weight: float, roots: np.ndarray) -> np.ndarray:
        """After `eliminate`, the derivative by θ of weight · log det V + Σ r'(S'V⁻¹S)r over the rows of `roots`."""
        factors = self.factors.expand(theta)
        gradient = elimination.differentiate(
            self.pattern, self.values, factors, self.space, weight, roots, True
        )
        return gradient[self.factors.places]

    def pull_back(self, roots: np.ndarray) -> np.ndarray:
        """After `differentiate` with these roots, half that function's derivative by each entry of `columns`."""
        pulled = np.zeros_like(self.columns)
        exchange(self.pattern, self.codes, self.columns, np.empty(0), self.space.adjoint, pulled)
        pulled[self.starts[-1] :] += roots.T @ roots @ self.shared
        return pulled

    def inverses(self, k: int) -> np.ndarray:
        """After a derivative of log det V, each level's M⁻¹, flattened into a column."""
        start, stop = self.pattern.groupings[k : k + 2, INVERSES]
        chunks = self.space.inverses[start:stop].reshape(-1, self.sizes[k] ** 2, LANES)
        return chunks.transpose(1, 0, 2).reshape(self.sizes[k] ** 2, -1)[:, : self.groupings[k].count]

    def in_model_order[Item](self, items: Sequence[Item]) -> list[Item]:
        return [items[self.order.index(k)] for k in range(len(items))]

    def covariances(self, theta: np.ndarray) -> list[np.ndarray]:
        """Each grouping's covariance matrix, relative to the residual variance."""
        flat, offsets = self.factors.expand(theta), self.pattern.groupings[:, FACTOR]
        roots = [
            t @ flat[offsets[k] : offsets[k + 1]].reshape(t.shape) for k, t in enumerate(self.transforms)
        ]
        return self.in_model_order([root @ root.T for root in roots])

    def theta(self, covariances: Sequence[np.ndarray]) -> np.ndarray:
        """The inverse of `covariances`."""
        factors = []
        for block in self.factors.blocks:
            back = np.linalg.inv(self.transforms[block.grouping][block.terms, block.terms])
            covariance = covariances[self.order[block.grouping]][block.terms, block.terms]
            variances, directions = np.linalg.eigh(back @ covariance @ back.T)
            factors.append(cholesky_of(directions * np.sqrt(np.maximum(variances, 0))))
        return self.factors.replace(np.empty(0), factors)

    def effects(self, combination: np.ndarray) -> list[np.ndarray]:
        """After `differentiate` with this one root, the predicted effects (levels, terms) for that sum of S."""
        adjoints = [shared_blocks(self.pattern, k, self.space.adjoint) for k in range(len(self.sizes))]
        weights = -combination / (combination @ combination)
        return self.in_model_order(
            [(t @ (weights @ a)).T for t, a in zip(self.transforms, adjoints, strict=True)]
        )

    def modes(self, theta: np.ndarray) -> list[np.ndarray]:
        """After `eliminate`, each grouping's predicted effects for the last column of S."""
        last = np.eye(self.pattern.shared)[-1:]
        self.differentiate(theta, 0.0, last)
        return self.effects(last[0])

    def conditional_covariances(self, theta: np.ndarray) -> list[np.ndarray]:
        """After `eliminate`, the covariance of each level's effects given the data (levels, terms, terms)."""
        self.differentiate(theta, 1.0, np.zeros((0, self.pattern.shared)))
        blocks = [own_blocks(self.pattern, k, self.space.adjoint) for k in range(len(self.sizes))]
        return self.in_model_order(
            [
                (np.kron(t, t) @ block.reshape(t.size, -1)).T.reshape(-1, *t.shape)
                for t, block in zip(self.transforms, blocks, strict=True)
            ]
        )
