"""A Gaussian model for the sampler: it moves the variances alone, and all effects are drawn exactly afterwards."""

from dataclasses import replace

import numpy as np

from mixladder.bayes.kernels import conditional, coordinates
from mixladder.bayes.parameters import Parameter
from mixladder.bayes.posterior import MOST_STORED_LEVELS, Posterior, effect_stride
from mixladder.bayes.sampling.target import Target
from mixladder.engines.gaussian.likelihood import GaussianLikelihood
from mixladder.engines.kernels.elimination import eliminate
from mixladder.engines.kernels.pattern import FACTOR, FIRST_COLUMN
from mixladder.model.design import Design


class GaussianTarget(Target):
    density = "collapsed.log_posterior"

    def __init__(self, design: Design, parameters: tuple[Parameter, ...], counted: np.ndarray) -> None:
        p = len(design.terms)
        super().__init__(design, parameters, parameters[p:])
        likelihood = GaussianLikelihood(design.shared, design.upper, design.groupings)
        self.system, self.transform = likelihood.system, likelihood.transform
        if not counted.all():
            self.system.accumulate(counted.astype(float))
        self.unit = abs(self.transform[-1, -1])
        df, location, scale = np.reshape([each.prior.student for each in parameters[:p]], (p, 3)).T
        self.prior_rows = (
            np.column_stack([np.eye(p), location]) @ self.transform / (scale * self.unit)[:, None]
        )
        self.mixing = np.where(np.isinf(df), -1, len(self.sampled) + np.isfinite(df).cumsum() - 1)
        self.priors += [(coordinates.GAMMA, each / 2, each / 2, 0) for each in df[np.isfinite(df)]]
        self.centre, self.root = np.zeros(len(self.priors)), np.eye(len(self.priors))
        self.start_at(1 / self.unit)
        self.mapping, pattern = self._mapping(), self.system.pattern
        self.parts = [
            pattern.groupings,
            [pattern.nested, pattern.shared, len(self.sampled) - 1],
            pattern.link_starts,
            pattern.link_columns,
            self.system.values,
            self.mapping,
            [float(counted.sum()), self.unit],
            self.prior_rows,
            self.mixing,
        ]

    def _mapping(self) -> np.ndarray:
        mapping, inner = np.zeros((self.offsets[-1],) * 2), self.system.pattern.groupings[:, FACTOR]
        for place, (k, transform) in enumerate(zip(self.system.order, self.system.transforms, strict=True)):
            block = np.kron(np.linalg.inv(transform), np.eye(len(transform)))
            mapping[inner[place] : inner[place + 1], self.offsets[k] : self.offsets[k + 1]] = block
        return mapping

    def posterior(self, positions: np.ndarray, generator: np.random.Generator) -> Posterior:
        x, factors, values = self.unwhitened(positions)
        system, sigmas = self.system, values[:, -1]
        precisions = np.exp(np.where(self.mixing < 0, 0.0, x[:, self.mixing])).copy(order="C")
        weights = generator.standard_normal((len(x), len(self.transform)))
        for draw, relative in enumerate(factors @ self.mapping.T / sigmas[:, None]):
            corner = eliminate(system.pattern, system.values, relative, system.space)[1]
            conditional.draw_residual(
                corner, sigmas[draw] * self.unit, self.prior_rows, precisions[draw], weights[draw]
            )
        coefficients = -(weights @ self.transform[:-1].T) / self.transform[-1, -1]
        drawn = Posterior(self.design, self.parameters, np.column_stack([coefficients, values]))
        return self.with_effects(drawn, generator)

    def residual_weights(self) -> np.ndarray:
        """The matrix that takes (-β, 1) to the weights on the system's shared columns that give y - Xβ."""
        return np.linalg.inv(self.transform)

    def with_effects(self, posterior: Posterior, generator: np.random.Generator) -> Posterior:
        if not self.sizes:
            return posterior
        system, draws, sigmas = self.system, len(posterior), posterior.dispersions
        stride, columns = effect_stride(self.design, draws), system.pattern.groupings[:, FIRST_COLUMN]
        large = sum(grouping.count > MOST_STORED_LEVELS for grouping in system.groupings)
        factors = np.hstack([root.reshape(draws, -1) for root in posterior.roots]) @ self.mapping.T
        weights = np.column_stack([-posterior.coefficients, np.ones(draws)]) @ self.residual_weights().T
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
