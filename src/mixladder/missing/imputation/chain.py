"""A Markov chain of completed data sets (Bartlett and others, 2015; Enders, Du and Keller, 2020).

Each round fits the primary model, draws its parameters and effects, and renews each incomplete column: values are
proposed from the column's own regression, and accepted by the likelihood of the outcome and the auxiliary columns.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mixladder.data.groups import Groups, groups_of
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.solving import fit_design
from mixladder.missing.imputation.derived import Columns, Recipe, remade
from mixladder.missing.imputation.gaps import Gaps, Variable
from mixladder.missing.imputation.likelihood import Likelihood, Matrices
from mixladder.missing.imputation.regressions import Coding, Regression
from mixladder.model.design import Design, build_design

type Cells = dict[str, np.ndarray]
"""For each incomplete column, the values in its gaps."""

_MEMORIES = (
    0.0,
    0.0,
    0.9,
    0.0,
    0.0,
)  # of successive proposals; the same backwards, which keeps the run reversible
_LOOSE = 20  # rows in a group, whose mean one of them then hardly moves
_FAR = 10  # in ranges of a column, where its logarithm or root would fail


def design_like(complete: Design, data: pd.DataFrame) -> Design:
    """The model on other data, with the origins and bases that it has on the complete rows."""
    own = complete.centred.encoding
    return build_design(complete.formula, data, complete.spec, own.origins, own.learnt)


def _joined(groupings: list[Groups]) -> Groups:
    """The smallest groups of rows that split none of these."""
    rows = np.arange(len(groupings[0].codes))
    others = np.concatenate(
        [np.where(each.codes < 0, rows, each.representatives[each.codes]) for each in groupings]
    )
    links = coo_array((np.ones(len(others)), (np.tile(rows, len(groupings)), others)), shape=(len(rows),) * 2)
    count, codes = connected_components(links, directed=False)
    return Groups(codes, count)


@dataclass(eq=False)
class _Renewal:
    """What renewing one column takes."""

    variable: Variable
    own: Regression | None  # None for the outcome, which the primary model proposes
    recipes: dict[str, Recipe]
    later: list[Regression]  # of the auxiliary columns that depend on it
    near: Groups  # the rows that a change bears on strongly
    blocks: Groups | None  # those that it bears on at all, if they are more
    limits: tuple[float, float]
    usual: Columns  # the running means of the columns that tie blocks
    rounds: int = 1


class Chain:
    def __init__(self, gaps: Gaps, generator: np.random.Generator) -> None:
        self._gaps, self._generator = gaps, generator
        variables = gaps.variables
        self._cells = {each.name: generator.choice(each.observed, len(each.gaps)) for each in variables}
        self._columns = gaps.completed(self._cells, variables)
        self._design = self._new_design()
        self._matrices = Matrices(gaps.derived, self._design.centred.encoding)
        models = self._regressions()
        self._models = [model for model in models.values() if model]
        self._auxiliary = [model for model in self._models if model.variable.role == "auxiliary"]
        self._renewals = [self._renewal(each, models[each.name]) for each in variables if len(each.gaps)]
        # With nothing else to say what a missing outcome was, its row says nothing of the rest.
        self._counted = np.ones(len(gaps.table), bool)
        for each in self._renewals:
            self._counted[each.variable.gaps[: 0 if each.own or self._auxiliary else None]] = False

    def _new_design(self) -> Design:
        complete = self._gaps.design
        names = dict.fromkeys(complete.formula.columns + complete.spec.columns_read)
        return design_like(complete, self._gaps.derived.frame(self._columns, names))

    def _regressions(self) -> dict[str, Regression | None]:
        gaps, levels = self._gaps, list(self._gaps.levels.values())
        times = self._columns.get(gaps.sample.model_time or "")
        times = None if times is None else (times - times.mean()) / (times.std() or 1.0)
        codings = [Coding(each, times if each.role == "outcome" else None) for each in gaps.variables]
        found: dict[str, Regression | None] = {}
        for place, own in enumerate(codings):
            name, role = own.variable.name, own.variable.role
            found[name] = None
            if role == "auxiliary":
                found[name] = Regression(own, codings[:place], levels, context=False)
            elif role == "predictor" and len(own.variable.gaps):
                others = [each for each in codings if each is not own and each.variable.role == role]
                found[name] = Regression(own, others, levels, context=True)
        return found

    def _limits(self, variable: Variable, recipes: dict[str, Recipe]) -> tuple[float, float]:
        """The observed extreme, on a side where a variable or the formula is undefined far out."""
        limits = [variable.observed.min(), variable.observed.max()]
        for side, sign in enumerate((-1, 1)) if variable.support is None else ():
            far = variable.filled(limits[side] + sign * _FAR * np.ptp(variable.observed))
            with suppress(MixladderError):
                columns = remade(self._columns | {variable.name: far}, recipes)
                for part in self._design.predictors.values():
                    self._matrices.of(part.formula.fixed, columns, len(far))
                limits[side] = sign * np.inf
        return limits[0], limits[1]

    def _renewal(self, variable: Variable, own: Regression | None) -> _Renewal:
        gaps, design = self._gaps, self._design
        recipes = gaps.derived.after([variable.name], gaps.modelled)
        later = [each for each in self._auxiliary if variable in (coding.variable for coding in each.given)]
        ties = [each.ties for each in recipes.values() if each.ties] + [each.variable.units for each in later]
        ties = sorted(
            (each for each in ties if not each.lie_within(variable.units)), key=lambda each: -each.count
        )
        close = [
            variable.units,
            *(each.ties for name, each in recipes.items() if each.ties and name in gaps.lags),
        ]
        if design.structure and design.structure.correlation:
            close.append(groups_of(gaps.table, design.spec.subject or design.groupings[0].columns))
        if ties and (len(gaps.table) < _LOOSE * ties[0].count or ties[-1].count < ties[0].count):
            close.append(ties[0])
        near = _joined(close) if close[1:] else variable.units
        wider = [each for each in ties if not each.lie_within(near)]
        usual = {
            name: self._columns[name]
            for name, each in recipes.items()
            if each.ties and not each.ties.lie_within(near)
        }
        limits = self._limits(variable, gaps.derived.after([variable.name])) if own else (-np.inf, np.inf)
        return _Renewal(
            variable, own, recipes, later, near, _joined([near, *wider]) if wider else None, limits, usual
        )

    @cached_property
    def _outcome_values(self) -> np.ndarray | None:
        """Where the model codes the outcome, the column's value for each code."""
        response = self._design.response
        if not (response.categories or response.event):
            return None
        return self._columns[self._gaps.outcome][np.unique(response.y, return_index=True)[1]]

    def _y(self, columns: Columns) -> np.ndarray:
        if all(each.own for each in self._renewals):
            return self._design.y
        values, coded = columns[self._gaps.outcome], self._outcome_values
        return values if coded is None else (values[:, None] == coded).argmax(axis=1).astype(float)

    def _proposed_outcomes(self, likelihood: Likelihood, variable: Variable) -> np.ndarray:
        drawn = likelihood.draw_rows(likelihood.etas(self._columns))[variable.gaps]
        return drawn if self._outcome_values is None else self._outcome_values[drawn.astype(int)]

    def _renew(self, renewal: _Renewal, likelihood: Likelihood) -> None:
        """Gaps that are near each other move in turn, as if wider ties, such as clusters' means, stood still.

        A second test, of each block's moves together, then makes that exact (Christen and Fox, 2005).
        """
        variable, own, blocks, generator = renewal.variable, renewal.own, renewal.blocks, self._generator
        name, units, gaps, start = variable.name, variable.units, variable.gaps, self._columns
        before, near = likelihood.etas(start)["mean"], renewal.near
        absorbing = likelihood.absorbing((units, near), start, {name, *renewal.recipes}) if own else None
        local = [each for each in renewal.later if each.variable.units.lie_within(near)] if blocks else []

        def columns_with(cells: np.ndarray, held: Columns | None = None) -> Columns:
            return remade(start | {name: variable.filled(cells)}, renewal.recipes, held)

        def weigh(cells: np.ndarray, rough: bool) -> np.ndarray:
            """By row, the log density less that of the proposals."""
            columns = columns_with(cells, renewal.usual if rough else None)
            total = sum(
                (each.log_density(columns) for each in (local if rough else renewal.later)), 0 * before
            )
            if variable.role == "auxiliary":
                return total
            etas, y = likelihood.etas(columns), self._y(columns)
            if absorbing:
                _, change, prior = absorbing[1](etas["mean"] - before)
                etas["mean"], total = etas["mean"] + change, total + prior
            total = total + likelihood.log_density(etas, y)
            return total if own else total - likelihood.log_density(etas, y, correlated=False)

        old = cells = self._cells[name]
        owners = near.codes[units.representatives[gaps]]
        turns, means = (
            pd.Series(owners).groupby(owners).cumcount().to_numpy(),
            own.means(start)[:, gaps] if own else None,
        )
        weights = first = np.bincount(near.codes, weigh(cells, bool(blocks)))
        memories = _MEMORIES[1:-1] if turns.any() else _MEMORIES
        for turn, memory in product(generator.permutation(turns.max() + 1), memories):
            if own and means is not None:
                proposed = own.propose(means, cells, memory, generator)
            else:
                proposed = self._proposed_outcomes(likelihood, variable)
            moves = (turns == turn) & (proposed >= renewal.limits[0]) & (proposed <= renewal.limits[1])
            proposed = np.where(moves, proposed, cells)
            new = np.bincount(near.codes, weigh(proposed, bool(blocks)))
            taken = new - weights > -generator.exponential(size=near.count)
            cells, weights = np.where(taken[owners], proposed, cells), np.where(taken, new, weights)
        if blocks:
            of_near = blocks.codes[near.representatives]
            gain = np.bincount(blocks.codes, weigh(cells, False) - weigh(old, False))
            gain -= np.bincount(of_near, weights - first)
            cells = np.where((gain > -generator.exponential(size=blocks.count))[of_near[owners]], cells, old)
            renewal.rounds += 1
            renewal.usual = {
                key: mean + (start[key] - mean) / renewal.rounds for key, mean in renewal.usual.items()
            }
        self._cells, self._columns = self._cells | {name: cells}, columns_with(cells)
        if absorbing:
            change = likelihood.etas(self._columns)["mean"] - before
            likelihood.effects["mean"][absorbing[0]] += absorbing[1](change)[0]

    def _advance(self, fit: Fit) -> None:
        likelihood = Likelihood(fit, self._design.centred, self._matrices, self._counted, self._generator)
        for model in self._auxiliary:
            model.draw(self._columns, self._generator)
        for renewal in self._renewals:
            variable = renewal.variable
            if renewal.own and variable.role == "predictor":
                renewal.own.draw(self._columns, self._generator)
            if renewal.own or renewal.later:
                self._renew(renewal, likelihood)
            else:
                cells = self._proposed_outcomes(likelihood, variable)
                self._cells = self._cells | {variable.name: cells}
                self._columns = self._columns | {variable.name: variable.filled(cells)}
        self._design = self._new_design()

    def rounds(self) -> Iterator[tuple[Cells, Fit]]:
        """Each round's imputations, and the primary model's centred fit to them."""
        fit = sound = fit_design(self._design.centred, ("reml",))[0]
        sound.require_usable("With its gaps filled, the primary model")
        while True:
            with np.errstate(all="ignore"):
                sound = fit if fit.usable else sound
                if sound.terms != self._design.terms:
                    raise MixladderError(
                        "A label, or a combination of labels, is so rare that some imputed data sets lack it. "
                        "Merge it with another."
                    )
                self._advance(sound)
            fit = fit_design(self._design.centred, ("reml",), near=sound)[0]
            yield self._cells, fit
