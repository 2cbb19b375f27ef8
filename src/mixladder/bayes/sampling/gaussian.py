"""A Gaussian model for the sampler: it moves the variances alone, and all effects are drawn exactly afterwards."""

from dataclasses import replace

import numpy as np

from mixladder.bayes.kernels import collapsed, conditional, coordinates
from mixladder.bayes.parameters import BayesianModel
from mixladder.bayes.posterior import MOST_STORED_LEVELS, Posterior, effect_stride
from mixladder.bayes.sampling.target import Target
from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.kernels.elimination import eliminate
from mixladder.engines.kernels.pattern import FACTOR, FIRST_COLUMN


class GaussianTarget(Target):
    def __init__(self, model: BayesianModel, counted: np.ndarray) -> None:
        design, parameters, p = model.design, model.parameters, len(model.design.terms)
        super().__init__(model, parameters[p:])
        likelihood = GaussianLikelihood(design.shared, design.upper, model.groupings)
        self.system, self.transform = likelihood.system, likelihood.transform
        if not counted.all():
            self.system.accumulate(counted.astype(float))
        unit = abs(self.transform[-1, -1])
        df, location, scale = np.reshape([each.prior.student for each in parameters[:p]], (p, 3)).T
        prior_rows = np.column_stack([np.eye(p), location]) @ self.transform / (scale * unit)[:, None]
        mixing = np.where(np.isinf(df), -1, len(self.sampled) + np.isfinite(df).cumsum() - 1)
        self.priors += [(coordinates.GAMMA, each / 2, each / 2, 0) for each in df[np.isfinite(df)]]
        self.centre, self.root = np.pad(self.centre, (0, np.isfinite(df).sum())), np.eye(len(self.priors))
        sigma, rows = (len(self.sampled) - 1, model.fixed_sigma), int(counted.sum())
        self.data = collapsed.Collapsed(
            self.system.values, self._mapping(), prior_rows, mixing, *sigma, rows, unit
        )

    def density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        return collapsed.log_posterior(position, self.coordinates, self.system.pattern, self.data)

    def likelihood(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """See `collapsed.log_likelihood`."""
        return collapsed.log_likelihood(np.array(position), self.system.pattern, self.data)

    def _mapping(self) -> np.ndarray:
        mapping, inner = np.zeros((self.offsets[-1],) * 2), self.system.pattern.groupings[:, FACTOR]
        for place, (k, transform) in enumerate(zip(self.system.order, self.system.transforms, strict=True)):
            block = np.kron(np.linalg.inv(transform), np.eye(len(transform)))
            mapping[inner[place] : inner[place + 1], self.offsets[k] : self.offsets[k + 1]] = block
        return mapping

    def posterior(self, positions: np.ndarray, generator: np.random.Generator) -> Posterior:
        x, factors, values = self.unwhitened(positions)
        system, data = self.system, self.data
        sigmas = np.full(len(x), data.fixed_sigma) if data.fixed_sigma else values[:, -1]
        precisions = np.exp(np.where(data.mixing < 0, 0.0, x[:, data.mixing])).copy(order="C")
        weights = generator.standard_normal((len(x), len(self.transform)))
        for draw, relative in enumerate(factors @ data.mapping.T / sigmas[:, None]):
            corner = eliminate(system.pattern, system.values, relative, system.space)[1]
            conditional.draw_residual(
                corner, sigmas[draw] * data.unit, data.prior_rows, precisions[draw], weights[draw]
            )
        coefficients = -(weights @ self.transform[:-1].T) / self.transform[-1, -1]
        drawn = Posterior(self.model, np.column_stack([coefficients, values]))
        return self.with_effects(drawn, generator)

    def residual_weights(self) -> np.ndarray:
        """The matrix that takes (-β, 1) to the weights on the system's shared columns that give y - Xβ."""
        return np.linalg.inv(self.transform)

    def with_effects(self, posterior: Posterior, generator: np.random.Generator) -> Posterior:
        if not self.sizes:
            return posterior
        system, draws, sigmas = self.system, len(posterior), np.exp(posterior.log_dispersions)
        stride, columns = effect_stride(self.model, draws), system.pattern.groupings[:, FIRST_COLUMN]
        large = sum(grouping.count > MOST_STORED_LEVELS for grouping in system.groupings)
        factors = np.hstack([root.reshape(draws, -1) for root in posterior.roots]) @ self.data.mapping.T
        weights = np.column_stack([-posterior.of_kind("fixed"), np.ones(draws)]) @ self.residual_weights().T
        stored = np.empty((draws, columns[-1] - columns[large]))
        held, drawn = np.empty((-(-draws // stride), columns[large]), np.float32), np.empty(columns[-1])
        for draw in range(0, draws, 1 if stored.size else stride):
            first, relative = large if draw % stride else 0, factors[draw] / sigmas[draw]
            drawn[columns[first] :] = generator.normal(0, sigmas[draw], columns[-1] - columns[first])
            eliminate(system.pattern, system.values, relative, system.space)
            conditional.draw_effects(
                system.pattern, system.values, relative, system.space, weights[draw], first, drawn
            )
            stored[draw] = drawn[columns[large] :]
            if not first:
                held[draw // stride] = drawn[: columns[large]]
        effects = []
        for k, transform in enumerate(system.transforms):
            source, start = (held, 0) if k < large else (stored, columns[large])
            own = source[:, columns[k] - start : columns[k + 1] - start].reshape(-1, len(transform))
            effects.append((own @ transform.T.astype(own.dtype)).reshape(len(source), -1, len(transform)))
        strides = system.in_model_order([stride if k < large else 1 for k in range(len(effects))])
        return replace(posterior, effects=tuple(system.in_model_order(effects)), strides=tuple(strides))
