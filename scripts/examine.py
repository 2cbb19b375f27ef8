"""One model's diagnostics and their figures."""

import pandas as pd

from mixladder.data.stored import read_analysis, read_sample
from mixladder.diagnostics.diagnosis import diagnose_estimates
from mixladder.files import write_json
from mixladder.fitting.storage import read_model
from mixladder.layout import Layout
from mixladder.report.sections.diagnostics import diagnostic_section, plotted_columns
from mixladder.seeds import generator
from mixladder.step import run_step
from mixladder.study.settings import ExamineSettings


def main(settings: ExamineSettings, layout: Layout) -> None:
    name, sections = settings.name, []
    model = read_model(layout.fit(name))
    if model.fitted and model.fit().usable:
        sample, data = read_sample(layout), read_analysis(layout)
        fit = model.fit(data=data)
        effects = pd.read_parquet(
            layout.random_effects(name), columns=["group", "term", "estimate", "conditional_sd"]
        )
        subject = sample.subject.columns if sample.subject else ()
        random = generator(settings.seed, layout.key, "examine", name)
        time = sample.time if subject else None
        diagnosis = diagnose_estimates(fit, effects, plotted_columns(fit, sample), subject, time, random)
        sections = [diagnostic_section(name, fit, diagnosis, sample, layout.figures, random, True)]
    write_json(layout.sections(f"examine_{name}"), sections)


if __name__ == "__main__":
    run_step(main, ExamineSettings)
