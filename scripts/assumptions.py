"""Check the primary model's shape of time, its outcome's transform, and who dropped out."""

from collections.abc import Iterator

from mixladder.assumptions.dropout import dropout
from mixladder.assumptions.raw_outcome import on_raw_outcome
from mixladder.assumptions.refitting import thinned
from mixladder.assumptions.time_shape import time_lack_of_fit
from mixladder.data.stored import read_analysis, read_sample
from mixladder.data.transforms import Normalise, read_transforms
from mixladder.files import write_json
from mixladder.fitting.storage import StoredModel
from mixladder.layout import Layout
from mixladder.report.blocks import Section
from mixladder.report.primary import headline_model
from mixladder.report.sections.assumptions import dropout_section, raw_outcome_section, time_shape_section
from mixladder.seeds import generator
from mixladder.step import run_step
from mixladder.study.settings import AssumptionsSettings
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import columns_of, quote


def sections(model: StoredModel, seed: int, layout: Layout) -> Iterator[Section]:
    data, sample, options = read_analysis(layout), read_sample(layout), model.options
    fit = model.fit(data=data)
    smaller = thinned(fit, generator(seed, layout.key, model.name))
    clocks = [
        name for name in (options.visit, options.time) if name and name in data and is_number(data[name])
    ]
    if options.time in clocks and smaller.usable and (found := time_lack_of_fit(smaller, clocks[-1])):
        yield time_shape_section(found, model, sample)
    for name, transform in read_transforms(layout).items():
        if isinstance(transform, Normalise) and quote(name) == fit.outcome and smaller.usable:
            within = [each for each in sample.columns if sample.source_of(each) in sample.relative_within]
            compared = on_raw_outcome(smaller, transform.source, [*within, *transform.within])
            yield raw_outcome_section(compared, transform.source, model, sample)
    if clocks and options.subject and set(options.subject) <= set(data.columns):
        used = map(sample.predictor_behind, columns_of(fit.parsed.response, *fit.parsed.fixed.variables))
        columns = [name for name in dict.fromkeys(used) if name not in (*clocks, *options.subject)]
        yield dropout_section(
            dropout(fit.design.table, options.subject, clocks[0], columns), clocks[0], sample
        )


def main(settings: AssumptionsSettings, layout: Layout) -> None:
    model = headline_model(layout, settings.primary)
    usable = model.fitted and model.fit().usable
    write_json(layout.sections("assumptions"), list(sections(model, settings.seed, layout)) if usable else [])


if __name__ == "__main__":
    run_step(main, AssumptionsSettings)
