"""The distributions that an outcome may have. Importing them needs NumPy alone."""

from functools import cache

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.families.beta import Beta
from mixladder.families.beta_binomial import BetaBinomial
from mixladder.families.binomial import Binomial
from mixladder.families.family import Family, Given
from mixladder.families.gamma import Gamma
from mixladder.families.gaussian import Gaussian
from mixladder.families.links import IDENTITY, LOG, PROBABILITY_LINKS
from mixladder.families.negative_binomial import NegativeBinomial
from mixladder.families.ordinal import Ordinal
from mixladder.families.poisson import Poisson
from mixladder.families.wrappers import Censored, Hurdle, ZeroInflated

__all__ = ["LINK_NAMES", "Family", "Given", "family_names", "family_of", "register"]

LINK_NAMES = tuple(link.name for link in (*PROBABILITY_LINKS, LOG, IDENTITY))

_REGISTRY: dict[str, type[Family]] = {
    kind.name: kind
    for kind in (
        Gaussian,
        Binomial,
        Poisson,
        NegativeBinomial,
        Ordinal,
        Gamma,
        Beta,
        BetaBinomial,
    )
}


def register[Kind: type[Family]](kind: Kind) -> Kind:
    """Make a family known by its name, in this process. It can be used as a class decorator."""
    if kind.log_cdf is Family.log_cdf and kind.log_above is Family.log_above:
        raise MixladderError(f"The {kind.name} family needs a method log_cdf or log_above.")
    _REGISTRY[kind.name] = kind
    _family.cache_clear()
    return kind


def family_names() -> tuple[str, ...]:
    return tuple(_REGISTRY)


def _refusal(option: str, name: str, able: list[str]) -> MixladderError:
    return MixladderError(f"The {name} family cannot take {option}, which is for {listing(able, most=10)}.")


@cache
def _family(name: str, link: str | None, zero_part: str, dispersion: bool, censored: bool) -> Family:
    if name not in _REGISTRY:
        known = listing(_REGISTRY, most=20)
        raise MixladderError(
            f'There is no family "{name}".{did_you_mean(name, _REGISTRY)} There are {known}.'
        )
    kind = _REGISTRY[name]
    links = {each.name: each for each in kind.links}
    if link and link not in links:
        raise MixladderError(f'The {name} family has no link "{link}", but only {listing(links)}.')
    if dispersion and not kind.dispersion_name:
        raise _refusal("dispersion", name, [each.name for each in _REGISTRY.values() if each.dispersion_name])
    if zero_part and zero_part not in kind.zero_parts:
        raise _refusal(
            zero_part, name, [each.name for each in _REGISTRY.values() if zero_part in each.zero_parts]
        )
    if censored and not kind.censorable:
        raise _refusal("censored", name, [each.name for each in _REGISTRY.values() if each.censorable])
    family = kind(links[link] if link else None)
    family.exact = family.exact and not dispersion
    if zero_part:
        family = Hurdle(family) if zero_part == "hurdle" else ZeroInflated(family)
    family = Censored(family) if censored else family
    family.recipe = _family, (name, link, zero_part, dispersion, censored)
    return family


def family_of(
    name: str | None,
    link: str | None = None,
    zero_inflation: object = None,
    hurdle: object = None,
    dispersion: object = None,
    censored: object = None,
) -> Family:
    """The family for a model's options. Of the last four it matters only which are given."""
    if zero_inflation and hurdle:
        raise MixladderError(
            "A model has zero_inflation, for extra zeros, or a hurdle, for all of them: not both."
        )
    zero_part = "hurdle" if hurdle else "zero_inflation" if zero_inflation else ""
    return _family(name or Gaussian.name, link, zero_part, bool(dispersion), bool(censored))
