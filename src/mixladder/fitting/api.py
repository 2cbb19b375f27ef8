"""`mixladder.fit`: from a formula and a table to a Fit."""

from typing import Any

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.model.design import build_design
from mixladder.study.model_spec import choice, model_spec
from mixladder.syntax.formula import parse_formula


def fit(formula: str, data: pd.DataFrame, method: str = "reml", **options: Any) -> Fit:
    """Fit a mixed model, written as for lme4. Rows with a gap in any of its columns are left out.

    method: "reml" or "ml". Only a plain Gaussian model has REML; all others are fitted by ML.
    family, link: such as "ordinal" and "probit". By default the family is binomial for an outcome with two values
        or written as cbind(successes, failures), ordinal for an ordered categorical, and otherwise Gaussian.
    zero_inflation, hurdle: a formula, such as "~ arm", for the log-odds of an extra zero or of any zero.
    dispersion: a formula for the logarithm of sigma, or of the family's dispersion.
    censored: {"below": limit, "above": limit}, each a number or a column.
    quadrature_points: for each random effect; 1 is Laplace's approximation. By default, as many as are needed.
    residuals: "ar1", "car1", "compound", "toeplitz" or "unstructured", within each `subject` (by default, the
        grouping with most levels) and over `time`, or over the nominal `visit` where times are irregular.
    variance_by: a column, such as the wave or the arm, with a residual variance for each of its values.
    degrees_of_freedom: "satterthwaite", or "kenward_roger" for a Gaussian model fitted by REML.
    """
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise MixladderError(
            'fit takes a formula and then a pandas DataFrame: fit("y ~ x + (1 | id)", frame).'
        )
    spec, method = model_spec(**options), choice("method", method, ("reml", "ml"))
    design = build_design(parse_formula(formula), data, spec)
    if spec.degrees_of_freedom == "kenward_roger" and not (method == "reml" and design.family.exact):
        raise MixladderError(
            'Kenward and Roger\'s method is for Gaussian models with method="reml". Leave out degrees_of_freedom.'
        )
    return fit_design(design, (method,))[0]
