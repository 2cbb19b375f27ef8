"""What a model needs besides its formula: the keys of `design` and of a model, and the arguments of `fit`."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

from msgspec import Struct

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.families import LINK_NAMES, Family, family_names, family_of
from mixladder.syntax.formula import Formula, parse_formula
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

RESIDUAL_STRUCTURES = ("ar1", "car1", "compound", "toeplitz", "unstructured")
PARTS = ("zero_inflation", "hurdle", "dispersion")  # the linear predictors besides the mean's


class Censoring(Struct, frozen=True):
    """Each limit is a number or a column. A value at or past it is known only to be so."""

    below: float | str | None = None
    above: float | str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(limit for limit in (self.below, self.above) if isinstance(limit, str))


class ModelSpec(Struct, frozen=True, kw_only=True):
    """workflow/schemas/model.schema.yaml describes the keys. None leaves a choice to the data."""

    family: str | None = None
    link: str | None = None
    zero_inflation: str | None = None  # this and the next two are formulas that start with ~
    hurdle: str | None = None
    dispersion: str | None = None
    censored: Censoring | None = None
    quadrature_points: int | None = None
    residuals: str | None = None
    variance_by: str | None = None
    subject: tuple[str, ...] = ()
    time: str | None = None
    visit: str | None = None
    degrees_of_freedom: str = "satterthwaite"
    keep: str | None = None
    # Not a key: the values of `clock` in order, from before rows were dropped. Empty goes by the data given.
    schedule: tuple[str, ...] = ()

    @property
    def spec(self) -> ModelSpec:
        """Without what a design or a study's model adds."""
        return ModelSpec(**{name: getattr(self, name) for name in ModelSpec.__struct_fields__})

    @property
    def clock(self) -> str | None:
        """The column that names each row's visit."""
        return self.visit or self.time

    @property
    def parts(self) -> dict[str, Formula]:
        """Those of `PARTS` that it has, each with a placeholder for its outcome."""
        return {name: _part(name, text) for name in PARTS if (text := getattr(self, name))}

    @property
    def groups(self) -> tuple[str, ...]:
        """The columns that group the random effects of its parts."""
        return tuple(dict.fromkeys(name for part in self.parts.values() for name in part.groups))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns, besides the formula's, that a row cannot lack."""
        names = [*(self.subject if self.residuals else ())]
        if self.residuals not in (None, "compound"):
            names += filter(None, [self.time if self.residuals == "car1" else self.clock])
        names += filter(None, [self.variance_by])
        names += (name for part in self.parts.values() for name in (*part.predictors, *part.groups))
        return tuple(dict.fromkeys([*names, *(self.censored.columns if self.censored else ())]))

    @property
    def columns_read(self) -> tuple[str, ...]:
        """`columns`, with those of `keep` and the time that orders the visits."""
        condition = columns_of(parse(self.keep)) if self.keep else ()
        ordering = (self.time, self.visit) if self.residuals and self.time and self.visit else ()
        return tuple(dict.fromkeys([*self.columns, *condition, *ordering]))


def _part(name: str, text: str) -> Formula:
    if not text.lstrip().startswith("~"):
        raise MixladderError(
            f'{name} is "{text}", and must be a formula with nothing before its ~, such as "~ 1" or "~ arm".'
        )
    try:
        return parse_formula(f".{name} {text.strip()}")
    except MixladderError as error:
        raise MixladderError(str(error).replace(f".{name} ", "")) from None


def choice(name: str, given: object, choices: Collection[str]) -> str:
    """One of the choices, in any letter case."""
    if (value := str(given).lower()) not in choices:
        raise MixladderError(
            f'{name} is "{given}", and must be one of {", ".join(choices)}.{did_you_mean(value, choices)}'
        )
    return value


def choices() -> dict[str, tuple[str, ...]]:
    """By key. Families are looked up each time, since a program may add its own."""
    return {
        "family": tuple(family_names()),
        "link": tuple(LINK_NAMES),
        "residuals": RESIDUAL_STRUCTURES,
        "degrees_of_freedom": ("satterthwaite", "kenward_roger"),
    }


def _censoring(given: object) -> Censoring:
    if isinstance(given, Censoring):
        return given
    if not isinstance(given, Mapping) or not given or given.keys() - {"below", "above"}:
        raise MixladderError('censored takes "below", "above" or both, as in censored={"below": 0}.')
    limits: dict[str, float | str | None] = {}
    for side, limit in given.items():
        if not (isinstance(limit, str | None) or (isinstance(limit, Real) and math.isfinite(limit))):
            raise MixladderError(
                f"censored has {limit!r} for {side}, which must be a number or a column's name."
            )
        limits[side] = float(limit) if isinstance(limit, Real) else limit
    return Censoring(**limits)


def checked_family(spec: ModelSpec) -> Family:
    """Its family, which is Gaussian if it states none, with its link and its parts."""
    family = family_of(
        spec.family, spec.link, spec.zero_inflation, spec.hurdle, spec.dispersion, spec.censored
    )
    for option in "residuals", "variance_by":
        if getattr(spec, option) and not family.normal:
            raise MixladderError(f"{option} is for Gaussian outcomes, and the family is {spec.family}.")
        if getattr(spec, option) and not family.exact:
            raise MixladderError(f"{option} cannot go with {'censored' if spec.censored else 'dispersion'}.")
    return family


def check_spec(spec: ModelSpec) -> None:
    """What can be refused without the data."""
    if spec.family:
        checked_family(spec)
    _ = spec.parts  # which refuses a formula that cannot be read
    match spec.censored:
        case Censoring(None, None):
            raise MixladderError('censored needs "below", "above" or both.')
        case Censoring(float(below), float(above)) if below >= above:
            raise MixladderError(
                f"censored is below {below:g} and above {above:g}, which leaves no value between."
            )


def model_spec(**options: Any) -> ModelSpec:
    """The spec for the keyword arguments of `fit` or `sample`, checked. None stands for a default."""
    keys = [name for name in ModelSpec.__struct_fields__ if name not in ("keep", "schedule")]
    for name in options.keys() - keys:
        advice = did_you_mean(name, keys) or f" The options are {listing(keys, most=len(keys))}."
        raise MixladderError(f'"{name}" is not an option of a model.{advice}')
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: choice(name, given[name], among) for name, among in choices().items() if name in given}
    for name in given.keys() & {*PARTS, "variance_by", "time", "visit"}:
        if not isinstance(given[name], str):
            wanted = 'a formula such as "~ 1"' if name in PARTS else "a column's name"
            raise MixladderError(f"{name} must be {wanted}, and is {type(given[name]).__name__}.")
    if "quadrature_points" in given:
        if not isinstance(points := given["quadrature_points"], Integral):
            raise MixladderError(f"quadrature_points is {points!r}, and must be a whole number.")
        given["quadrature_points"] = int(points)
    if "censored" in given:
        given["censored"] = _censoring(given["censored"])
    subject = given.get("subject", ())
    given["subject"] = (subject,) if isinstance(subject, str) else tuple(subject)
    spec = ModelSpec(**given)
    check_spec(spec)
    return spec
