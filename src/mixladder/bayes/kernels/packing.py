"""A density's data as one array of integers and one of numbers, so that PyMC's graph is the same for every model.

The integers start with where each part begins and ends. A density is a C function of four addresses: the position,
the integers, the numbers, and room for the log density followed by its gradient.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from mixladder.estimation.compiled import inlined

SIGNATURE = types.void(types.voidptr, types.voidptr, types.voidptr, types.voidptr)
_HEADER = 3  # the lengths of the position, the integers and the numbers


class Packed(NamedTuple):
    integers: np.ndarray
    numbers: np.ndarray


def pack(dimensions: int, parts: Sequence[Any]) -> Packed:
    arrays = [np.ravel(part) for part in parts]
    integers, numbers = [np.empty(0, np.int64)], [np.empty(0)]
    ends, places = {True: _HEADER + 2 * len(parts), False: 0}, []
    for array in arrays:
        whole = array.dtype.kind == "i"
        (integers if whole else numbers).append(array)
        places += [ends[whole], ends[whole] + len(array)]
        ends[whole] += len(array)
    header = [dimensions, ends[True], ends[False], *places]
    return Packed(np.concatenate([header, *integers]), np.concatenate(numbers))


@inlined
def integer_part(packed: Packed, k: int) -> np.ndarray:
    return packed.integers[packed.integers[_HEADER + 2 * k] : packed.integers[_HEADER + 2 * k + 1]]


@inlined
def number_part(packed: Packed, k: int) -> np.ndarray:
    return packed.numbers[packed.integers[_HEADER + 2 * k] : packed.integers[_HEADER + 2 * k + 1]]


@inlined
def at_addresses(
    position: Any, integers: Any, numbers: Any, out: Any
) -> tuple[np.ndarray, Packed, np.ndarray]:
    sizes = carray(integers, _HEADER, np.int64)
    packed = Packed(carray(integers, sizes[1], np.int64), carray(numbers, sizes[2], np.float64))
    return carray(position, sizes[0], np.float64), packed, carray(out, sizes[0] + 1, np.float64)
