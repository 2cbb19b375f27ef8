"""Record the hashes of the inputs and outputs, the resolved study and the software's versions."""

from mixladder.files import write_json
from mixladder.layout import Layout
from mixladder.pipeline.provenance import ProvenanceSettings, record
from mixladder.step import run_step


def main(settings: ProvenanceSettings, layout: Layout) -> None:
    write_json(layout.provenance, record(settings, layout))


if __name__ == "__main__":
    run_step(main, ProvenanceSettings)
