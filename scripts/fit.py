"""Fit one model by ML and REML."""

from functools import partial

import pandas as pd

from mixladder.data.stored import read_analysis, read_sample
from mixladder.files import writing
from mixladder.fitting.models import fit_model, with_intervals
from mixladder.fitting.profiles import affordable
from mixladder.fitting.storage import read_model, write_model
from mixladder.layout import Layout
from mixladder.step import run_step
from mixladder.study.ladders import rungs_needed
from mixladder.study.settings import FitSettings


def main(settings: FitSettings, layout: Layout) -> None:
    name = settings.name
    deciding = () if settings.model else rungs_needed(name)
    term_p = read_model(layout.fit(deciding[0])).term_p if deciding else None
    model, fit = fit_model(settings, read_sample(layout), partial(read_analysis, layout), term_p)
    if fit and (settings.always_profile or affordable(fit)):
        model = with_intervals(model, fit)
    for path, table in (
        (layout.residuals(name), fit.residuals if fit else pd.DataFrame()),
        (layout.random_effects(name), fit.random_effects if fit else pd.DataFrame()),
    ):
        with writing(path) as partial_path:
            table.to_parquet(partial_path, compression=None, use_dictionary=["group", "term"])
    write_model(layout.fit(name), model)


if __name__ == "__main__":
    run_step(main, FitSettings)
