"""From a design to its Fit."""

import hashlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from mixladder.engines.gaussian.kenward_roger import kenward_roger
from mixladder.engines.identifiability import absorbed, confounded, structure_is_redundant
from mixladder.engines.likelihoods import gaussian_likelihood, general_likelihood, quadrature_points
from mixladder.engines.solution import Solution
from mixladder.fitting import status
from mixladder.fitting.estimates import FittedGrouping, FittedScale, FittedStructure, Optimiser
from mixladder.fitting.fit import Fit
from mixladder.fitting.notes import design_notes
from mixladder.model.design import Design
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
        mean_variance=float((covariance * (grouping.z.T @ grouping.z)).sum()) / len(grouping.z),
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


def _residual_variance(design: Design, solution: Solution) -> float:
    variance = design.family.latent_variance(float(design.y.mean()), solution.dispersion)
    if design.structure:
        variance *= float(np.mean(design.structure.row_scales(solution.residual_values) ** 2))
    return variance


def _digest(design: Design) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(design.y))
    digest.update(np.packbits(design.used))
    digest.update(np.ascontiguousarray(design.response.trials))
    return digest.hexdigest()[:32]


def _fit(design: Design, method: str, solution: Solution, verdict: status.Verdict) -> Fit:
    search, point = solution.search, solution.search.optimum.point
    profiled = len(design.terms) + 1 if design.family.name == "gaussian" else 0
    return Fit(
        formula=design.formula.text,
        options=design.options,
        family=design.family.name,
        event=design.response.event,
        method=method,
        quadrature_points=quadrature_points(design),
        n=len(design.y),
        loglik=solution.loglik,
        parameters=len(point.parameters) + profiled,
        status=verdict.status,
        explanation=verdict.explanation,
        notes=tuple(design_notes(design)),
        terms=design.terms,
        coefficients=solution.coefficients,
        covariance=solution.covariance,
        covariance_changes=solution.covariance_changes,
        dispersion=solution.dispersion,
        groupings=tuple(map(_fitted_grouping, design.groupings, solution.random_covariances, strict=False)),
        structure=_fitted_structure(design.structure, solution.residual_values) if design.structure else None,
        fixed_variance=float((design.x @ solution.coefficients).var(ddof=1)),
        residual_variance=_residual_variance(design, solution),
        rows_digest=_digest(design),
        encoding=design.encoding,
        dropped=design.dropped,
        aliases=design.aliases,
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
    if fit.options.degrees_of_freedom != "kenward_roger" or not fit.usable or not fit.terms:
        return fit
    if fit.method == "ml":
        note = "Kenward and Roger's method needs REML, so the tests of this ML fit are by Satterthwaite's."
        return replace(fit, notes=(*fit.notes, note))
    adjusted, changes = kenward_roger(fit.design, fit.values)
    return replace(fit, adjusted_covariance=adjusted, covariance_changes=changes)


def _gaussian_fits(design: Design, methods: tuple[str, ...]) -> Iterator[Fit]:
    """They share one pass over the rows, and each starts where the last ended."""
    likelihood = gaussian_likelihood(design)
    system, start = likelihood.system, None
    problem = status.explain_confounding(design, confounded(system, residual=True))
    if not problem and design.structure and structure_is_redundant(system, design.structure):
        problem = status.explain_redundancy(design)
    under_reml = (
        status.explain_absorption(design, absorbed(system, likelihood.p)) if "reml" in methods else ""
    )
    for method in methods:
        solution = likelihood.solve(method == "reml", start)
        verdict = status.judge(
            design, system, solution.search, problem or (under_reml if method == "reml" else "")
        )
        start = solution.search.optimum.point.parameters if verdict.status == "converged" else None
        yield _with_chosen_tests(_fit(design, method, solution, verdict))


def _general_fit(design: Design) -> Fit:
    likelihood = general_likelihood(design)
    system = likelihood.system
    system.accumulate()
    # A single trial's variance follows from its mean, so an effect for each row cannot be seen.
    one_trial = design.family.name == "binomial" and np.max(design.response.trials) == 1
    problem = status.explain_confounding(design, confounded(system, residual=bool(one_trial)))
    solution = likelihood.solve()
    if (runaway := likelihood.glm.runaway) is not None:
        return _fit(design, "ml", solution, status.separated(design, likelihood.transform @ runaway))
    return _fit(design, "ml", solution, status.judge(design, system, solution.search, problem))


def fit_design(design: Design, methods: tuple[str, ...]) -> list[Fit]:
    """A fit by each of "ml" and "reml" that is asked for. Other families than the Gaussian have only ML."""
    further = sum(grouping.effects for grouping in design.groupings[1:])
    with one_blas_thread() if further < _WORTH_THREADS else nullcontext():
        if design.family.name == "gaussian":
            return list(_gaussian_fits(design, methods))
        return [_general_fit(design)] * len(methods)
