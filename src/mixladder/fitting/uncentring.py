"""From a fit whose far-off numbers are measured from their middle, to the same fit as the user wrote it."""

from dataclasses import replace
from typing import Any

import numpy as np

from mixladder.fitting.estimates import Estimates
from mixladder.fitting.fit import Fit
from mixladder.model.design import Design


def _change_of_origin(centred: Fit, design: Design) -> np.ndarray:
    matrix, positions = np.eye(len(centred.all_coefficients)), centred.positions
    for name, part in design.predictors.items():
        dropped = list(part.dropped)
        whole = np.delete(centred.encoding.uncentring(part.formula.fixed), dropped, axis=1)
        change = part.aliases @ whole[dropped]
        if len(change) > len(part.terms):  # What the intercept would gain, the thresholds lose.
            matrix[positions["thresholds"], positions[name]], change = -change[0], change[1:]
        matrix[positions[name], positions[name]] = change + np.delete(whole, dropped, axis=0)
    return matrix


def uncentred(centred: Fit, design: Design) -> Fit:
    """`centred` is a fit of `design.centred`."""
    matrix, positions = _change_of_origin(centred, design), centred.positions
    coefficients = matrix @ centred.all_coefficients
    changed: dict[str, Any] = {}
    for name, part in centred.predictors.items():
        pairs = zip(part.groupings, part.random_uncentring(centred.encoding), strict=True)
        groupings = tuple(replace(own, covariance=(b @ own.covariance @ b.T).tolist()) for own, b in pairs)
        aliases, own = design.predictors[name].aliases, coefficients[positions[name]]
        changed[name] = replace(part, coefficients=own, aliases=aliases, groupings=groupings)
    corner = matrix[positions["mean"], positions["mean"]]
    adjusted, joint = centred.adjusted_covariance, centred.joint_covariance
    return replace(
        changed.pop("mean"),
        parts=changed,
        threshold_values=tuple(coefficients[positions.get("thresholds", slice(0))].tolist()),
        covariance=corner @ centred.covariance @ corner.T,
        covariance_changes=corner @ centred.covariance_changes @ corner.T,
        adjusted_covariance=None if adjusted is None else corner @ adjusted @ corner.T,
        joint_covariance=None if joint is None else matrix @ joint @ matrix.T,
        variance_errors=None,  # predictions are made with the centred fit
        encoding=design.encoding,
        from_middle=Estimates(**centred.stored),
        change_of_origin=matrix,
        source=design,
    )
