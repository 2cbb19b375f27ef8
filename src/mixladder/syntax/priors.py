"""Priors in the usual notation, such as normal(0, 2)."""

import math
from dataclasses import dataclass

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Literal, Node

DISTRIBUTIONS = {
    "normal": ("location", "scale"),
    "student_t": ("df", "location", "scale"),
    "cauchy": ("location", "scale"),
    "half_normal": ("scale",),
    "half_student_t": ("df", "scale"),
    "half_cauchy": ("scale",),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    "lkj": ("shape",),
}
_POSITIVE = tuple(name for name in DISTRIBUTIONS if name != "lkj")
CLASSES = {
    **dict.fromkeys(("fixed", "threshold", "zero", "dispersion"), ("normal", "student_t", "cauchy")),
    "sd": _POSITIVE,
    "correlation": ("lkj",),
    "sigma": _POSITIVE,
    "overdispersion": _POSITIVE,
}


@dataclass(frozen=True)
class Prior:
    """On a parameter that is positive, any distribution is cut off at zero."""

    name: str
    arguments: tuple[float, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{value:z.4g}' for value in self.arguments)})"

    @property
    def _named(self) -> dict[str, float]:
        return dict(zip(DISTRIBUTIONS[self.name], self.arguments, strict=True))

    @property
    def student(self) -> tuple[float, float, float] | None:
        """Its degrees of freedom (infinite for the normal), location and scale, if it is of Student's family."""
        if "scale" not in self._named:
            return None
        df = self._named.get("df", 1.0 if self.name.endswith("cauchy") else math.inf)
        return df, self._named.get("location", 0.0), self._named["scale"]

    @property
    def gamma(self) -> tuple[float, float]:
        """The shape and rate of a gamma or an exponential distribution."""
        return self._named.get("shape", 1.0), self._named["rate"]


def _number(node: Node) -> float:
    match node:
        case Literal(float(value)):
            return value
        case Call("-", (inner,)):
            return -_number(inner)
    return math.nan


def parse_prior(text: str, kind: str | None = None) -> Prior:
    """`kind` is the class of the parameter, where that is known."""
    call = parse(text)
    if not isinstance(call, Call) or call.function not in DISTRIBUTIONS:
        advice = did_you_mean(text.partition("(")[0], DISTRIBUTIONS)
        raise MixladderError(
            f'"{text}" is not a prior, such as normal(0, 2).{advice} '
            f"The distributions are {listing(DISTRIBUTIONS, most=len(DISTRIBUTIONS))}."
        )
    names, values = DISTRIBUTIONS[call.function], tuple(map(_number, call.arguments))
    if call.keywords or len(values) != len(names) or not all(map(math.isfinite, values)):
        raise MixladderError(f'"{text}" must be {call.function}({", ".join(names)}), with plain numbers.')
    for name, value in zip(names, values, strict=True):
        if name != "location" and value <= 0:
            raise MixladderError(f'The {name} in "{text}" must be above zero.')
    if kind and call.function not in CLASSES[kind]:
        raise MixladderError(
            f'"{text}" cannot be a prior of the class {kind}, which takes {listing(CLASSES[kind], most=9)}.'
        )
    return Prior(call.function, values)
