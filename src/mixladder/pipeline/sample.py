"""The jobs that read or simulate the data, and take the sample."""

import os
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from mixladder.data.ingest.settings import IngestSettings
from mixladder.data.ingest.sources import read_frame, read_sources
from mixladder.data.prepare.analysis import Prepared, prepare
from mixladder.data.sample import Origin
from mixladder.pipeline.core import FULL_ADDRESS, public_address
from mixladder.pipeline.stored import Stored
from mixladder.steps import Outputs
from mixladder.study.blocks.simulate import ORIGIN
from mixladder.study.plan import PrepareSettings


def read_data(settings: IngestSettings, downloads: Path) -> tuple[pd.DataFrame, tuple[Origin, ...]]:
    if not settings.simulate:
        return read_sources(settings, downloads)
    from mixladder.simulation.stated import draw_study  # reading a file needs none of its imports

    return read_frame(draw_study(settings.simulate, settings.seed).table, settings, name=ORIGIN)


def ingest(settings: IngestSettings, results: Stored) -> Outputs:
    if public_address(full := os.environ.get(FULL_ADDRESS)) == settings.url:
        settings = replace(settings, url=full)
    return {"ingested": read_data(settings, results.layout.downloads)}


def sample_outputs(prepared: Prepared) -> Outputs:
    return {
        "analysis": prepared.table,
        "sample": prepared.sample,
        "transforms": prepared.transforms,
        "sample_flow": prepared.flow,
        "level_flow": prepared.level_flow,
        "enrolled": prepared.enrolled,
        "supplied": prepared.supplied,
    }


def prepare_sample(settings: PrepareSettings, results: Stored) -> Outputs:
    table, origins = results.output("ingested")
    return sample_outputs(prepare(table, origins, settings))
