"""Drawing random effects and outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mixladder.families import Given
from mixladder.model.design import Design
from mixladder.model.groupings import Grouping


def covariance_root(covariance: np.ndarray) -> np.ndarray:
    """A matrix R with R R' = covariance, which may be singular or badly scaled."""
    scale = np.sqrt(covariance.diagonal())
    scale = np.where(scale > 0, scale, 1.0)
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    # The symmetric root is unique, so that a seed gives the same draws whatever signs LAPACK chooses.
    return scale[:, None] * (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T


def draw_effects(
    groupings: Sequence[Grouping], covariances: Sequence[np.ndarray], generator: np.random.Generator
) -> list[np.ndarray]:
    """New effects (levels, terms) for each grouping."""
    return [
        generator.standard_normal((grouping.count, len(covariance))) @ covariance_root(covariance).T
        for grouping, covariance in zip(groupings, covariances, strict=True)
    ]


def row_effects(groupings: Sequence[Grouping], effects: Sequence[np.ndarray]) -> np.ndarray | float:
    """Zb."""
    return sum(
        z * by_level[grouping.codes]
        for grouping, matrix in zip(groupings, effects, strict=True)
        for z, by_level in zip(grouping.z.T, matrix.T, strict=True)
    )


@dataclass(frozen=True, eq=False)
class PartValues:
    """The parameters of one linear predictor."""

    coefficients: np.ndarray
    random_covariances: Sequence[np.ndarray]  # in the order of its groupings


@dataclass(frozen=True, eq=False)
class Parameters(PartValues):
    """All that is needed to draw outcomes for a design."""

    dispersion: float  # unless it has a linear predictor among `parts`
    residual_values: np.ndarray  # see model.residuals; empty without a structure
    thresholds: np.ndarray = field(default_factory=lambda: np.empty(0), kw_only=True)
    parts: Mapping[str, PartValues] = field(default_factory=dict, kw_only=True)

    @property
    def predictors(self) -> dict[str, PartValues]:
        return {"mean": self, **self.parts}

    def given(self, etas: Mapping[str, np.ndarray]) -> Given:
        """What fixes the distribution of a single trial, without censoring, at these linear predictors."""
        dispersion = etas["dispersion"] if "dispersion" in etas else np.log(self.dispersion)
        thresholds = np.asarray(self.thresholds) if len(self.thresholds) else None
        return Given(etas["mean"], dispersion, etas.get("zero", 0.0), thresholds=thresholds)


def linear_predictors(
    design: Design, parameters: Parameters, generator: np.random.Generator | None = None
) -> dict[str, np.ndarray]:
    """Each part's, with new random effects if there is a generator to draw them, and otherwise with none."""
    etas = {}
    for name, part in design.predictors.items():
        own = parameters.predictors[name]
        etas[name] = part.x @ own.coefficients + part.offset
        if generator is not None:
            effects = draw_effects(part.groupings, own.random_covariances, generator)
            etas[name] += row_effects(part.groupings, effects)
    return etas


def given_at(design: Design, etas: Mapping[str, np.ndarray], parameters: Parameters) -> Given:
    """What fixes the distribution of each of the design's rows."""
    response = design.response
    return parameters.given(etas)._replace(trials=response.trials, below=response.below, above=response.above)


def draw_given_predictor(
    design: Design,
    etas: Mapping[str, np.ndarray] | np.ndarray,
    parameters: Parameters,
    generator: np.random.Generator,
) -> np.ndarray:
    """Outcomes for linear predictors that include the random effects. An array is the mean's."""
    etas = etas if isinstance(etas, Mapping) else {"mean": etas}
    if design.structure is None:
        return design.family.draw(given_at(design, etas, parameters), generator)
    noise = generator.normal(0, parameters.dispersion, (1, len(etas["mean"])))
    return etas["mean"] + design.structure.colour(parameters.residual_values, noise)[0]


def draw_outcome(design: Design, parameters: Parameters, generator: np.random.Generator) -> np.ndarray:
    """Outcomes for the design's rows, with new random effects."""
    etas = linear_predictors(design, parameters, generator)
    return draw_given_predictor(design, etas, parameters, generator)
