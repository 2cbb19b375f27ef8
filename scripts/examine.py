"""One model's diagnostics and their figures. The model behind the headline is checked further."""

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.data.stored import read_analysis, read_sample
from mixladder.diagnostics.diagnosis import diagnose_estimates
from mixladder.diagnostics.settings import ExamineSettings
from mixladder.files import write_json
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import read_model
from mixladder.inference.comparison.candidates import first_written_as
from mixladder.layout import Layout
from mixladder.report.blocks import Section
from mixladder.report.csv_tables import write_csv
from mixladder.report.primary import headline_model
from mixladder.report.sections.diagnostics import diagnostic_section, plotted_columns, repeat_section
from mixladder.seeds import generator
from mixladder.step import run_step

TABLES = ("influence", "variance_inflation", "simulation_checks")


def further_checks(
    name: str, fit: Fit, data: pd.DataFrame, sample: Sample, layout: Layout, random: np.random.Generator
) -> list[Section]:
    # Only this job needs the optimiser, which is slow to import.
    from mixladder.diagnostics.collinearity import variance_inflation
    from mixladder.diagnostics.influence import groupings_of, influence
    from mixladder.diagnostics.replicates import simulation_check
    from mixladder.report.sections.caterpillar import cluster_caterpillars
    from mixladder.report.sections.influence import collinearity_section, influence_section
    from mixladder.report.sections.replicates import simulation_section

    influences = influence(fit).values() if fit.terms and groupings_of(fit) else ()
    inflation, check = variance_inflation(fit), simulation_check(fit, seed=random)
    by_group = pd.concat([each.table() for each in influences]) if influences else pd.DataFrame()
    for file, table in zip(
        TABLES, (by_group, inflation.reset_index(), check.features.reset_index()), strict=True
    ):
        if len(table):
            table.insert(0, "model", name)
            write_csv(layout.table(file), table)
    return [
        simulation_section(name, fit, check, sample, layout.figures),
        influence_section(name, fit, influences, data, sample, layout.figures),
        collinearity_section(name, inflation, sample),
        *cluster_caterpillars(name, fit, layout.random_effects(name), data, sample, layout.figures),
    ]


def examine(settings: ExamineSettings, layout: Layout, headline: bool) -> list[Section]:
    name, model = settings.name, read_model(layout.fit(settings.name))
    if not (model.fitted and model.fit().usable):
        return []
    sample, data = read_sample(layout), read_analysis(layout)
    earlier = [read_model(layout.fit(each)) for each in settings.earlier]
    if not headline and (original := first_written_as(model, earlier, data)):
        return [repeat_section(name, original)]
    fit, random = model.fit(data=data), generator(settings.seed, layout.key, "examine", name)
    effects = pd.read_parquet(layout.random_effects(name), columns=["group", "estimate", "conditional_sd"])
    subject, time = (sample.subject.columns, sample.time) if sample.subject else ((), None)
    diagnosis = diagnose_estimates(fit, effects, plotted_columns(fit, sample), subject, time, random)
    section = diagnostic_section(name, fit, diagnosis, sample, layout.figures, random, headline)
    return [section, *(further_checks(name, fit, data, sample, layout, random) if headline else ())]


def main(settings: ExamineSettings, layout: Layout) -> None:
    headline = settings.primary is not None and headline_model(layout, settings.primary).name == settings.name
    for file in TABLES if headline else ():  # those of an earlier run may have no successor
        layout.table(file).unlink(missing_ok=True)
    write_json(layout.sections(f"examine_{settings.name}"), examine(settings, layout, headline))


if __name__ == "__main__":
    run_step(main, ExamineSettings)
