"""Degrees of freedom from the level at which a contrast varies, for models without Satterthwaite's.

A term that is constant within clinics has as many observations as there are clinics, and so has a term whose slope
varies between them. Such terms span a subspace of the coefficients, which no change of origin or reference moves.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixladder.model.basis import inverse_triangle, triangle
from mixladder.model.design import Design
from mixladder.model.groupings import Grouping, is_nested


@dataclass(frozen=True)
class Stratum:
    df: float
    directions: list[list[float]]  # among all the coefficients, each one standard error long


class _Span(NamedTuple):
    """The combinations of a part's columns that one random effect could imitate."""

    grouping: Grouping
    term: str
    directions: np.ndarray


def _spans(columns: np.ndarray, groupings: tuple[Grouping, ...]) -> Iterator[_Span]:
    transform = inverse_triangle(triangle(columns))
    for grouping in groupings:
        for term, z in zip(grouping.terms, grouping.z.T, strict=True):
            sizes = np.sqrt(np.bincount(grouping.codes, z * z))
            sums = np.array([np.bincount(grouping.codes, z * column) for column in columns])
            projected = transform.T @ sums / np.where(sizes > 0, sizes, 1.0)
            shares, axes = np.linalg.eigh(projected @ projected.T)
            yield _Span(grouping, term, (transform @ axes[:, shares > 1 - 1e-9]).T)


def _freedom(span: _Span, spans: list[_Span]) -> int:
    """Its levels less its terms, and less what is left to any grouping that it is nested in."""
    outer = [
        other.grouping.count - len(other.directions)
        for other in spans
        if other.term == span.term
        and other.grouping.count < span.grouping.count
        and is_nested(span.grouping.codes, other.grouping.codes)
    ]
    return max(span.grouping.count - len(span.directions) - max([0, *outer]), 1)


def _rows_freedom(design: Design, coefficients: int, spans: list[_Span]) -> int:
    rows, family = len(design.y), design.family
    # Trials are independent given the effects, however many of them share a row of the table.
    if family.has_trials and not family.dispersion_name and not family.zero_part:
        rows = int(np.broadcast_to(design.response.trials, rows).sum())
    spare = (span.grouping.count - len(span.directions) for span in spans if span.grouping.count < rows)
    return max(rows - coefficients - max(spare, default=0), 1)


def find_strata(
    design: Design, positions: Mapping[str, slice], covariance: np.ndarray
) -> tuple[Stratum, ...]:
    """The outermost first, and last that of the rows, which has no directions. Empty without random effects."""
    if not any(part.groupings for part in design.predictors.values()):
        return ()
    scale = np.sqrt(covariance.diagonal())
    scale[~(scale > 0)] = 1.0
    precision = np.linalg.pinv(np.nan_to_num(covariance / np.outer(scale, scale)), hermitian=True)
    found, every = [], []
    for name, part in design.predictors.items():
        columns, places = part.shared[:-1], np.eye(len(covariance))[positions[name]]
        if part is design and design.family.ordered:  # Lowering every threshold is the intercept's work.
            constant = -np.eye(len(covariance))[positions["thresholds"]].sum(axis=0)
            columns, places = np.vstack([np.ones(len(design.y)), columns]), np.vstack([constant, places])
        every += (spans := list(_spans(columns, part.groupings)) if len(columns) else [])
        # Fixed effects for all of a grouping's levels leave it no variance, and so no stratum.
        for span in (span for span in spans if 0 < len(span.directions) < span.grouping.count):
            directions = span.directions @ places / scale
            lengths = np.sqrt(((directions @ precision) * directions).sum(axis=1, keepdims=True))
            unit = directions * scale / np.where(lengths > 0, lengths, 1.0)
            found.append((span.grouping.count, Stratum(float(_freedom(span, spans)), unit.tolist())))
    ordered = (stratum for _, stratum in sorted(found, key=lambda each: (each[0], each[1].df)))
    return (*ordered, Stratum(float(_rows_freedom(design, len(design.terms), every)), []))


def stratum_df(strata: tuple[Stratum, ...], contrasts: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each contrast, those of the outermost stratum that it has a part in."""
    df = np.full(len(contrasts), strata[-1].df if strata else np.inf)
    for stratum in strata[-2::-1]:
        part = np.square(contrasts @ np.transpose(stratum.directions)).sum(axis=1)
        df[part > 1e-10 * variances] = stratum.df
    return df
