"""What the primary model finds: its prototypical trajectories, and the differences between them."""

from mixladder.data.stored import read_analysis, read_sample
from mixladder.exploration.subjects import Subjects
from mixladder.files import write_json
from mixladder.inference.trajectories import profiles
from mixladder.layout import Layout
from mixladder.report.primary import headline_model
from mixladder.report.sections.data import variables_section
from mixladder.report.sections.findings import findings_sections
from mixladder.step import run_step
from mixladder.study.settings import InterpretSettings


def main(settings: InterpretSettings, layout: Layout) -> None:
    model, sections = headline_model(layout, settings.primary), []
    if model.fitted and model.fit().usable:
        data, sample = read_analysis(layout), read_sample(layout)
        fit = model.fit(data=data)
        sections = findings_sections(profiles(fit, data, sample), model.name, fit, sample, layout.figures)
        if sample.outcome is None:  # without a design, only the formula says which columns matter
            names = [name for name in fit.parsed.columns if name not in fit.parsed.groups]
            sections.append(variables_section(Subjects(data, sample), names, sample))
    write_json(layout.sections("interpret"), sections)


if __name__ == "__main__":
    run_step(main, InterpretSettings)
