"""The primary model's likelihood as a function of the imputed columns, at one draw of its parameters and effects."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from mixladder.data.groups import Groups
from mixladder.engines.likelihoods import conditional_effects
from mixladder.fitting.fit import Fit
from mixladder.missing.imputation.derived import Columns, Derived
from mixladder.model.design import Design
from mixladder.model.drawing import (
    Parameters,
    PartValues,
    covariance_root,
    draw_effects,
    draw_given_predictor,
    given_at,
    linear_predictors,
    row_effects,
)
from mixladder.model.encoding import Encoding
from mixladder.model.groupings import random_blocks
from mixladder.syntax.formula import Terms
from mixladder.syntax.tree import Name, Node, columns_of

type Etas = dict[str, np.ndarray]
type Shift = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]

_CORRECTIONS = 3  # Metropolis steps from the normal approximation to the effects' distribution


def _draw_covariance(covariance: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """From the inverse Wishart distribution that so many known effects would give. Zeros stay."""
    df, root = max(count - 1, len(covariance) + 4), covariance_root(covariance)
    noise = generator.standard_normal((len(covariance), df))
    return root @ np.linalg.solve(noise @ noise.T / df, root.T) * (covariance != 0)


def draw_parameters(fit: Fit, generator: np.random.Generator) -> Parameters:
    """From the large-sample posterior. A residual structure keeps its estimates."""
    noise, places = generator.standard_normal(len(fit.all_coefficients)), fit.positions
    drawn = fit.all_coefficients + covariance_root(fit.all_covariance) @ noise
    parts = {
        name: PartValues(
            drawn[places[name]],
            [_draw_covariance(np.array(each.covariance), each.count, generator) for each in part.groupings],
        )
        for name, part in fit.predictors.items()
    }
    dispersion = fit.dispersion
    if fit.is_linear:
        df = max(fit.n - len(fit.terms) - sum(each.count for each in fit.groupings), 10)
        dispersion *= np.sqrt(df / generator.chisquare(df))
    elif "dispersion" in places and "dispersion" not in parts:
        dispersion *= np.exp(np.clip(drawn[places["dispersion"]][0] - np.log(dispersion), -2, 2))
    thresholds = np.sort(drawn[places.get("thresholds", slice(0))])
    return replace(
        fit.values, **vars(parts.pop("mean")), dispersion=dispersion, thresholds=thresholds, parts=parts
    )


class Matrices:
    """A model's columns for changing data. A variable is worked out again only when its inputs have changed."""

    def __init__(self, derived: Derived, encoding: Encoding) -> None:
        self._derived, self._encoding = derived, encoding
        self._made: dict[Terms, tuple[Encoding, dict[Node, tuple[list[np.ndarray], np.ndarray]]]] = {}

    def of(self, terms: Terms, columns: Columns, rows: int) -> np.ndarray:
        if (found := self._made.get(terms)) is None:
            found = self._made[terms] = self._encoding.suiting(terms), {}
        encoding, made = found
        for node in terms.variables:
            inputs = [columns[name] for name in columns_of(node)]
            if node in made and all(old is new for old, new in zip(made[node][0], inputs, strict=True)):
                continue
            if isinstance(node, Name) and str(node) in encoding.widths:
                made[node] = inputs, inputs[0][None] - encoding.origins.get(str(node), 0.0)
            else:
                made[node] = (
                    inputs,
                    encoding.values((node,), self._derived.frame(columns, columns_of(node)))[node],
                )
        return encoding.matrix(terms, {node: values for node, (_, values) in made.items()}, rows)


class Likelihood:
    """Only the rows that are `counted` bear on the effects and the imputations. `fit` and `design` are centred."""

    def __init__(
        self,
        fit: Fit,
        design: Design,
        matrices: Matrices,
        counted: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        self.design, self._matrices, self._counted, self._generator = design, matrices, counted, generator
        self.values, self._weight = draw_parameters(fit, generator), 1 / fit.residual_variance
        self._blocks = {name: random_blocks(part.formula) for name, part in design.predictors.items()}
        self.effects = {
            name: draw_effects(part.groupings, self.values.predictors[name].random_covariances, generator)
            for name, part in design.predictors.items()
        }
        if any(self.effects.values()):
            own = design if counted.all() else design.rows(np.flatnonzero(counted))
            (self._draw_exactly if design.family.exact else self._draw_nearly)(own)

    def _present(self, codes: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.bincount(codes[self._counted]))

    def _draw_exactly(self, own: Design) -> None:
        """A draw from the prior, plus the modes for what that leaves of the outcome, is one from the posterior."""
        groupings, effects = self.design.groupings, self.effects["mean"]
        random = np.asarray(row_effects(groupings, effects))[self._counted]
        left = own.with_outcome(own.y - draw_given_predictor(own, random, self.values, self._generator))
        found = conditional_effects(left, self.values)["mean"]
        for grouping, drawn, (modes, _) in zip(groupings, effects, found, strict=True):
            drawn[self._present(grouping.codes)] += modes

    def _draw_nearly(self, own: Design) -> None:
        """Effects are measured in their own standard deviations, so that a variance of zero needs no care."""
        found, etas, draws = (
            conditional_effects(own, self.values),
            linear_predictors(self.design, self.values),
            [],
        )
        for name, part in self.design.predictors.items():
            for k, (grouping, (modes, spread)) in enumerate(zip(part.groupings, found[name], strict=True)):
                root = covariance_root(self.values.predictors[name].random_covariances[k])
                inverse, unit, present = (
                    np.linalg.pinv(root, 1e-6),
                    np.eye(len(root)),
                    self._present(grouping.codes),
                )
                centres, roots = np.zeros((grouping.count, len(root))), np.tile(unit, (grouping.count, 1, 1))
                centres[present] = modes @ inverse.T
                spread = inverse @ spread @ inverse.T + (1 + 1e-6) * unit - inverse @ root
                roots[present] = np.linalg.cholesky(spread)
                self.effects[name][k] = np.zeros_like(centres)
                draws.append((name, k, grouping, root, centres, roots, np.full(grouping.count, np.inf)))
        for name, k, grouping, root, centres, roots, priors in draws * (1 + _CORRECTIONS):
            noise = self._generator.standard_normal(centres.shape)
            scores = centres + np.einsum("lij,lj->li", roots, noise)
            change, prior = scores @ root.T - self.effects[name][k], ((noise**2 - scores**2) / 2).sum(axis=1)
            moved = etas | {name: etas[name] + row_effects([grouping], [change])}
            gain = self.log_density(moved, self.design.y) - self.log_density(etas, self.design.y)
            gain = np.bincount(grouping.codes, gain) + prior - priors
            taken = np.isinf(priors) | (gain > -self._generator.exponential(size=grouping.count))
            priors[taken] = prior[taken]
            self.effects[name][k][taken] += change[taken]
            etas[name] = np.where(taken[grouping.codes], moved[name], etas[name])

    def etas(self, columns: Columns) -> Etas:
        found, rows = {}, len(self.design.y)
        for name, part in self.design.predictors.items():
            x = self._matrices.of(part.formula.fixed, columns, rows)
            x = np.delete(x, part.dropped, axis=0) if part.dropped else x
            found[name] = self.values.predictors[name].coefficients @ x + part.offset
            for grouping, effects in zip(part.groupings, self.effects[name], strict=True):
                blocks = (
                    self._matrices.of(each, columns, rows) for each in self._blocks[name][grouping.name][1]
                )
                for z, own in zip((z for block in blocks for z in block), effects.T, strict=True):
                    found[name] += z * own[grouping.codes]
        return found

    def log_density(self, etas: Etas, y: np.ndarray, correlated: bool = True) -> np.ndarray:
        """By row, up to a constant. Correlated residuals' are right only as sums over a subject."""
        design, values = self.design, self.values
        if not design.family.exact:
            return np.where(self._counted, design.family.log_density(y, given_at(design, etas, values)), 0.0)
        residuals = (y - etas["mean"]) / values.dispersion
        if design.structure and correlated:
            residuals = design.structure.whiten(values.residual_values, residuals[None])[0]
        elif design.structure:
            residuals = residuals / design.structure.row_scales(values.residual_values)
        return -(residuals**2) * self._counted / 2

    def draw_rows(self, etas: Etas) -> np.ndarray:
        """Outcomes that are independent given the effects."""
        given, structure = given_at(self.design, etas, self.values), self.design.structure
        if structure:
            scales = structure.row_scales(self.values.residual_values)
            given = given._replace(dispersion=given.dispersion + np.log(scales))
        return self.design.family.draw(given, self._generator)

    def absorbing(
        self, levels: Sequence[Groups], columns: Columns, changing: set[str]
    ) -> tuple[int, Shift] | None:
        """The place of the first level's own effects, and how those take up a change in the mean's linear predictor.

        Given its effects, a group's rows would pin a value that describes the group. So the two move together,
        which for a Gaussian model is as good as integrating the effects out. The shift gives the effects' change,
        the rows' change and, shared out among the rows, the change in the effects' log density.
        """
        for units, (k, grouping) in product(levels, enumerate(self.design.groupings)):
            blocks = self._blocks["mean"][grouping.name][1]
            is_same = grouping.count == units.count and units.lie_within(
                Groups(grouping.codes, grouping.count)
            )
            if is_same and not any(changing.intersection(block.columns) for block in blocks):
                z = np.vstack([self._matrices.of(each, columns, len(units.codes)) for each in blocks])
                return k, self._shift(k, z)
        return None

    def _shift(self, k: int, z: np.ndarray) -> Shift:
        grouping, root = self.design.groupings[k], covariance_root(self.values.random_covariances[k])
        codes, sizes = grouping.codes, np.bincount(grouping.codes)
        z = root.T @ z
        weighted, scores = (
            z * self._counted * self._weight,
            self.effects["mean"][k] @ np.linalg.pinv(root, 1e-6).T,
        )
        gram = np.array([[np.bincount(codes, a * b) for a in weighted] for b in z]).T
        inverse = np.linalg.inv(gram + np.eye(len(root)))

        def shift(change: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            step = -np.einsum("lij,jl->li", inverse, [np.bincount(codes, each * change) for each in weighted])
            prior = -(step * (scores + step / 2)).sum(axis=1) / sizes
            return step @ root.T, np.einsum("ji,ij->i", z, step[codes]), prior[codes]

        return shift
