"""One job's share of a study's bootstrap."""

from collections.abc import Iterator

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.inference.bootstrap import resampling
from mixladder.inference.bootstrap.quantities import own_quantities
from mixladder.inference.bootstrap.tables import Batch
from mixladder.inference.steps import ResampleSettings
from mixladder.progress import with_progress
from mixladder.results import Results
from mixladder.steps import Outputs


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
