"""A binomial or count model for the sampler, which moves its random effects too."""

import numpy as np

from mixladder.bayes.kernels import latent
from mixladder.bayes.kernels.rows import FAMILY_CODES
from mixladder.bayes.parameters import Parameter
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.target import Target
from mixladder.fitting.solving import fit_design
from mixladder.model.basis import inverse_triangle
from mixladder.model.design import Design


class GeneralTarget(Target):
    density = "latent.log_posterior"

    def __init__(self, design: Design, parameters: tuple[Parameter, ...], counted: np.ndarray) -> None:
        super().__init__(design, parameters, parameters)
        rows, p = design.x.shape
        y, trials, groupings = design.y, np.broadcast_to(design.response.trials, rows), design.groupings
        self.latent = sum(grouping.count * len(grouping.terms) for grouping in groupings)
        self.centre[:p] = [parameter.prior.arguments[-2] for parameter in parameters[:p]]
        self.root[:p, :p] = inverse_triangle(design.upper[:-1, :-1]) * np.sqrt(rows)
        self.start_at(1.0)
        weights, working, blocks = np.zeros(rows), np.zeros(rows), np.zeros(0)
        if groupings and (fit := fit_design(design, ("ml",))[0]).usable:
            self.centre[:p], eta = fit.coefficients, fit.conditional_predictor
            weights = counted * design.family.curvature(y, eta, trials, fit.dispersion)[0]
            working = weights * eta + counted * design.family.kernel(y, eta, trials, fit.dispersion)[1]
        for first in groupings[:1]:
            blocks = np.zeros((first.count, len(first.terms), len(first.terms)))
            np.add.at(blocks, first.codes, np.einsum("i,ia,ib->iab", weights, first.z, first.z))
        self.parts = [
            [FAMILY_CODES[design.family.name], *(n for g in groupings for n in (len(g.terms), g.count))],
            np.array([grouping.codes for grouping in groupings], np.int64),
            np.vstack([design.x.T, *(grouping.z.T for grouping in groupings)]),
            np.array([y, trials, design.offset, weights, working, counted]),
            blocks,
            np.column_stack(np.unique(y[counted], return_counts=True)),
        ]

    def posterior(self, positions: np.ndarray, generator: np.random.Generator) -> Posterior:
        packed, out = self.packed(), np.empty(self.dimensions + 1)
        values = self.unwhitened(positions)[2]
        drawn, start, effects = positions[:, len(self.centre) :], 0, []
        for position, own in zip(positions, drawn, strict=True):
            own[:] = latent.evaluate(position, packed, out)  # in place, since the draws are large
        for grouping, q in zip(self.design.groupings, self.sizes, strict=True):
            effects.append(drawn[:, start : start + grouping.count * q].reshape(len(drawn), -1, q))
            start += grouping.count * q
        return Posterior(self.design, self.parameters, values, tuple(effects), (1,) * len(effects))
