"""Stated true values, matched to a design's terms."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.model.design import Design
from mixladder.model.drawing import Parameters, PartValues
from mixladder.model.groupings import Grouping
from mixladder.model.residuals import Structure
from mixladder.model.residuals.correlations import ContinuousAutoregressive
from mixladder.study.spec import SimulatedPart, Simulation, Spread

PART_OF_KEY = {"zero_inflation": "zero", "hurdle": "zero", "dispersion": "dispersion"}


def spelt_as(key: str, given: Iterable[str], names: Sequence[str]) -> list[str]:
    """Each given name as `names` spells it. The parts of an interaction may come in any order."""
    by_parts = {tuple(sorted(name.split(":"))): name for name in names}
    found: list[str] = []
    for name in given:
        match = name if name in names else by_parts.get(tuple(sorted(name.split(":"))))
        if match is None:
            has = listing(names, most=20) or "none"
            raise MixladderError(f'{key} names "{name}", but the model has {has}.{did_you_mean(name, names)}')
        if match in found:
            raise MixladderError(f'{key} names "{match}" twice. Keep one.')
        found.append(match)
    return found


def respelt[Value](key: str, given: Mapping[str, Value], names: Sequence[str]) -> dict[str, Value]:
    return dict(zip(spelt_as(key, given, names), given.values(), strict=True))


def _for_each[Value](
    key: str, given: Mapping[str, Value] | Sequence[Value], names: Sequence[str]
) -> list[Value]:
    """A value for every name, from values by name or in order."""
    if not isinstance(given, Mapping):
        if len(given) != len(names):
            wanted = "; ".join(names[:20]) + "; …" * (len(names) > 20)
            raise MixladderError(
                f"{key} needs {len(names)} value{'s' * (len(names) != 1)} ({wanted or 'the model has none'}), "
                f"but has {len(given)}."
            )
        return list(given)
    values = respelt(key, given, names)
    if absent := [f'"{name}"' for name in names if name not in values]:
        raise MixladderError(f"{key} needs a value for {listing(absent, most=20)}.")
    return [values[name] for name in names]


def _covariance(key: str, grouping: Grouping, spread: Spread) -> np.ndarray:
    key, terms = f"{key}.{grouping.name}", grouping.terms
    sd, correlations = np.array(_for_each(f"{key}.sd", spread.sd, terms)), np.eye(len(terms))
    if spread.correlation:
        pairs = [(a, b) for block in grouping.blocks for b in block for a in block if a < b]
        names = [f"{terms[a]} and {terms[b]}" for a, b in pairs]
        for (a, b), value in zip(
            pairs, _for_each(f"{key}.correlation", spread.correlation, names), strict=True
        ):
            correlations[a, b] = correlations[b, a] = value
        if np.linalg.eigvalsh(correlations)[0] < -1e-12:
            raise MixladderError(f"{key}.correlation has values that cannot all hold at once. Weaken them.")
    return correlations * np.outer(sd, sd)


def _random_covariances(
    key: str, groupings: Sequence[Grouping], stated: dict[str, Spread]
) -> list[np.ndarray]:
    names = [grouping.name for grouping in groupings]
    # The inner grouping of (1 | school/pupil) is "pupil:school", and "pupil" will do.
    in_full = {name.partition(":")[0]: name for name in names} | {name: name for name in names}
    spreads = _for_each(key, {in_full.get(name, name): each for name, each in stated.items()}, names)
    return [_covariance(key, *pair) for pair in zip(groupings, spreads, strict=True)]


def time_unit(structure: Structure | None) -> float:
    """The time apart that a structure's correlation is stated for, or 1 where that is not a time."""
    correlation = structure.correlation if structure else None
    return correlation.unit if isinstance(correlation, ContinuousAutoregressive) else 1.0


def _correlations(structure: Structure, simulation: Simulation) -> np.ndarray:
    if structure.correlation is None:
        return np.empty(0)
    values = np.array(_for_each("correlation", simulation.correlation, structure.correlation.names))
    if simulation.residuals == "car1" and values[0] < 0:
        raise MixladderError("correlation cannot be negative with car1 residuals. Use ar1.")
    values **= time_unit(structure)
    try:
        with np.errstate(invalid="ignore", divide="ignore"):
            if np.isfinite(structure.correlation.at(values).logdet):
                return values
    except np.linalg.LinAlgError:
        pass
    raise MixladderError("correlation cannot hold for all of a subject's rows at once. Weaken it.")


def _for_each_arm(simulation: Simulation, waves: int, arms: int) -> Simulation:
    """Each arm has its own unstructured covariance, and what is stated only once holds for all."""
    sigma, correlation = (
        simulation.sigma * (waves if len(simulation.sigma) == 1 else 1),
        simulation.correlation,
    )
    if len(sigma) == waves:
        ratios = _for_each(
            "sigma_ratios", simulation.sigma_ratios or [1.0] * arms, [str(simulation.variance_by)] * arms
        )
        sigma = tuple(np.outer(ratios, sigma).ravel())
    if len(correlation) == waves * (waves - 1) // 2:
        correlation *= arms
    return replace(simulation, sigma=sigma, correlation=correlation, sigma_ratios=())


def _residual(structure: Structure | None, simulation: Simulation) -> tuple[float, np.ndarray]:
    """σ, and the structure's values."""
    scales = [[f"{s.column} {level}" for level in s.levels] for s in structure.scales] if structure else []
    first, second = [*scales, [], []][:2]
    if simulation.residuals == "unstructured" and len(first) > (
        waves := len(simulation.waves.get(str(simulation.wave), first))
    ):
        simulation = _for_each_arm(simulation, waves, len(first) // waves)
    first = first or ["all rows"]
    stated = simulation.sigma * len(first) if len(simulation.sigma) == 1 else simulation.sigma
    sigmas = np.array(_for_each("sigma", stated, first))
    ratios = np.array(_for_each("sigma_ratios", simulation.sigma_ratios, second) or [1.0])
    correlations = _correlations(structure, simulation) if structure else np.empty(0)
    values = np.concatenate([correlations, sigmas[1:] / sigmas[0], ratios[1:] / ratios[0]])
    return float(sigmas[0] * ratios[0]), values


def _part_values(
    key: str, design: Design, stated: Simulation | SimulatedPart, skipped: int = 0
) -> PartValues:
    """The first `skipped` terms are zero, and not stated."""
    if design.dropped:
        names = design.encoding.names(design.formula.fixed)
        raise MixladderError(
            f"in this design {listing(names[column] for column in design.dropped)} cannot be told from the "
            "other terms. Leave it out of the formula, or enlarge the design."
        )
    return PartValues(
        np.array([0.0] * skipped + _for_each(f"{key}fixed", stated.fixed, design.terms[skipped:])),
        _random_covariances(f"{key}random", design.groupings, stated.random),
    )


def stated_parameters(designs: Mapping[str, Design], simulation: Simulation) -> Parameters:
    """An ordinal model's intercept is zero."""
    dispersion, residual_values = simulation.size or 1.0, np.empty(0)
    if simulation.sigma:
        dispersion, residual_values = _residual(designs["mean"].structure, simulation)
    elif isinstance(simulation.dispersion, float):
        dispersion = simulation.dispersion
    parts = {}
    for key in simulation.spec.parts:
        stated, part = getattr(simulation, key), PART_OF_KEY[key]
        if isinstance(stated, SimulatedPart):
            parts[part] = _part_values(f"{key}.", designs[part], stated)
        else:
            parts[part] = PartValues(np.log([stated / (1 - stated)]), [])
    skipped = int(bool(simulation.thresholds) and designs["mean"].formula.fixed.intercept)
    return Parameters(
        **vars(_part_values("", designs["mean"], simulation, skipped)),
        dispersion=dispersion,
        residual_values=residual_values,
        thresholds=np.array(simulation.thresholds),
        parts=parts,
    )
