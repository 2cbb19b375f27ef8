"""The step that checks what the primary model's findings rest on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mixladder.assumptions.dropout import dropout
from mixladder.assumptions.refitting import thinned
from mixladder.assumptions.time_shape import time_curvature, time_lack_of_fit
from mixladder.data.sample import Sample
from mixladder.diagnostics.collinearity import variance_inflation
from mixladder.diagnostics.influence import groupings_of, influence
from mixladder.diagnostics.replicates import simulation_check
from mixladder.diagnostics.steps import ASSUMPTION_OUTPUTS, PrimarySettings
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import columns_of

# With more groups than this, one of them moves the variances too little to be worth a refit.
MOST_REFITS = 30

type _Tables = dict[str, pd.DataFrame]


def _influence(fit: Fit, sample: Sample, random: np.random.Generator) -> _Tables:
    if not fit.terms or not groupings_of(fit):
        return {}
    return {"influence": pd.concat(each.table() for each in influence(fit, None, MOST_REFITS).values())}


def _collinearity(fit: Fit, sample: Sample, random: np.random.Generator) -> _Tables:
    return {"variance_inflation": variance_inflation(fit).reset_index()}


def _simulation(fit: Fit, sample: Sample, random: np.random.Generator) -> _Tables:
    check = simulation_check(fit, seed=random)
    return {
        "simulation_checks": check.features.reset_index().assign(draws=check.draws, rows=check.rows),
        "simulated_quantiles": check.quantiles.reset_index(),
    }


def _time_shape(fit: Fit, sample: Sample, random: np.random.Generator) -> _Tables:
    time, table = fit.spec.time, fit.design.table
    if time is None or time not in table or not is_number(table[time]):
        return {}
    smaller = thinned(fit, random)
    found = time_lack_of_fit(smaller, time)
    spelt = (
        sample.model_time if time == sample.time and sample.model_time in fit.parsed.fixed.columns else time
    )
    if not (found := found or time_curvature(smaller, time, str(spelt))):
        return {}
    found.categorical.require_usable("The model with a freer shape")
    assert found.test
    row = {"time": time, "shape": found.shape, **found.test._asdict(), "largest_gap": found.largest_gap}
    row |= {"at_time": found.at_time, "slight": found.slight, "rows": smaller.n}
    return {"time_shape": pd.DataFrame([row | {"formula": found.categorical.formula}])}


def _dropout(fit: Fit, sample: Sample, random: np.random.Generator) -> _Tables:
    spec, table = fit.spec, fit.design.table
    if not spec.clock or not spec.subject or not {*spec.subject, spec.clock} <= {*table.columns}:
        return {}
    clock = next((name for name in (spec.visit, spec.time) if name and is_number(table[name])), spec.clock)
    visits = () if is_number(table[clock]) else sample.schedules.get(clock) or (*table[clock].cat.categories,)
    if visits:
        table = table.assign(**{clock: pd.Index(visits).get_indexer(table[clock].astype("str"))})
    used = map(sample.predictor_behind, columns_of(fit.parsed.response, *fit.parsed.fixed.variables))
    settled = (spec.visit, spec.time, sample.model_time, sample.entry, sample.first_outcome, *spec.subject)
    found = dropout(table, spec.subject, clock, [name for name in dict.fromkeys(used) if name not in settled])
    last = visits[int(found.last_time)] if visits and found.last_time is not None else found.last_time
    row = {"clock": clock, "subjects": found.subjects, "left": found.left, "compared": found.compared}
    row |= {"last_time": np.nan if last is None else last, "usual_span": found.usual_span}
    return {"dropout": pd.DataFrame([row]), "dropout_comparison": found.baseline}


_CHECKS: dict[str, Callable[[Fit, Sample, np.random.Generator], _Tables]] = {
    "influence": _influence,
    "collinearity": _collinearity,
    "simulation": _simulation,
    "time_shape": _time_shape,
    "dropout": _dropout,
}


def assumptions(settings: PrimarySettings, results: Results) -> Outputs:
    """A check that cannot be made is a row of `unchecked`, and the others go on."""
    model, tables, unchecked = results.fitted(settings.primary), dict[str, pd.DataFrame](), []
    if model.usable:
        fit = model.fit(data=results.data)
        for name, check in _CHECKS.items():
            try:
                tables |= check(fit, results.sample, generator(settings.seed, results.key, name))
            except MixladderError as error:
                unchecked.append((name, str(error)))
    found = {name: tables.get(name, pd.DataFrame()) for name in ASSUMPTION_OUTPUTS}
    found["unchecked"] = pd.DataFrame(unchecked, columns=["check", "reason"], dtype="str")
    return {name: table.assign(model=model.name)[["model", *table.columns]] for name, table in found.items()}
