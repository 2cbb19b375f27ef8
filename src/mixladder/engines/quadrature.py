"""Gauss-Hermite nodes."""

from itertools import product

import numpy as np


def hermite_grid(points: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Log weights and nodes (nodes, dimensions) that integrate a function shaped like exp(-|x|²/2) to about 1."""
    places, weights = np.polynomial.hermite_e.hermegauss(points)
    grid = np.array(list(product(range(points), repeat=dimensions)), int)
    return (np.log(weights / weights.sum()) + places**2 / 2)[grid].sum(axis=1), places[grid]
