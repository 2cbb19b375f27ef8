"""Parallel growth: whether subjects who change more in one outcome change more in another."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import msgspec
import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from mixladder.data.groups import groups_of
from mixladder.data.prepare.enrolment import KEPT
from mixladder.data.transforms import with_derived
from mixladder.engines.factors import SINGULAR
from mixladder.engines.multivariate import Multivariate, correlation_limit
from mixladder.engines.optimiser import Optimum, error_directions
from mixladder.engines.subject_sums import Projection
from mixladder.errors import MixladderError, listing
from mixladder.growth.steps import ParallelSettings
from mixladder.growth.tables import ignored, z_table
from mixladder.model.basis import independent, triangle
from mixladder.model.design import Design, build_design
from mixladder.model.encoding import INTERCEPT
from mixladder.model.ladders import resolve_rung
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Name

FEWEST_SUBJECTS = 5  # with both of any two outcomes
RESIDUAL = "Residual"
_STEP = 1e-4


class _Visits:
    """Every row that the study keeps at which any of the outcomes was measured."""

    def __init__(self, outcomes: tuple[str, ...], results: Results) -> None:
        sample, rows = results.sample, results.enrolled
        if sample.subject is None:
            raise MixladderError("parallel needs subjects who were seen more than once.")
        plain = msgspec.structs.replace(sample, outcome=outcomes[0], trials=None, offset=None)
        self._formula = replace(parse_formula(str(resolve_rung("B", plain, {}).formula)), random=())
        clock, self.term = str(sample.time or sample.model_time), str(sample.time or sample.visit)
        needed = [*sample.subject.columns, clock, *self._formula.predictors]
        rows = with_derived(
            rows[rows[KEPT]] if KEPT in rows else rows, [*needed, *outcomes], results.transforms
        )
        rows = rows.dropna(subset=needed).dropna(subset=list(outcomes), how="all")
        self.outcomes, self.designs = outcomes, [self._design(name, rows) for name in outcomes]
        self.y, self.level = rows[list(outcomes)].to_numpy(float), sample.subject.name
        self.seen, subjects = ~np.isnan(self.y), groups_of(rows, sample.subject.columns)
        self.codes, self.subjects = subjects.codes, subjects.count
        time = rows[clock].to_numpy(float)
        origin = time.min() if sample.time_origin is None else sample.time_origin
        # Effects of Z's columns, times this, are the intercept at the origin and the slope.
        self.to_own = np.array([[1, (origin - time.mean()) / time.std()], [0, 1 / time.std()]])
        self.to_own *= (size := np.sqrt(self.subjects / len(time)))
        self.z = size * np.column_stack([np.ones(len(time)), (time - time.mean()) / time.std()])
        self.scales = np.array([self._scatter(m) for m in range(len(outcomes))])
        self._require_pairs()

    def _design(self, name: str, rows: pd.DataFrame) -> Design:
        if not is_number(rows[name]) or rows[name].nunique() < 3:
            kind = "has fewer than three values" if is_number(rows[name]) else "holds labels"
            raise MixladderError(f'parallel names "{name}", which {kind}. It takes measured outcomes.')
        return build_design(replace(self._formula, response=Name(name)), rows, ModelSpec(family="gaussian"))

    def _scatter(self, m: int) -> float:
        """An outcome's standard deviation about each subject's own line."""
        y, name = self.designs[m].y, self.outcomes[m]
        lines = Projection(self.z[self.seen[:, m]], pd.factorize(self.codes[self.seen[:, m]])[0])
        if lines.rank == len(y):
            raise MixladderError(
                f'parallel names "{name}", which no subject has at three or more times, so that differences in '
                "change cannot be told from error."
            )
        scatter = np.linalg.norm(lines.split(y[:, None] - y.mean())[1]) / np.sqrt(len(y) - lines.rank)
        if scatter < 1e-7 * y.std():
            raise MixladderError(
                f'parallel names "{name}", which is constant or a straight line for every subject.'
            )
        return float(scatter)

    def _require_pairs(self) -> None:
        has = pd.DataFrame(self.seen).groupby(self.codes).any().to_numpy()
        for pair in combinations(range(len(self.outcomes)), 2):
            if (both := has[:, pair].all(axis=1).sum()) < FEWEST_SUBJECTS:
                names = listing(f'"{self.outcomes[m]}"' for m in pair)
                raise MixladderError(
                    f"parallel needs {FEWEST_SUBJECTS} subjects with both {names}, and there are {both}."
                )
        columns = np.hstack([self.z, self.y])[self.seen.all(axis=1)].T
        if columns.shape[1] > 2 * len(columns):
            kept = independent(triangle(columns), centred=True)[0]
            for name in (name for place, name in enumerate(self.outcomes, 2) if place not in kept):
                raise MixladderError(
                    f'parallel names "{name}", which follows exactly from the others. Leave it out.'
                )


def check(settings: ParallelSettings, results: Results) -> None:
    _Visits(settings.outcomes, results)


class _Joint:
    """The fitted model."""

    def __init__(self, visits: _Visits) -> None:
        self.visits, xs = visits, [design.x for design in visits.designs]
        self.model = Multivariate(visits.y, xs, visits.z, visits.codes, visits.scales)
        self.search = self.model.solve()
        self.optimum: Optimum = self.search.optimum
        if not self.optimum.converged:
            raise MixladderError("The joint model did not converge. Try fewer outcomes under parallel.")
        self.to_own = np.kron(np.diag(visits.scales), visits.to_own)
        self.factor, self.residual = self.model.factors(self.optimum.point.parameters)
        self.fit = self.model.evaluate(self.factor, self.residual)

    def _correlations(self, theta: np.ndarray) -> list[np.ndarray]:
        factor, residual = self.model.factors(theta)
        roots = (
            root / np.linalg.norm(root, axis=1, keepdims=True) for root in (self.to_own @ factor, residual)
        )
        return [np.clip(root @ root.T, -1, 1) for root in roots]

    def _profiled(self, estimate: float, first: int, second: int, z: float) -> dict[str, object]:
        rise = self.model.profile(self.optimum.point, first, second)
        lower, upper = (correlation_limit(rise, estimate, z, side) for side in (-1, 1))
        return {"lower": lower, "upper": upper, "p": chdtrc(1, rise(0.0)), "interval": "profile"}

    def correlations(self, z: float) -> Iterator[dict[str, object]]:
        """Those of slopes with slopes come first."""
        visits, theta = self.visits, self.optimum.point.parameters
        estimates = self._correlations(theta)
        moved = [self._correlations(theta + _STEP * error) for error in error_directions(self.optimum).T]
        effects = list(product(visits.outcomes, (INTERCEPT, visits.term)))
        names = effects, [(name, "") for name in visits.outcomes]
        varies = np.linalg.norm(self.to_own @ self.factor, axis=1) > SINGULAR * np.linalg.norm(
            self.to_own, axis=1
        )
        known = np.outer(varies, varies), visits.seen.T @ visits.seen
        cells = [(kind, *pair) for kind in (0, 1) for pair in combinations(range(len(names[kind])), 2)]
        of_slopes = [(kind, a, b) for kind, a, b in cells if not kind and a % 2 and b % 2]
        for kind, a, b in dict.fromkeys([*of_slopes, *cells]):
            estimate = estimates[kind][a, b] if known[kind][a, b] else np.nan
            row: dict[str, object] = {"level": RESIDUAL if kind else visits.level, "estimate": estimate}
            row |= dict(
                zip(("outcome", "term", "outcome2", "term2"), names[kind][a] + names[kind][b], strict=True)
            )
            if (kind, a, b) in of_slopes:
                row |= self._profiled(np.nan_to_num(estimate), a, b, z)
            elif abs(estimate) < 1 - SINGULAR:
                se = (
                    np.linalg.norm([each[kind][a, b] - estimate for each in moved])
                    / _STEP
                    / (1 - estimate**2)
                )
                lower, upper = np.tanh(np.arctanh(estimate) + z * se * np.array([-1, 1]))
                row |= {
                    "lower": lower,
                    "upper": upper,
                    "p": 2 * ndtr(-abs(np.arctanh(estimate)) / se),
                    "interval": "wald",
                }
            yield row


@np.errstate(all="ignore")
def parallel(settings: ParallelSettings, results: Results) -> Outputs:
    joint = _Joint(visits := _Visits(settings.outcomes, results))
    fit, sample, outcomes = joint.fit, results.sample, list(visits.outcomes)
    columns = ["level", "outcome", "term", "outcome2", "term2", "estimate", "lower", "upper", "p", "interval"]
    table = pd.DataFrame(joint.correlations(ndtri(0.5 + settings.level / 2)), columns=columns)
    signs = [table["lower"] > 0, table["upper"] < 0]
    terms = [
        (name, term) for name, design in zip(outcomes, visits.designs, strict=True) for term in design.terms
    ]
    tests = z_table(fit.coefficients, np.sqrt(fit.covariance.diagonal()), settings.level)
    spreads = np.linalg.norm(joint.to_own @ joint.factor, axis=1)
    slopes = (fit.effects @ joint.to_own.T)[:, 1::2]
    whole = {
        "loglik": -fit.deviance / 2,
        "parameters": len(terms) + len(joint.optimum.point.parameters),
        "subjects": visits.subjects,
        "visits": len(visits.y),
        "incomplete_visits": (~visits.seen).any(axis=1).sum(),
        "singular": joint.search.singular,
        "ignored": ignored(each.name for each in (*sample.clusters, sample.occasions) if each),
    }
    each = {
        "outcome": outcomes,
        "n": visits.seen.sum(axis=0),
        "intercept_sd": spreads[::2],
        "slope_sd": spreads[1::2],
        "residual_sd": visits.scales * np.linalg.norm(joint.residual, axis=1),
    }
    return {
        "parallel_correlations": table.assign(
            conclusion=np.select(signs, ["positive", "negative"], "unclear")
        ),
        "parallel_effects": pd.DataFrame(terms, columns=["outcome", "term"]).join(tests),
        "parallel_outcomes": pd.DataFrame(each),
        "parallel_fit": pd.DataFrame([whole]),
        # In the subjects' own order, a figure's points would say who is who.
        "parallel_slopes": pd.DataFrame(slopes[np.lexsort(slopes.T)], columns=outcomes),
    }
