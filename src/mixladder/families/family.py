"""What every family says about itself, and all that follows from its density."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mixladder.errors import MixladderError
from mixladder.families.expressions import Program, Term, derivative, split, variable
from mixladder.families.functions import in_pytensor, log_complement
from mixladder.families.links import LOG, Link

# The trapezoid rule stays exact where a large variance defeats Gauss-Hermite.
_STEPS = np.linspace(-9, 9, 241)


class Given(NamedTuple):
    """All that fixes the distribution of a row. The fields broadcast against each other."""

    eta: Term
    dispersion: Term = 0.0  # its logarithm
    zero: Term = 0.0  # the log-odds of the zero part
    trials: Term = 1.0
    thresholds: Term = None  # along a last axis of their own
    below: Term = -np.inf  # the limits of a censored outcome
    above: Term = np.inf


class Family(ABC):
    """A distribution for the outcome. docs/families.md shows how to add one."""

    name: str
    links: tuple[Link, ...] = (LOG,)  # the first is the default
    dispersion_name = ""  # empty if there is none
    limit = ""  # the family that this becomes as its dispersion grows without bound
    overdispersed = ""  # the family that has this one as its limit
    zero_parts: tuple[str, ...] = ()  # which of zero_inflation and hurdle it can take
    censorable = True

    normal = False
    discrete = False
    counts = False  # without an upper end, so that an exposure makes sense
    has_trials = False
    ordered = False
    fixed_scale = False  # η is in units of a latent error, and so stretches as terms are added

    ratio = "ratio of means"  # the name of exp(coefficient); empty if that means nothing
    ratio_of = "mean {outcome}"
    mean_name = "mean"
    mean_label = "Mean {outcome}"
    needs = "numbers"  # its support, to follow "The ... family needs"
    advice = ""  # for an outcome that is outside it

    zero_part = ""
    censored = False
    exact = False  # a plain Gaussian model, whose likelihood needs no integration

    recipe: tuple[Any, ...]  # how the registry makes it, which is how it is pickled

    def __init__(self, link: Link | None = None) -> None:
        self.link: Any = link or self.links[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.recipe

    @abstractmethod
    def log_density(self, y: Term, given: Given) -> Term:
        """Written with arithmetic, NumPy's ufuncs and `functions`, so that its derivatives follow."""

    @abstractmethod
    def variance(self, given: Given) -> np.ndarray: ...

    @abstractmethod
    def draw(self, given: Given, generator: Generator) -> np.ndarray:
        """An outcome for each entry of `given.eta`."""

    def log_cdf(self, y: Term, given: Given) -> Term:
        """log P(Y ≤ y), for y in the support. A family has this, or `log_above`, or both."""
        return log_complement(self.log_above(y, given))

    def log_above(self, y: Term, given: Given) -> Term:
        """log P(Y > y)."""
        return log_complement(self.log_cdf(y, given))

    def outside(self, y: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        """Each way in which a value may be outside the support: the rows where it is, and words for it."""
        if self.discrete:
            yield y < 0, "negative"
            yield np.abs(y - np.round(y)) > 1e-7, "not a whole number"

    def mean(self, given: Given) -> np.ndarray:
        """The expected outcome, or that of one trial."""
        return self.link.inverse(given.eta)

    def latent_variance(self, mean_outcome: float, dispersion: float) -> float:
        """A row's own variance on the scale of η, by Nakagawa, Johnson and Schielzeth (2017)."""
        given = Given(self.link(mean_outcome), np.log(dispersion))
        relative = self.variance(given) / self.link.slope(given.eta) ** 2
        return float(np.log1p(relative) if self.link is LOG else relative)

    def start(self, y: np.ndarray, trials: Term) -> Given:
        """A rough η for each row, and rough values for the rest, from which a fit can set out."""
        return Given(self.link(y + 0.5 if self.discrete else 0.99 * y + 0.01 * y.mean()))

    @property
    def title(self) -> str:
        return self.name.replace("_", " ") + (self.link is not self.links[0]) * f" ({self.link.name})"

    @property
    def scale(self) -> str:
        return self.link.scale

    @property
    def scale_words(self) -> str:
        return self.link.words

    @property
    def parts(self) -> tuple[str, ...]:
        """The linear predictors."""
        return ("mean", *["dispersion"] * bool(self.dispersion_name), *["zero"] * bool(self.zero_part))

    def checked(self, y: np.ndarray, name: str, rows: Sequence[object] | None = None) -> np.ndarray:
        for wrong, kind in self.outside(y):
            if wrong.any():
                first = int(wrong.argmax())
                raise MixladderError(
                    f"The {self.name} family needs {self.needs}, but {name} is {kind} in {wrong.sum():,} of "
                    f"the rows: {y[first]:g} in row {first if rows is None else rows[first]}. {self.advice}".strip()
                )
        return np.round(y) if self.discrete else y

    @np.errstate(all="ignore")
    def cdf(self, y: Term, given: Given) -> np.ndarray:
        return np.where(self.discrete & np.less(y, 0), 0.0, np.exp(self.log_cdf(y, given)))

    def cdf_below(self, y: Term, given: Given) -> np.ndarray:
        """P(Y < y)."""
        return self.cdf(y - self.discrete, given)

    def averaged_mean(self, given: Given, variance: Term, zero_variance: Term = 0.0) -> np.ndarray:
        """The mean over independent normal effects of these variances, added to η and to the zero part."""
        if self.link is LOG:
            return self.mean(given._replace(eta=given.eta + variance / 2))
        return normal_average(lambda shift: self.mean(given._replace(eta=given.eta + shift)), variance)

    def inputs(self, y: Term, given: Given) -> dict[str, Any]:
        """What a program of this family takes. Its derivatives are by these names."""
        return {"y": y, "mean": given.eta, **given._asdict()}

    def program(self, *derivatives: tuple[str, ...], moving: tuple[str, ...] | None = None) -> Program:
        """Computes derivatives of the log density, each named by the inputs that it is by: () is the density.

        With `moving`, the density's terms that depend on none of those inputs are left out.
        """
        return _program(self, derivatives, moving)

    def expression(self) -> Term:
        cuts = variable("lower"), variable("upper")
        given = Given(*map(variable, Given._fields))._replace(eta=variable("mean"), thresholds=cuts)
        return self.log_density(variable("y"), given)

    @np.errstate(all="ignore")
    def score(self, y: Term, given: Given, part: str = "mean") -> np.ndarray:
        return self.program((part,))(self.inputs(y, given))[0] + np.zeros(np.broadcast(y, given.eta).shape)

    @np.errstate(all="ignore")
    def curvature(self, y: Term, given: Given, part: str = "mean") -> np.ndarray:
        """Minus the second derivative. It is negative where the density is not log-concave."""
        return (
            np.zeros(np.broadcast(y, given.eta).shape) - self.program((part, part))(self.inputs(y, given))[0]
        )

    def tensor_log_density(self, y: Any, given: Given) -> Any:
        """The same density as a PyTensor graph."""
        return self.program(())(self.inputs(y, given), in_pytensor)[0]

    def observed(self, name: str, y: np.ndarray, given: Given) -> Any:
        """The outcome as a variable of the PyMC model that is being built."""
        import pymc as pm

        fields = {field: value for field, value in given._asdict().items() if value is not None}

        def filled(values: Sequence[Any]) -> Given:
            return Given(**dict(zip(fields, values, strict=True)))

        def draw(*values: np.ndarray, rng: Generator, size: tuple[int, ...]) -> np.ndarray:
            return self.draw(filled([np.broadcast_to(values[0], size), *values[1:]]), rng)

        return pm.CustomDist(
            name,
            *fields.values(),
            logp=lambda value, *values: self.tensor_log_density(value, filled(values)),
            random=draw,
            signature=",".join("(k)" if field == "thresholds" else "()" for field in fields) + "->()",
            dtype="int64" if self.discrete else "float64",
            observed=y,
        )


@cache
def _program(
    family: Family, derivatives: tuple[tuple[str, ...], ...], moving: tuple[str, ...] | None
) -> Program:
    density = family.expression()
    value = density if moving is None else split(density, moving)[0]
    return Program(reduce(derivative, names, density) if names else value for names in derivatives)


def normal_average(function: Any, variance: Term) -> Term:
    """The mean of a function of a normal variable whose mean is zero."""
    if not np.any(variance):
        return function(0.0 * variance)
    weights, sd = np.exp(-(_STEPS**2) / 2), np.sqrt(variance)
    return sum(
        weight * function(step * sd) for step, weight in zip(_STEPS, weights / weights.sum(), strict=True)
    )
