"""Whether one model is a special case of another, judged by the spaces that their columns span.

So the answer does not depend on how a formula is written: on centring, units, contrasts or names.
"""

import hashlib
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import orth

from mixladder.model.design import Design, LinearPredictor

SKETCH_ROWS = 4096
TOLERANCE = 1e-6  # the sine of the largest angle between spaces that are taken to coincide
_CONTAINS = {  # the correlations that each can reproduce, given times that agree
    "ar1": {"ar1", "car1"},
    "car1": {"car1"},
    "compound": {"compound"},
    "toeplitz": {"ar1", "car1", "compound", "toeplitz"},
    "unstructured": {"ar1", "car1", "compound", "toeplitz", "unstructured"},
}


@dataclass(frozen=True)
class RandomSpace:
    """One set of correlated random effects."""

    partition: bytes  # the same for two groupings exactly when they group the rows alike
    columns: np.ndarray


@dataclass(frozen=True)
class SerialSpace:
    """A correlation between each subject's residuals."""

    kind: str
    partition: bytes
    subjects: int
    clock: np.ndarray  # spans the times that it can follow: any function of the visit, if it is unstructured


@dataclass(frozen=True)
class Spaces:
    fixed: np.ndarray
    offset: np.ndarray
    random: tuple[RandomSpace, ...]
    # spans the logarithm of the residual standard deviation; one column if that is constant
    scales: np.ndarray
    serial: SerialSpace | None
    ordered: bool = False  # whether the last fixed column is the constant, which thresholds stand for
    parts: dict[str, Spaces] = field(default_factory=dict)  # of the zeros and of any dispersion

    @property
    def variances(self) -> int:
        return sum(space.columns.shape[1] for space in self.random)


@lru_cache(maxsize=1)
def _sketch(rows: int) -> sparse.csc_array:
    """Random sums of the rows. They keep the linear relations among columns and almost surely add none."""
    if rows <= SKETCH_ROWS:
        return sparse.eye_array(rows, format="csc")
    # Each row goes into two sums, so that the indicators of two rare levels do not collapse into one.
    generator = np.random.default_rng(0)
    sums = generator.integers(SKETCH_ROWS, size=2 * rows, dtype=np.int32)
    starts = np.arange(0, 2 * rows + 1, 2, dtype=np.int32)
    return sparse.csc_array((generator.uniform(-1, 1, 2 * rows), sums, starts), shape=(SKETCH_ROWS, rows))


def _partition(codes: np.ndarray) -> bytes:
    return hashlib.sha1(pd.factorize(codes)[0], usedforsecurity=False).digest()


def _indicators(codes: np.ndarray) -> np.ndarray:
    rows = len(codes)
    return (_sketch(rows) @ sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)))).toarray()


def _serial_space(design: Design, constant: np.ndarray) -> SerialSpace | None:
    if not design.structure or not design.structure.correlation:
        return None
    kind, series = str(design.spec.residuals), design.structure.correlation.series
    if kind == "unstructured":
        clock = _indicators(series.times)
    elif kind == "compound":
        clock = constant
    else:
        clock = np.column_stack([constant, _sketch(len(design.y)) @ (series.times - series.times.mean())])
    return SerialSpace(kind, _partition(series.subjects), int(series.subjects.max()) + 1, clock)


def _own_spaces(part: LinearPredictor, constant: np.ndarray) -> Spaces:
    sketch, random = _sketch(len(part.offset)), []
    for grouping in part.groupings:
        partition, z = _partition(grouping.codes), sketch @ grouping.z
        random += [RandomSpace(partition, z[:, list(block)]) for block in grouping.blocks]
    return Spaces(sketch @ part.x, sketch @ part.offset, tuple(random), constant, None)


def spaces_of(design: Design) -> Spaces:
    """A design's spaces, in at most `SKETCH_ROWS` rows however many it has."""
    scales = constant = _sketch(len(design.y)) @ np.ones((len(design.y), 1))
    if design.structure and design.structure.scales:
        scales = orth(np.hstack([_indicators(scale.codes) for scale in design.structure.scales]), TOLERANCE)
    parts = {name: _own_spaces(part, constant) for name, part in design.parts.items()}
    if design.family.dispersion_name:
        parts.setdefault("dispersion", Spaces(constant, 0 * constant[:, 0], (), constant, None))
    own, ordered = _own_spaces(design, constant), design.family.ordered
    fixed = np.hstack([own.fixed, constant]) if ordered else own.fixed
    serial = _serial_space(design, constant)
    return replace(own, fixed=fixed, scales=scales, serial=serial, ordered=ordered, parts=parts)


def _within(small: np.ndarray, large: np.ndarray) -> bool:
    inner, outer = np.linalg.qr(small).Q, np.linalg.qr(large).Q
    return bool(np.linalg.norm(inner - outer @ (outer.T @ inner)) < TOLERANCE)


def fixed_within(small: Spaces, large: Spaces) -> bool:
    """An offset of the smaller model alone is a coefficient of the larger held at 1."""
    gap = small.offset - large.offset
    return _within(small.fixed, large.fixed) and (not gap.any() or _within(gap[:, None], large.fixed))


def same_reml_scale(first: Spaces, second: Spaces) -> bool:
    """REML likelihoods compare only if the fixed columns have the same span and the same volume."""
    if not (fixed_within(first, second) and fixed_within(second, first)):
        return False
    volumes = [np.log(np.abs(np.linalg.qr(each.fixed).R.diagonal())).sum() for each in (first, second)]
    return bool(abs(volumes[0] - volumes[1]) < TOLERANCE)


def _unmatched(small: Spaces, large: Spaces) -> list[RandomSpace]:
    """Each correlated set must lie inside one set: `(x | g)` is not inside `(x || g)`."""
    return [
        inner
        for inner in small.random
        if not any(
            inner.partition == outer.partition and _within(inner.columns, outer.columns)
            for outer in large.random
        )
    ]


def _absorbed(effects: RandomSpace, small: Spaces, serial: SerialSpace | None) -> bool:
    """Whether a larger model's `serial` correlation can stand in for random effects of the smaller."""
    if serial is None or serial.partition != effects.partition:
        return False
    if serial.kind == "unstructured":
        return _within(effects.columns, serial.clock) and _within(small.scales, serial.clock)
    is_intercept = small.scales.shape[1] == 1 and _within(effects.columns, small.scales)
    return is_intercept and "compound" in _CONTAINS[serial.kind]


def _serial_within(inner: SerialSpace | None, outer: SerialSpace | None) -> bool:
    if inner is None or outer is None:
        return inner is None
    alike = inner.partition == outer.partition and inner.kind in _CONTAINS[outer.kind]
    return alike and _within(inner.clock, outer.clock)


def spaces_within(small: Spaces, large: Spaces) -> bool:
    """Whether the larger model can give any mean and covariance that the smaller can, in each part of that."""
    return (
        fixed_within(small, large)
        and _within(small.scales, large.scales)
        and _serial_within(small.serial, large.serial)
        and all(_absorbed(effects, small, large.serial) for effects in _unmatched(small, large))
        and all(
            name in large.parts and spaces_within(own, large.parts[name]) for name, own in small.parts.items()
        )
    )


def bounded_parameters(small: Spaces, large: Spaces) -> int:
    """How many parameters of the larger model the smaller holds at the edge of their range.

    A part that the smaller lacks, its extra zeros or its overdispersion, is at its own edge.
    """
    kept = small.variances - sum(effects.columns.shape[1] for effects in _unmatched(small, large))
    positive_correlation = small.serial is None and large.serial is not None and large.serial.kind == "car1"
    parts = (
        bounded_parameters(small.parts[name], own) if name in small.parts else 1 + own.variances
        for name, own in large.parts.items()
    )
    return large.variances - kept + positive_correlation + sum(parts)


def constraints(small: Spaces, large: Spaces) -> np.ndarray:
    """The matrix L for which Lβ = 0 turns the larger model's fixed effects into the smaller's."""
    q, r = np.linalg.qr(large.fixed)
    combinations = np.linalg.solve(r, q.T @ small.fixed)
    return np.linalg.qr(combinations, mode="complete").Q[: len(r) - large.ordered, small.fixed.shape[1] :].T
