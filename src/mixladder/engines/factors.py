"""The covariance parameters θ: the lower triangle of a Cholesky factor for each block of correlated terms.

No entry is bounded. The deviance is smooth and even in each column of a factor, so a variance of zero is an
ordinary minimum and not a constraint.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

SINGULAR = 1e-3  # a level's signal this small beside its noise, as a ratio of standard deviations, is none


@cache
def lower(size: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(size)


def cholesky_of(root: np.ndarray) -> np.ndarray:
    """The lower triangle L with L L' = root root', also when that is singular."""
    return np.linalg.qr(root.T, mode="r").T


@dataclass(frozen=True)
class Block:
    grouping: int
    terms: slice  # among the grouping's terms
    parameters: slice  # in θ

    @property
    def size(self) -> int:
        return self.terms.stop - self.terms.start

    def factor(self, theta: np.ndarray) -> np.ndarray:
        matrix = np.zeros((self.size, self.size))
        matrix[lower(self.size)] = theta[self.parameters]
        return matrix


class Factors:
    """Maps θ to the flat array of each grouping's Λ that the kernels take. Entries past θ are left alone."""

    def __init__(self, block_sizes: Sequence[Sequence[int]]) -> None:
        self.blocks: list[Block] = []
        self.length = 0
        places: list[int] = []
        for k, sizes in enumerate(block_sizes):
            q, first = sum(sizes), 0
            for size in sizes:
                entries = [(first + a) * q + first + b for a in range(size) for b in range(a + 1)]
                parameters = slice(len(places), len(places) + len(entries))
                self.blocks.append(Block(k, slice(first, first + size), parameters))
                places += [self.length + entry for entry in entries]
                first += size
            self.length += q * q
        self.places = np.array(places, dtype=int)
        self.count = len(places)

    def expand(self, theta: np.ndarray) -> np.ndarray:
        flat = np.zeros(self.length)
        flat[self.places] = theta[: self.count]
        return flat

    def replace(self, theta: np.ndarray, factors: Sequence[np.ndarray]) -> np.ndarray:
        """θ with each block's factor set to the given lower triangle."""
        return np.concatenate([*(factor[lower(len(factor))] for factor in factors), theta[self.count :]])

    def identity(self, scale: float = 1.0) -> np.ndarray:
        return self.replace(np.empty(0), [scale * np.eye(block.size) for block in self.blocks])

    def inflate(self, theta: np.ndarray, variance: float) -> np.ndarray:
        """θ with `variance` added to every term's, which moves it off any boundary."""
        factors = [block.factor(theta) for block in self.blocks]
        return self.replace(
            theta, [cholesky_of(np.hstack([f, variance**0.5 * np.eye(len(f))])) for f in factors]
        )

    def singular(self, theta: np.ndarray) -> list[Block]:
        return [b for b in self.blocks if np.linalg.svd(b.factor(theta), compute_uv=False)[-1] < SINGULAR]

    def snap(self, theta: np.ndarray) -> np.ndarray:
        """θ with every direction whose variance is all but zero set to exactly zero."""
        parts = [np.linalg.svd(block.factor(theta)) for block in self.blocks]
        return self.replace(
            theta, [cholesky_of(part.U * np.where(part.S < SINGULAR, 0, part.S)) for part in parts]
        )
