"""A model of any family for the sampler, which moves its random effects too."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from mixladder.bayes.kernels import latent
from mixladder.bayes.parameters import (
    COEFFICIENTS,
    DISPERSION_POWERS,
    BayesianModel,
    coefficient_basis,
    residual_spread,
)
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.sampling.target import Target
from mixladder.engines.integrated.scores import Scores
from mixladder.families import Given
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.model.drawing import row_effects
from mixladder.model.groupings import is_nested

_SLOTS = list(COEFFICIENTS)


def _working_rows(fit: Fit, counted: np.ndarray, shift: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each grouping's W and t, from the likelihood fit. `shift` is its average threshold.

    An earlier grouping that is nested in it is noise that its rows share. One that is crossed is taken as known.
    """
    design, given = fit.design, fit.given()
    for name, eta in fit.linear_predictors().items():
        groupings, fitted = design.predictors[name].groupings, fit.predictors[name]
        own = np.maximum(design.family.curvature(design.y, given, name), 0)
        outcome = own * (eta - shift * (name == "mean")) + design.family.score(design.y, given, name)
        for k, grouping in enumerate(groupings):
            share, rest = counted * 1.0, outcome
            earlier = zip(groupings[:k], fitted.random_covariances, fit.conditionals[name], strict=False)
            for inner, covariance, (modes, _) in earlier:
                if is_nested(inner.codes, grouping.codes):
                    variances = (inner.z @ covariance * inner.z).sum(axis=1)
                    share = share / (1 + np.bincount(inner.codes, share * own * variances)[inner.codes])
                else:
                    rest = rest - own * row_effects([inner], [modes])
            yield share * own, share * rest


class GeneralTarget(Target):
    def __init__(self, model: BayesianModel, counted: np.ndarray) -> None:
        super().__init__(model, model.parameters)
        design, rows = model.design, np.flatnonzero(counted)
        self.latent, self.thresholds = (
            sum(each.effects for each in model.groupings),
            np.array(model.places("threshold"), int),
        )
        shares = np.zeros(len(self.centre))
        if design.family.ordered:
            counts = np.bincount(design.y.astype(int))
            shares[self.thresholds] = (counts[1:] + counts[:-1]) / (counts[1:] + counts[:-1]).sum()
        working = self._start(counted, shares)
        offsets, columns, roles = np.zeros((len(_SLOTS), len(rows))), [], []
        for name, part in design.predictors.items():
            offsets[_SLOTS.index(name)] = part.offset[rows]
            columns += [*part.x[rows].T]
            roles += [(_SLOTS.index(name), at) for at in model.places(COEFFICIENTS[name])]
        for at in model.places(*DISPERSION_POWERS):
            columns.append(np.full(len(rows), DISPERSION_POWERS[model.parameters[at].kind]))
            roles.append((_SLOTS.index("dispersion"), at))
        sizes = [
            (q, each.effects, q * q, q * each.effects)
            for each, q in zip(model.groupings, self.sizes, strict=True)
        ]
        starts = np.cumsum([(0, 0, 0, 0), *sizes], axis=0)
        blocks = [np.zeros((each.count, q, q)) for each, q in zip(model.groupings, self.sizes, strict=True)]
        for grouping, (weights, _), own in zip(model.groupings, working, blocks, strict=True):
            np.add.at(own, grouping.codes, np.einsum("i,ia,ib->iab", weights, grouping.z, grouping.z))
        self.data = latent.Latent(
            offsets=offsets,
            x=np.reshape(columns, (-1, len(rows))),
            roles=np.array(roles, np.int64).reshape(-1, 2),
            shares=shares,
            groupings=np.column_stack([starts, [*map(_SLOTS.index, model.parts), 0]]),
            z=np.reshape([z[rows] for each in model.groupings for z in each.z.T], (-1, len(rows))),
            codes=np.array([each.codes[rows] for each in model.groupings], np.int64).reshape(-1, len(rows)),
            working=working.take(rows, axis=2),
            blocks=np.concatenate([np.empty(0), *map(np.ravel, blocks)]),
        )
        seen = design.response.rows(rows)
        known = Given(0.0, trials=seen.trials, below=seen.below, above=seen.above)
        self.scores = Scores(design.family, seen.y, known, tuple(design.predictors))

    def _start(self, counted: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Centre the coordinates at Laplace's fit, or else at the priors, and return the working rows."""
        model, design = self.model, self.model.design
        for name in design.predictors:
            own = model.places(COEFFICIENTS[name])
            self.centre[own] = [model.parameters[at].prior.arguments[-2] for at in own]
            own = [*self.thresholds[: name == "mean"], *own]
            self.root[np.ix_(own, own)] = coefficient_basis(design, name) * residual_spread(design, name)
        rough = msgspec.structs.replace(design.spec, quadrature_points=1)
        if not (fit := fit_design(design.changed(lambda each: replace(each, spec=rough)), ("ml",))[0]).usable:
            return np.zeros((len(model.groupings), 2, len(counted)))
        estimates, coefficients = model.estimates(fit), model.places(*COEFFICIENTS.values(), "threshold")
        self.centre[coefficients] = estimates[coefficients]
        self.centre[self.thresholds[1:]] = np.log(np.diff(estimates[self.thresholds]))
        working = _working_rows(fit, counted, shares[self.thresholds] @ estimates[self.thresholds])
        return np.reshape([*working], (-1, 2, len(counted)))

    def density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        of_effects, predictors, ordered, _, sums = latent.place(position, self.coordinates, self.data)
        by_x = np.zeros(len(ordered))
        loglik, scores, by_x[self.thresholds] = self.scores(predictors, ordered[self.thresholds])
        prior, gradient = latent.pull(position, self.coordinates, self.data, sums, scores, by_x)
        return of_effects + loglik + prior, gradient

    def posterior(self, positions: np.ndarray, generator: np.random.Generator) -> Posterior:
        values, drawn = self.unwhitened(positions)[2], positions[:, len(self.centre) :]
        for position, own in zip(positions, drawn, strict=True):
            own[:] = latent.place(position, self.coordinates, self.data)[
                3
            ]  # in place, since the draws are large
        by_grouping = np.split(drawn, self.data.groupings[1:, latent.EFFECTS], axis=1)
        effects = tuple(
            each.reshape(len(drawn), -1, q) for each, q in zip(by_grouping, self.sizes, strict=False)
        )
        return Posterior(self.model, values, effects, (1,) * len(effects))
