"""One fit from a model's fits to several imputed data sets. Its tests and intervals follow Rubin's rules."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from mixladder.errors import MixladderError
from mixladder.fitting.estimates import Estimates, FittedPredictor
from mixladder.fitting.fit import Fit
from mixladder.fitting.rubin import Imputations
from mixladder.fitting.uncentring import uncentred
from mixladder.model.design import Design

MOST_LEFT_OUT = 0.1  # the share of data sets whose fits may fail


def _averaged(each: Sequence[Any], *names: str) -> dict[str, Any]:
    """These fields' means, each in the type that it has."""
    means: dict[str, Any] = {name: np.mean([getattr(one, name) for one in each], axis=0) for name in names}
    for name, mean in means.items():
        if not isinstance(like := getattr(each[0], name), np.ndarray):
            means[name] = tuple(mean.tolist()) if isinstance(like, tuple) else mean.tolist()
    return means


def _alike[T](each: Iterable[Sequence[T]], *names: str) -> tuple[T, ...]:
    return tuple(replace(own[0], **_averaged(own, *names)) for own in zip(*each, strict=True))  # type: ignore[type-var]


def _predictor(each: Sequence[FittedPredictor]) -> dict[str, Any]:
    groupings = _alike((one.groupings for one in each), "covariance", "mean_variance")
    return _averaged(each, "coefficients") | {"groupings": groupings}


def _variances(fits: Sequence[Estimates]) -> dict[str, Any]:
    means = _averaged(fits, "loglik", "dispersion", "fixed_variance", "residual_variance", "threshold_values")
    if structures := [fit.structure for fit in fits if fit.structure]:
        scales = _alike((each.scales for each in structures), "ratios")
        means["structure"] = replace(structures[0], scales=scales, **_averaged(structures, "correlations"))
    return means


def _variance_errors(fits: Sequence[Estimates]) -> np.ndarray | None:
    """By the same rule as the coefficients' covariance, since the two largely cancel in an averaged mean."""
    if not (own := [fit.variance_errors for fit in fits if fit.variance_errors is not None]):
        return None
    covariances = (
        [each.covariance for part in fit.predictors.values() for each in part.groupings] for fit in fits
    )
    values = [
        np.concatenate([fit.all_coefficients, *map(np.ravel, each)])
        for fit, each in zip(fits, covariances, strict=True)
    ]
    return np.mean(own, 0) + (1 + 1 / len(fits)) * np.cov(values, rowvar=False)[-len(own[0]) :]


def pool(fits: Sequence[Estimates], design: Design) -> Fit:
    """`fits` are centred fits with one encoding, and `design` is that of any of their data sets."""
    usable = [fit for fit in fits if fit.usable]
    if len(usable) < max(2, (1 - MOST_LEFT_OUT) * len(fits)):
        failed = next(fit for fit in fits if not fit.usable)
        why = f"In {len(fits) - len(usable)} of {len(fits)} imputed data sets: {failed.explanation}"
        pooled = replace(Fit(**failed.stored), explanation=why)
        return pooled if design.centred is design else uncentred(pooled, design)
    if len(set(map(attrgetter("terms", "categories"), usable))) > 1:
        raise MixladderError(
            "Its terms are not the same in every imputed data set, since some lack a label or a combination of "
            "labels. Merge the rare labels."
        )
    single = sorted(usable, key=attrgetter("status"))[len(usable) // 2]  # singular if most are
    within = np.mean(
        [
            fit.all_covariance if fit.adjusted_covariance is None else fit.adjusted_covariance
            for fit in usable
        ],
        0,
    )
    between = np.cov([fit.all_coefficients for fit in usable], rowvar=False).reshape(within.shape)
    deviances = np.array([fit.deviance if fit.usable else np.nan for fit in fits])
    imputations = Imputations(len(usable), within, between, single.all_covariance, deviances)
    total, terms = within + imputations.added, len(single.terms)
    left_out = (
        f"{len(fits) - len(usable)} of {len(fits)} imputed data sets gave no usable fit, and are left out."
    )
    changes = {
        "imputations": imputations,
        "covariance": total[:terms, :terms],
        "joint_covariance": None if single.joint_covariance is None else total,
        "variance_errors": _variance_errors(usable),
        "adjusted_covariance": None if single.adjusted_covariance is None else total,
        "parts": {
            name: replace(part, **_predictor([fit.parts[name] for fit in usable]))
            for name, part in single.parts.items()
        },
        "rows_digest": fits[0].rows_digest,
        "notes": (*single.notes, *[left_out] * (len(usable) < len(fits))),
    }
    pooled = Fit(**single.stored | _predictor(usable) | _variances(usable) | changes)
    return pooled if design.centred is design else uncentred(pooled, design)
