"""From a design to its Fit."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from mixladder.engines import integrated
from mixladder.engines.gaussian.kenward_roger import kenward_roger
from mixladder.engines.identifiability import absorbed, confounded, structure_is_redundant
from mixladder.engines.likelihoods import gaussian_likelihood, integrated_problem, integrated_values
from mixladder.engines.search import Search
from mixladder.engines.system import System
from mixladder.fitting import status
from mixladder.fitting.estimates import (
    Estimates,
    FittedGrouping,
    FittedPredictor,
    FittedScale,
    FittedStructure,
    Optimiser,
)
from mixladder.fitting.fit import Fit
from mixladder.fitting.strata import find_strata
from mixladder.fitting.uncentring import uncentred
from mixladder.model.design import Design, LinearPredictor
from mixladder.model.drawing import Parameters, PartValues, linear_predictors
from mixladder.model.groupings import Grouping
from mixladder.model.residuals import Structure
from mixladder.threads import one_blas_thread

# Random effects after the first grouping's, which may fill a dense matrix of that size.
_WORTH_THREADS = 1_000


def _fitted_grouping(grouping: Grouping, covariance: np.ndarray) -> FittedGrouping:
    return FittedGrouping(
        name=grouping.name,
        columns=grouping.columns,
        count=grouping.count,
        terms=grouping.terms,
        blocks=grouping.blocks,
        covariance=covariance.tolist(),
        mean_variance=grouping.mean_variance(covariance),
    )


def _fitted_predictor(part: LinearPredictor, values: PartValues) -> FittedPredictor:
    return FittedPredictor(
        formula=part.formula.text,
        terms=part.terms,
        coefficients=values.coefficients,
        groupings=tuple(map(_fitted_grouping, part.groupings, values.random_covariances, strict=True)),
        dropped=part.dropped,
        aliases=part.aliases,
    )


def _fitted_structure(structure: Structure, values: np.ndarray) -> FittedStructure:
    coefficients, ratios = structure.split(values)
    names, visits = (
        (structure.correlation.names, structure.correlation.visits) if structure.correlation else ([], ())
    )
    scales = (
        FittedScale(scale.column, scale.levels, tuple(own.tolist()))
        for scale, own in zip(structure.scales, ratios, strict=True)
    )
    return FittedStructure(tuple(names), tuple(coefficients.tolist()), visits, tuple(scales))


def _residual_variance(design: Design, values: Parameters) -> float:
    mean = float(design.y.mean() / np.mean(design.response.trials))
    variance = design.family.latent_variance(mean, values.dispersion)
    if design.structure:
        variance *= float(np.mean(design.structure.row_scales(values.residual_values) ** 2))
    return variance


def _digest(design: Design) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(design.y))
    digest.update(np.packbits(design.used))
    digest.update(np.ascontiguousarray(design.response.trials))
    if design.family.censored:  # Likelihoods compare only where the same rows are at a limit.
        digest.update(np.packbits([design.y <= design.response.below, design.y >= design.response.above]))
    return digest.hexdigest()[:32]


def _fit(design: Design, values: Parameters, search: Search, verdict: status.Verdict, **found: Any) -> Fit:
    """`found` holds the fields that each engine has its own way to."""
    point = search.optimum.point
    return Fit(
        **vars(_fitted_predictor(design, values)),
        **found,
        spec=design.spec,
        family=design.family.name,
        event=design.response.event,
        categories=design.response.categories,
        n=len(design.y),
        status=verdict.status,
        explanation=verdict.explanation,
        dispersion=values.dispersion,
        threshold_values=tuple(values.thresholds.tolist()),
        parts={name: _fitted_predictor(part, values.parts[name]) for name, part in design.parts.items()},
        structure=_fitted_structure(design.structure, values.residual_values) if design.structure else None,
        fixed_variance=float((design.x @ values.coefficients).var(ddof=1)),
        residual_variance=_residual_variance(design, values),
        rows_digest=_digest(design),
        encoding=design.encoding,
        optimiser=Optimiser(
            evaluations=search.evaluations,
            restarts=search.restarts,
            converged=search.optimum.converged,
            parameters=tuple(point.parameters.tolist()),
            largest_gradient=float(np.abs(np.nan_to_num(point.gradient)).max(initial=0)),
        ),
        source=design,
    )


def _with_chosen_tests(fit: Fit) -> Fit:
    if fit.spec.degrees_of_freedom != "kenward_roger" or not fit.usable or not fit.terms:
        return fit
    if fit.method == "ml":
        note = "Kenward and Roger's method needs REML, so the tests of this ML fit are by Satterthwaite's."
        return replace(fit, notes=(*fit.notes, note))
    adjusted, changes = kenward_roger(fit.design, fit.values)
    return replace(fit, adjusted_covariance=adjusted, covariance_changes=changes)


def _gaussian_fits(design: Design, methods: Sequence[str], near: Estimates | None) -> Iterator[Fit]:
    """They share one pass over the rows, and each starts where the last ended."""
    likelihood = gaussian_likelihood(design)
    system, start = likelihood.system, np.array(near.optimiser.parameters) if near else None
    problem = status.explain_confounding(design, confounded(system, residual=True))
    if not problem and design.structure and structure_is_redundant(system, design.structure):
        problem = status.explain_redundancy(design)
    under_reml = (
        status.explain_absorption(design, absorbed(system, likelihood.p)) if "reml" in methods else ""
    )
    for method in methods:
        solution = likelihood.solve(method == "reml", start)
        theta = solution.search.optimum.point.parameters
        singular = [
            ("mean", system.order[block.grouping], block.terms) for block in system.factors.singular(theta)
        ]
        verdict = status.judge(
            design, solution, solution.search, singular, problem or (under_reml if method == "reml" else "")
        )
        start = theta if verdict.status == "converged" else None
        found = {
            "method": method,
            "quadrature_points": 1,
            "loglik": solution.loglik,
            "parameters": len(theta) + len(design.terms) + 1,
            "covariance": solution.covariance,
            "covariance_changes": solution.covariance_changes,
            "notes": tuple(status.design_notes(design)),
        }
        yield _with_chosen_tests(_fit(design, solution, solution.search, verdict, **found))


def _confounding(design: Design) -> Iterator[str]:
    # A single trial's or rating's variance follows from its mean, so an effect for each row cannot be seen.
    no_room = {
        "mean": design.response.is_binary or design.family.ordered or design.family.normal,
        "zero": True,
    }
    for name, part in design.predictors.items():
        system = System(part.groupings, len(design.y), 1)
        system.shared[:] = 0.0
        system.accumulate()
        yield status.explain_confounding(part, confounded(system, residual=no_room.get(name, False)))


def _parameters(design: Design, estimate: integrated.Estimate) -> Parameters:
    own = {
        name: PartValues(estimate.coefficients[name], estimate.covariances[name])
        for name in design.predictors
    }
    values = Parameters(
        **vars(own.pop("mean")),
        dispersion=1.0,
        residual_values=np.empty(0),
        thresholds=estimate.coefficients.get("thresholds", np.empty(0)),
        parts=own,
    )
    if "dispersion" not in own:
        return replace(values, dispersion=float(np.exp(estimate.coefficients.get("dispersion", [0.0])[0])))
    # One number for all rows: the root of the mean variance for σ, and otherwise the geometric mean.
    logs = linear_predictors(design, values)["dispersion"]
    groupings = design.parts["dispersion"].groupings
    for grouping, covariance in zip(groupings, estimate.covariances["dispersion"], strict=True):
        logs += design.family.normal * ((grouping.z @ covariance) * grouping.z).sum(axis=1)
    typical = np.exp(2 * logs).mean() ** 0.5 if design.family.normal else np.exp(logs.mean())
    return replace(values, dispersion=float(typical))


def _variance_errors(design: Design, estimate: integrated.Estimate) -> np.ndarray | None:
    own = [
        errors for name in design.predictors for each in estimate.covariance_errors[name] for errors in each
    ]
    return np.vstack(own) @ np.vstack([estimate.errors, *own]).T if own else None


def _integrated_fit(design: Design, near: Estimates | None) -> Fit:
    problem = next(filter(None, _confounding(design)), "")
    asked = design.spec.quadrature_points
    estimate = integrated.solve(
        integrated_problem(design), 1 if problem else asked, integrated_values(near.values) if near else None
    )
    values, p = _parameters(design, estimate), len(design.terms)
    covariance = estimate.errors @ estimate.errors.T
    verdict = status.judge_integrated(design, values, estimate, problem)
    fit = _fit(
        design,
        values,
        estimate.search,
        verdict,
        method="ml",
        quadrature_points=estimate.points,
        loglik=estimate.loglik,
        parameters=estimate.parameters,
        covariance=covariance[:p, :p],
        covariance_changes=np.empty((0, p, p)),
        joint_covariance=covariance,
        variance_errors=_variance_errors(design, estimate),
        notes=(*status.design_notes(design), *status.integration_notes(design, values, estimate)),
    )
    return replace(fit, strata=find_strata(design, fit.positions, covariance))


def _shape(model: Design | Estimates) -> list[object]:
    return [
        (name, part.terms, [(grouping.name, grouping.terms, grouping.blocks) for grouping in part.groupings])
        for name, part in model.predictors.items()
    ] + [model.spec.residuals, model.spec.variance_by, model.encoding.origins]


def _can_start(design: Design, near: Estimates) -> bool:
    """Whether the fit's parameters mean for this design what they did for its own."""
    return (
        near.status == "converged"
        and _shape(design) == _shape(near)
        and (design.family, design.response.categories) == (near.family_object, near.categories)
        and (design.structure.count if design.structure else 0) == len(near.values.residual_values)
    )


def fit_design(design: Design, methods: Sequence[str], near: Fit | None = None) -> list[Fit]:
    """A fit by each of "ml" and "reml" that is asked for; only a plain Gaussian model has two that differ.

    The search starts from `near`, if that is a fit of the same model.
    """
    centred = design.centred
    start = near.centred if near and _can_start(centred, near.centred) else None
    further = sum(grouping.effects for grouping in design.groupings[1:])
    with one_blas_thread() if further < _WORTH_THREADS else nullcontext(), np.errstate(all="ignore"):
        if design.family.exact:
            fits = list(_gaussian_fits(centred, methods, start))
        else:
            fits = [_integrated_fit(centred, start)] * len(methods)
    return fits if centred is design else [uncentred(fit, design) for fit in fits]
