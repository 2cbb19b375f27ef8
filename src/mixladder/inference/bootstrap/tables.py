"""A study's bootstrap: each job's share of the replicates, and the tables from them all."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.inference.bootstrap import resampling
from mixladder.inference.bootstrap.percentiles import LABELS, BootstrapTest, percentile_intervals, ratio_test
from mixladder.inference.bootstrap.refits import own_quantities
from mixladder.inference.steps import ModelsSettings, ResampleSettings
from mixladder.progress import with_progress
from mixladder.results import Results
from mixladder.steps import Outputs

INTERVALS = ("estimate", "se", "bias", "lower", "upper", "replicates")


class Batch(Struct, frozen=True):
    """Some replicates of a model's quantities or, with `smaller`, of the fall in deviance between two models."""

    model: str
    smaller: str | None = None
    omitted: str = ""  # why there are none
    labels: tuple[tuple[str, str, str, str], ...] = ()
    estimates: tuple[float | None, ...] = ()
    draws: tuple[tuple[float | None, ...], ...] = ()


def bootstrap_tables(settings: ModelsSettings, results: Results) -> Outputs:
    """The intervals and the tests, from each job's batches. What could not be done has one row, with a `note`."""
    if results.not_done:
        raise MixladderError(next(iter(results.not_done.values())))
    name = "bootstrap_batches"
    parts = [results.record(name, list[Batch], part) for part in sorted(results.parts(name), key=int)]
    intervals: list[dict[str, object]] = []
    tests: list[dict[str, object]] = []
    for batches in zip(*parts, strict=True):
        first, draws = batches[0], np.array([row for batch in batches for row in batch.draws], dtype=float)
        estimates = np.array(first.estimates, dtype=float)
        if first.smaller:
            result = {} if first.omitted else ratio_test(estimates[0], draws[:, 0])._asdict()
            tests.append({"smaller": first.smaller, "larger": first.model, "note": first.omitted} | result)
        elif first.omitted:
            intervals.append({"model": first.model, "note": first.omitted})
        else:
            labelled = pd.Series(estimates, pd.MultiIndex.from_tuples(first.labels, names=LABELS))
            table = percentile_intervals(labelled, pd.DataFrame(draws), settings.level).reset_index()
            failed = np.isnan(draws).all(axis=1).sum()
            intervals += table.assign(model=first.model, failed=failed, note="").to_dict("records")
    counts = {"replicates": "Int64", "failed": "Int64"}
    columns = ["model", *LABELS, *INTERVALS, "failed", "note"]
    return {
        "bootstrap_intervals": pd.DataFrame(intervals, columns=columns).astype(counts),
        "bootstrap_tests": pd.DataFrame(
            tests, columns=["smaller", "larger", *BootstrapTest._fields, "note"]
        ).astype(counts),
    }


def _usable_fit(model: StoredModel, method: str | None, data: pd.DataFrame) -> Fit:
    fit = model.fit(method, data)
    fit.require_usable(f"Model {model.name}")
    return fit


def _batches(settings: ResampleSettings, results: Results) -> Iterator[Batch]:
    read, data, analysis = results.fitted, results.data, results.key
    numbers, seed = range(settings.first, settings.last + 1), settings.seed
    for name, model in {each.name: each for each in map(read, settings.models)}.items():
        try:
            fit = _usable_fit(model, None, data)
        except MixladderError as error:
            yield Batch(name, omitted=str(error))
            continue
        own = own_quantities(fit)
        draws = resampling.draw_quantities(
            fit, with_progress(numbers, f"Model {name}"), seed, (analysis, name)
        )
        yield Batch(
            name, None, "", tuple(own.index), tuple(own), tuple(draws.itertuples(index=False, name=None))
        )
    for first, second in settings.tests:
        try:
            smaller, larger = (_usable_fit(read(name), "ml", data) for name in (first, second))
            resampling.require_nested(smaller, larger)
        except MixladderError as error:
            yield Batch(second, first, omitted=str(error))
            continue
        counted = with_progress(numbers, f"Model {first} against {second}")
        ratios = resampling.draw_ratios(smaller, larger, counted, seed, (analysis, first, second))
        observed = (smaller.deviance - larger.deviance,)
        yield Batch(second, first, estimates=observed, draws=tuple((ratio,) for ratio in ratios.tolist()))


def resample(settings: ResampleSettings, results: Results) -> Outputs:
    return {"bootstrap_batches": list(_batches(settings, results))}
