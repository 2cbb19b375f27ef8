"""`mixladder.fit`: from a formula and a table to a Fit."""

import hashlib

import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.estimation.gaussian import GaussianLikelihood
from mixladder.estimation.identifiability import absorbed, confounded
from mixladder.fitting import status
from mixladder.fitting.estimates import FittedGrouping, Optimiser
from mixladder.fitting.fit import Fit
from mixladder.model.design import Design, build_design
from mixladder.model.groupings import Grouping
from mixladder.syntax.formula import parse_formula


def _fitted(grouping: Grouping, covariance: np.ndarray) -> FittedGrouping:
    mean_variance = float((covariance * (grouping.z.T @ grouping.z)).sum()) / len(grouping.z)
    return FittedGrouping(
        grouping.name,
        grouping.columns,
        grouping.count,
        grouping.terms,
        grouping.blocks,
        covariance.tolist(),
        mean_variance,
    )


def _digest(design: Design) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(design.y))
    digest.update(np.packbits(design.used))
    return digest.hexdigest()[:32]


def fit_design(design: Design, methods: tuple[str, ...]) -> list[Fit]:
    """A fit by each method. They share one pass over the rows, and each starts where the last ended."""
    likelihood = GaussianLikelihood(design.shared, design.upper, design.groupings)
    system, start, fits = likelihood.system, None, []
    tangled = confounded(system, residual=True)
    for method in methods:
        problem = status.explain_confounding(design, tangled) if tangled else ""
        if method == "reml" and (spanned := absorbed(system, likelihood.p)):
            problem = status.explain_absorption(design, spanned)
        solution = likelihood.solve(method == "reml", start)
        search, point = solution.search, solution.search.optimum.point
        verdict, explanation = status.judge(design, system, search, problem)
        start = point.parameters if verdict == "converged" else None
        linear = design.x @ solution.coefficients
        fit = Fit(
            formula=design.formula.text,
            family="gaussian",
            method=method,
            n=len(design.y),
            loglik=solution.loglik,
            parameters=len(design.terms) + len(point.parameters) + 1,
            status=verdict,
            explanation=explanation,
            notes=tuple(status.design_notes(design)),
            terms=design.terms,
            coefficients=solution.coefficients,
            covariance=solution.covariance,
            covariance_changes=solution.covariance_changes,
            sigma=solution.dispersion,
            groupings=tuple(map(_fitted, design.groupings, solution.random_covariances)),
            fixed_variance=float(linear.var(ddof=1)),
            rows_digest=_digest(design),
            encoding=design.encoding,
            dropped=design.dropped,
            aliases=design.aliases,
            optimiser=Optimiser(
                search.evaluations,
                search.restarts,
                search.optimum.converged,
                tuple(point.parameters.tolist()),
                float(np.abs(point.gradient).max(initial=0)),
            ),
            source=design,
        )
        fits.append(fit)
    return fits


def fit(formula: str, data: pd.DataFrame, method: str = "reml") -> Fit:
    """Fit a mixed model, written as for lme4, by "reml" or "ml". Rows with a gap in its columns are left out."""
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise MixladderError(
            'fit takes a formula and then a pandas DataFrame: fit("y ~ x + (1 | id)", frame).'
        )
    if str(method).lower() not in ("ml", "reml"):
        raise MixladderError(f'method is "{method}", and must be "reml" or "ml".')
    return fit_design(build_design(parse_formula(formula), data), (method.lower(),))[0]
