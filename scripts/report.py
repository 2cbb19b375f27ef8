"""Put the sections that the other jobs wrote into one page."""

from mixladder.data.stored import read_sample
from mixladder.files import read_json, writing
from mixladder.fitting.storage import read_model
from mixladder.layout import Layout
from mixladder.pipeline.provenance import write_provenance
from mixladder.pipeline.steps.report import ReportSettings
from mixladder.report.blocks import Section
from mixladder.report.document import assemble
from mixladder.report.html import render_html
from mixladder.report.primary import headline_model
from mixladder.report.sections.models import doubts_section, models_section
from mixladder.report.sections.study import relative_standing, study_section
from mixladder.step import run_step


def main(settings: ReportSettings, layout: Layout) -> None:
    sample = read_sample(layout)
    models = [read_model(layout.fit(name)) for name in settings.models]
    headline = headline_model(layout, settings.primary)
    sections = [
        study_section(sample, headline),
        doubts_section(models, headline),
        models_section(models, sample),
    ]
    # Whatever the order of the jobs, the findings come straight after what was studied.
    for job in sorted(settings.sections, key=lambda job: (job != "explore", job != "interpret")):
        sections += read_json(layout.sections(job), list[Section])
    document = assemble(settings.title, relative_standing(sample), sections, headline.name)
    with writing(layout.report) as partial:
        partial.write_text(render_html(document, layout.figures), encoding="utf-8")
    write_provenance(settings.provenance, layout)


if __name__ == "__main__":
    run_step(main, ReportSettings)
