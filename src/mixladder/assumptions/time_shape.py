"""Whether a model's shape of time describes the means at each time."""

import math
from dataclasses import dataclass

import numpy as np

from mixladder.assumptions.refitting import formula_text
from mixladder.data.groups import groups_of
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.wald import FTest
from mixladder.syntax.evaluate import require_columns
from mixladder.syntax.formula import term_label
from mixladder.syntax.tree import Node, columns_of, quote

FEWEST_TIMES, MOST_TIMES = 3, 8
MOST_COLUMNS = 250
SLIGHT_GAP = 0.1  # in the outcome's standard deviations, or on the scale of a link


@dataclass(frozen=True)
class LackOfFit:
    categorical: Fit  # the model with the freer shape
    test: FTest | None  # None if that model has no usable fit
    largest_gap: float  # between the two models' means, on the scale of the linear predictor
    at_time: float
    shape: str  # "categorical", "quadratic" or "cubic"

    @property
    def slight(self) -> bool:
        """The residuals' spread counts too, since subjects who differ widely must not hide the change in each."""
        fit, unit = self.categorical, 1.0
        if fit.design.family.normal:
            unit = min(fit.design.y.std(), 2 * math.sqrt(fit.residual_variance))
        return bool(self.largest_gap < SLIGHT_GAP * unit)


def _added(narrow: Fit, wide: Fit) -> np.ndarray:
    """Contrasts of the wider model's coefficients that are zero in the narrower one."""
    x = np.column_stack([wide.design.x, np.ones(wide.n)]) if wide.design.family.ordered else wide.design.x
    norms, p = np.linalg.norm(x, axis=0), len(wide.terms)
    within = np.linalg.lstsq(x / norms, narrow.design.x / np.linalg.norm(narrow.design.x, axis=0))[0][:p]
    return np.linalg.svd(within).U[:, len(narrow.terms) :].T * norms[:p]


def _against(fit: Fit, terms: list[str], time: str, shape: str, columns: int) -> LackOfFit | None:
    if columns > MOST_COLUMNS:
        raise MixladderError(f"A freer shape would need about {columns:,} coefficients, too many to test.")
    points = None if fit.is_linear else fit.quadrature_points
    wider = fit.refit(
        formula=formula_text(fit.parsed, fit.outcome, list(dict.fromkeys(terms))),
        method="reml",
        quadrature_points=points,
    )
    if len(wider.terms) <= len(fit.terms):
        return None
    narrow, wide = fit.centred, wider.centred
    test = wide.joint_test(_added(narrow, wide)) if wide.usable else None
    gaps = wide.linear_predictor - narrow.linear_predictor
    gaps = np.abs(gaps - gaps.mean() if fit.design.family.ordered else gaps)
    # A curve strays furthest at times that few rows reach.
    at = np.argsort(gaps)[-1 if shape == "categorical" else int(0.95 * fit.n)]
    return LackOfFit(wider, test, float(gaps[at]), fit.design.table[time].iloc[at], shape)


def time_lack_of_fit(fit: Fit, time: str) -> LackOfFit | None:
    """Test a fit against its version with categorical time, by REML's F (Wald's test for other families).

    factor(time) takes the place of every variable that time fixes, in interactions too. It is None if time
    takes under 3 or over 8 values, or if the fit already has a mean for each.
    """
    table, factor = fit.design.table, f"factor({quote(time)})"
    require_columns([time], table.columns)
    if not FEWEST_TIMES <= table[time].nunique() <= MOST_TIMES or table[time].hasnans:
        return None
    times, fixed = groups_of(table, [time]), fit.parsed.fixed

    def spelt(variable: Node) -> str:
        of_time = all(times.lie_within(groups_of(table, [name])) for name in columns_of(variable))
        return factor if of_time else str(variable)

    spellings = {variable: spelt(variable) for variable in fixed.variables}
    terms = [":".join(dict.fromkeys(spellings[each] for each in term)) for term in fixed.terms]
    timed = [term for term, _ in fit.encoding.columns(fixed) if factor in map(spellings.get, term)]
    # A term that is a factor of time already gains no columns.
    linear = sum(
        not any(spellings[v] == factor and str(v) in fit.encoding.levels for v in term) for term in timed
    )
    if timed and not linear:
        return None
    return _against(fit, [factor, *terms], time, "categorical", len(fit.terms) + linear * (times.count - 2))


def time_curvature(fit: Fit, time: str, column: str) -> LackOfFit | None:
    """For a time with over 8 values: test a fit against its version with the next power of time.

    `column` is time as the formula has it. It is None unless that enters as a line or a parabola.
    """
    fixed, line = fit.parsed.fixed, quote(column)
    spelt = {str(variable) for variable in fixed.variables if column in columns_of(variable)}
    last, power = (f"I({line}^2)", 3) if len(spelt) > 1 else (line, 2)
    if fit.design.table[time].nunique() <= MOST_TIMES or spelt != {line, last} or line in fit.encoding.levels:
        return None
    timed = [list(map(str, term)) for term in fixed.terms if last in map(str, term)]
    added = [":".join(f"I({line}^{power})" if each == last else each for each in term) for term in timed]
    shape = "quadratic" if power == 2 else "cubic"
    return _against(fit, [*map(term_label, fixed.terms), *added], time, shape, 2 * len(fit.terms))
