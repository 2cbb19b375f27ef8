"""Regression lines and predictions along one predictor: for the average group, a new one, and known ones."""

import numpy as np
import pandas as pd

from mixladder.bayes.marks import spread_out
from mixladder.bayes.parameters import COEFFICIENTS
from mixladder.bayes.posterior import Posterior
from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.inference.prediction.prototypes import Prototypes
from mixladder.model.design import Design, offset_of
from mixladder.model.groupings import is_nested
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import value_text

_NUMBERS = ("value", "expected", "lower", "upper", "row_lower", "row_upper")
COLUMNS = ("kind", "group", "level", "predictor", *_NUMBERS)
_POINTS, _DRAWS = 9, 1_000

type Predictors = dict[str, np.ndarray]


def shown_outcome(design: Design, y: np.ndarray | float) -> np.ndarray:
    """Successes as a share of their trials, and categories counted from 1."""
    return y / np.maximum(design.response.trials, 1) + design.family.ordered


class Lines:
    """The axis is time, or else a number whose slope varies, or else the first predictor, if there is one."""

    def __init__(self, fit: Fit, sample: Sample) -> None:
        self._fit, self._cases = fit, (cases := Prototypes(fit, fit.design.table, sample))
        sloped = {name for term in fit.parsed.random for name in cases.inputs(*term.effects.columns)}
        public = (name for name in cases.predictors if not cases.identifies(name))
        ranked = sorted(public, key=lambda name: (cases.is_discrete(name), name not in sloped))
        self.axis = axis = cases.time or next(iter(ranked), None)
        self.grid = spread_out(np.array(cases.grid(axis), object), _POINTS).tolist() if axis else [""]
        self.numeric = not isinstance(self.grid[0], str) and (
            axis == cases.time or not cases.is_discrete(axis)
        )
        self.label, self.x = (
            column_label(axis or "", sample),
            self.grid if self.numeric else range(len(self.grid)),
        )
        self.ticks = "" if self.numeric else [value_text(value) for value in self.grid]
        self._others = cases.unsettled([axis] if axis else [])
        self._typical = pd.DataFrame({name: cases.typical(name) for name in self._others}, index=[0])

    def _own_cases(self, codes: np.ndarray, levels: np.ndarray) -> pd.DataFrame:
        """The other predictors are at each level's own mean, or its commonest value."""
        table, others = self._fit.design.table, pd.DataFrame(index=levels)
        for name in self._others:
            if self._cases.is_discrete(name):
                counts = (
                    pd.DataFrame({"code": codes, "value": table[name].array}).value_counts().reset_index()
                )
                others[name] = counts.drop_duplicates("code").set_index("code")["value"]
            else:
                others[name] = table[name].groupby(codes).mean()
        return others

    def _predictors(self, draws: Posterior, others: pd.DataFrame) -> tuple[Predictors, list[np.ndarray]]:
        """For each row of `others` at each point of the grid: the fixed part of each predictor, and each Z."""
        fit, cases = self._fit, others.loc[others.index.repeat(len(self.grid))].reset_index(drop=True)
        rows = self._cases.rows(cases.assign(**{self.axis: self.grid * len(others)}) if self.axis else cases)
        etas = {
            name: fit.fixed_matrix(rows, name) @ draws.of_kind(COEFFICIENTS[name]).T
            + offset_of(part.parsed, rows, fit.encoding)[:, None]
            for name, part in fit.predictors.items()
        }
        return etas, [z for name in fit.predictors for z in fit.random_matrices(rows, name)]

    def average(self, draws: Posterior) -> np.ndarray:
        """The expected outcome (points, draws) with every random effect at zero."""
        family = draws.model.design.family
        return family.mean(draws.given_at(self._predictors(draws, self._typical)[0])) + family.ordered

    def _table(
        self, draws: Posterior, etas: Predictors, kind: str, generator: np.random.Generator
    ) -> pd.DataFrame:
        """A single row's range is left blank for a trial, where it is all the outcomes that there are."""
        family, ends = draws.model.design.family, [0.025, 0.975]
        mean, known = (
            family.mean(draws.given_at(etas)) + family.ordered,
            np.isfinite([eta[:, 0] for eta in etas.values()]).all(axis=0),
        )
        row_lower, row_upper = np.full((2, len(mean)), np.nan)
        if not family.has_trials and not draws.model.design.structure:
            rows = family.draw(draws.given_at({name: eta[known] for name, eta in etas.items()}), generator)
            row_lower[known], row_upper[known] = np.quantile(rows + family.ordered, ends, axis=1)
        values = self.grid * (len(mean) // len(self.grid))
        columns = values, mean.mean(axis=1), *np.quantile(mean, ends, axis=1), row_lower, row_upper
        return pd.DataFrame(dict(zip(_NUMBERS, columns, strict=True))).assign(kind=kind, predictor=self.axis)

    def unknown_groups(self, posterior: Posterior, generator: np.random.Generator) -> pd.DataFrame:
        """For typical predictors: the "average" group, and a "new" one that is new in every grouping."""
        model, (etas, matrices) = posterior.model, self._predictors(posterior, self._typical)
        tables = [self._table(posterior, etas, "average", generator)]
        for k, z in zip(model.random, matrices, strict=True):
            noise = generator.standard_normal((len(posterior), z.shape[1], 1))
            etas[model.parts[k]] += z @ (posterior.roots[k] @ noise)[:, :, 0].T
        return pd.concat(tables + [self._table(posterior, etas, "new", generator)] * bool(matrices))

    def known_groups(
        self, posterior: Posterior, k: int, levels: np.ndarray, generator: np.random.Generator
    ) -> pd.DataFrame:
        """Levels of grouping k, with the effects of the groupings that they are nested in. The index is the code."""
        draws, model = posterior.thinned(_DRAWS), posterior.model
        own = model.groupings[k]
        etas, matrices = self._predictors(draws, self._own_cases(own.codes, levels))
        members = np.unique(own.codes, return_index=True)[1][levels].repeat(len(self.grid))
        for other, z in zip(model.random, matrices, strict=True):
            if is_nested(own.codes, codes := model.groupings[other].codes):
                etas[model.parts[other]] += np.einsum(
                    "ia,sia->is", z, draws.effects[other][:, codes[members]]
                )
        table = self._table(draws, etas, "known", generator).set_axis(own.codes[members])
        return table.assign(group=own.name, level=own.levels[table.index])
