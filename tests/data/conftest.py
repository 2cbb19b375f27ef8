from dataclasses import replace
from itertools import count

import pandas as pd
import pytest

from mixladder.data.ingest.settings import ingest_settings
from mixladder.data.ingest.sources import read_sources
from mixladder.data.prepare.analysis import prepare
from mixladder.data.stored import read_analysis, read_ingested, read_sample, write_analysis, write_ingested
from mixladder.files import write_json
from mixladder.layout import Layout
from mixladder.loader import study_from
from mixladder.study.plan import prepare_settings


@pytest.fixture
def as_file(tmp_path):
    """A path as it is, or a table or the text of one as a new CSV file."""
    numbers = count()

    def write(source):
        if not isinstance(source, str | pd.DataFrame):
            return str(source)
        path = tmp_path / f"table{next(numbers)}.csv"
        path.write_text(source if isinstance(source, str) else source.to_csv(index=False), encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def prepared(tmp_path, as_file):
    """Ingest and prepare a study, through the files that the jobs hand on."""

    def run(source, data=None, **blocks):
        data = ({} if source is None else {"path": as_file(source)}) | (data or {})
        study = study_from({"data": data, **blocks}, tmp_path)
        layout = Layout(tmp_path / "results")
        write_ingested(layout, *read_sources(ingest_settings(study, {}), tmp_path / "downloads"))
        result = prepare(*read_ingested(layout), prepare_settings(study, {}))
        write_analysis(layout, result.table)
        write_json(layout.sample, result.sample)
        return replace(result, table=read_analysis(layout), sample=read_sample(layout))

    return run
