"""A density's data as one array, so that PyMC's graph is the same for every model, and small.

The array holds 64-bit integers, and a part that is numbers keeps their bits. It starts with the length of the
position and then where each part begins. A density is a C function of three addresses: the position, that array,
and room for the log density followed by its gradient.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import carray, types

from mixladder.engines.kernels.compiled import inlined

type Packed = np.ndarray

SIGNATURE = types.void(types.voidptr, types.voidptr, types.voidptr)
_HEADER = 2  # the lengths of the position and of the array


def pack(dimensions: int, parts: Sequence[Any]) -> Packed:
    arrays = [np.ravel(part) for part in parts]
    words = [each if each.dtype.kind == "i" else each.astype(float).view(np.int64) for each in arrays]
    starts = np.cumsum([_HEADER + len(parts) + 1, *map(len, words)])
    return np.concatenate([[dimensions, starts[-1]], starts, *words])


@inlined
def integer_part(packed: Packed, k: int) -> np.ndarray:
    return packed[packed[_HEADER + k] : packed[_HEADER + k + 1]]


@inlined
def number_part(packed: Packed, k: int) -> np.ndarray:
    return integer_part(packed, k).view(np.float64)


@inlined
def at_addresses(position: Any, packed: Any, out: Any) -> tuple[np.ndarray, Packed, np.ndarray]:
    dimensions, length = carray(packed, _HEADER, np.int64)
    return (
        carray(position, dimensions, np.float64),
        carray(packed, length, np.int64),
        carray(out, dimensions + 1, np.float64),
    )
