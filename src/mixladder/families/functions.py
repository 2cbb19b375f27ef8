"""The functions that densities are made of, with their derivatives. Each takes arrays or expressions."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from math import factorial
from typing import Any

import numpy as np

from mixladder.families.expressions import Operation, Term, where

LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730}
_SERIES_FROM = 10  # Asymptotic series with those terms are exact from here.


def special(name: str) -> Callable[..., Any]:
    """A function of scipy.special, which is imported on first use: the families' names are needed much sooner."""
    find = cache(lambda: getattr(import_module("scipy.special"), name))
    return lambda *arguments: find()(*arguments)


Operation("exp", np.exp, lambda result, x: (result,))
Operation("expm1", np.expm1, lambda result, x: (np.exp(x),))
Operation("log", np.log, lambda _, x: (1 / x,))
Operation("log1p", np.log1p, lambda _, x: (1 / (1 + x),))
Operation("sqrt", np.sqrt, lambda root, x: (0.5 / root,))
Operation("square", np.square, lambda _, x: (2 * x,))
Operation("power", np.power, lambda result, x, p: (p * x ** (p - 1), result * np.log(x)))
Operation("absolute", np.absolute, lambda _, x: (where(x < 0, -1, 1),))
Operation("minimum", np.minimum, lambda _, a, b: (where(a < b, 1, 0), where(a < b, 0, 1)))
Operation("maximum", np.maximum, lambda _, a, b: (where(a < b, 0, 1), where(a < b, 1, 0)))
Operation("logaddexp", np.logaddexp, lambda _, a, b: (expit(a - b), expit(b - a)))
for _comparison in np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal:
    Operation(_comparison.__name__, _comparison)

expit: Operation = Operation(
    "expit", lambda x: 1 / (1 + np.exp(np.minimum(-x, 700.0))), lambda p, x: (p * (1 - p),)
)
_log_expit = Operation("log_expit_given", lambda x, p: np.minimum(x, np.log(p)), lambda _, x, p: (1 - p, 0))


def log_expit(x: Term) -> Term:
    """log(1 / (1 + exp(-x))), which shares its exponential with its derivatives."""
    return _log_expit(x, expit(x))


def _log_complement(x: Term) -> Term:
    with np.errstate(divide="ignore"):
        return np.log(-np.expm1(x))


log_complement = Operation("log_complement", _log_complement, lambda result, x: (-np.exp(x - result),))
"""log(1 - exp(x)): from the logarithm of a probability to that of its opposite."""

log_ndtr = Operation(
    "log_ndtr", special("log_ndtr"), lambda result, x: (np.exp(-0.5 * x * x - LOG_ROOT_TWO_PI - result),)
)


def _polygamma(order: int, x: Term) -> Term:
    """By recurrence and an asymptotic series, in a tenth of SciPy's time."""
    near = sum((1 / (x + step)) ** (order + 1) for step in range(_SERIES_FROM))
    inverse, series = 1 / (x + _SERIES_FROM), 0.0
    for power, number in reversed(_BERNOULLI.items()):
        series = (series + number * factorial(power + order - 1) / factorial(power)) * inverse * inverse
    far = inverse**order * (factorial(order - 1) + factorial(order) / 2 * inverse + series)
    return (-1) ** (order + 1) * (factorial(order) * near + far)


_tetragamma = Operation("tetragamma", partial(_polygamma, 2))
trigamma = Operation("trigamma", partial(_polygamma, 1), lambda _, x: (_tetragamma(x),))
_digamma = Operation("psi", special("psi"), lambda _, x: (trigamma(x),))
gammaln = Operation("gammaln", special("gammaln"), lambda _, x: (_digamma(x),))


def _stirling_error(x: Term) -> Term:
    inverse = 1 / x
    square = inverse * inverse
    series = (
        1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - square / 1188) * square) * square) * square
    ) * inverse
    return where(x < 15, gammaln(x) - (x - 0.5) * np.log(x) + x - LOG_ROOT_TWO_PI, series)


def log_rising(y: Term, k: Term) -> Term:
    """log Γ(y + k) - log Γ(k) - y log k, in a form that does not cancel as k grows."""
    return (y + k - 0.5) * np.log1p(y / k) - y + _stirling_error(y + k) - _stirling_error(k)


def log_choose(n: Term, k: Term) -> Term:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _by_shape(function: Operation, position: int, *arguments: Term) -> Term:
    """The derivative by a shape parameter, which has no closed form, from five-point differences."""
    shape = arguments[position]
    step = 0.01 * shape / np.sqrt(1 + shape)
    far_below, below, above, far_above = (
        function(*arguments[:position], shape + k * step, *arguments[position + 1 :]) for k in (-2, -1, 1, 2)
    )
    return (8 * (above - below) - (far_above - far_below)) / (12 * step)


def _gamma_density(a: Term, x: Term) -> Term:
    return np.exp((a - 1) * np.log(x) - x - gammaln(a))


def log_beta_density(a: Term, b: Term, x: Term) -> Term:
    return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) + gammaln(a + b) - gammaln(a) - gammaln(b)


gammainc: Operation = Operation(
    "gammainc", special("gammainc"), lambda _, a, x: (_by_shape(gammainc, 0, a, x), _gamma_density(a, x))
)
gammaincc: Operation = Operation(
    "gammaincc", special("gammaincc"), lambda _, a, x: (_by_shape(gammaincc, 0, a, x), -_gamma_density(a, x))
)
betainc: Operation = Operation(
    "betainc",
    special("betainc"),
    lambda _, *at: (_by_shape(betainc, 0, *at), _by_shape(betainc, 1, *at), np.exp(log_beta_density(*at))),
)


def in_pytensor(name: str) -> Callable[..., Any]:
    """PyTensor's form of an operation."""
    import pytensor.tensor as pt

    renamed = {
        "add": pt.add,
        "subtract": pt.sub,
        "negative": pt.neg,
        "multiply": pt.mul,
        "divide": pt.true_div,
        "absolute": pt.abs,
        "equal": pt.eq,
        "not_equal": pt.neq,
        "less": pt.lt,
        "less_equal": pt.le,
        "greater": pt.gt,
        "greater_equal": pt.ge,
        "trigamma": pt.tri_gamma,
        "log_complement": pt.log1mexp,
        "log_expit_given": lambda x, _: -pt.softplus(-x),
        "log_ndtr": lambda x: import_module("pymc.distributions.dist_math").normal_lcdf(0.0, 1.0, x),
    }
    function = renamed.get(name) or getattr(pt, name)
    # PyTensor would round a plain number to single precision wherever that loses nothing by itself.
    return lambda *arguments: function(*(np.float64(a) if isinstance(a, float) else a for a in arguments))
