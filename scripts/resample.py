"""One job's share of the bootstrap's replicates."""

from functools import partial

from mixladder.data.stored import read_analysis
from mixladder.files import write_json
from mixladder.inference.bootstrap.batches import draw_batches
from mixladder.inference.bootstrap.settings import ResampleSettings, batches_file
from mixladder.layout import Layout
from mixladder.report.primary import headline_model
from mixladder.step import run_step


def main(settings: ResampleSettings, layout: Layout) -> None:
    batches = draw_batches(settings, partial(headline_model, layout), read_analysis(layout), layout.key)
    write_json(batches_file(layout, settings.part), list(batches))


if __name__ == "__main__":
    run_step(main, ResampleSettings)
