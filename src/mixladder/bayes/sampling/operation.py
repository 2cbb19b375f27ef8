"""A compiled density as one PyTensor operation."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import numba_funcify


class Density(Op):
    """From a position to a log density and its gradient."""

    def __init__(self, function: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> None:
        self.function = function

    def value(self, position: Any) -> Any:
        return self.make_node(position).outputs[0]

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [pt.as_tensor(inputs[0])], [pt.dscalar(), pt.dvector()])

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        value, output_storage[1][0] = self.function(inputs[0])
        output_storage[0][0] = np.asarray(value)

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> Any:
        return [cotangents[0] * outputs[1]]


@numba_funcify.register(Density)
def _call_from_numba(op: Density, **_: Any) -> Any:
    """For a user who samples `pymc_model`. The kernel behind it is compiled already, and holds the data."""

    def function(position: np.ndarray) -> tuple[float, np.ndarray]:
        return op.function(position)

    @numba.njit
    def density(position: np.ndarray) -> Any:
        with numba.objmode(value="float64", gradient="float64[::1]"):
            value, gradient = function(position)
        return np.asarray(value), gradient

    return density
