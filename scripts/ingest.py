"""Read the study's data files into one typed table."""

from mixladder.data.ingest import IngestSettings
from mixladder.data.sources import read_sources
from mixladder.data.stored import write_ingested
from mixladder.layout import Layout
from mixladder.step import run_step


def main(settings: IngestSettings, layout: Layout) -> None:
    table, origins = read_sources(settings, downloads=layout.ingested.with_name("downloads"))
    write_ingested(layout, table, origins)
    print(f"Read {len(table):,} rows of {origins[0].file}.")


if __name__ == "__main__":
    run_step(main, IngestSettings)
