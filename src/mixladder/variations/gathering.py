"""Reading the focal estimates from each analysis's folder."""

from collections.abc import Iterator

import pandas as pd

from mixladder.bayes.record import Record
from mixladder.data.stored import read_sample
from mixladder.files import read_json
from mixladder.layout import Layout
from mixladder.report.primary import headline_model
from mixladder.study.bayes_settings import PosteriorFiles
from mixladder.variations.focal import Meanings, focal_estimates, posterior_estimates, stacked
from mixladder.variations.settings import AcrossSettings, Compared


def _tables(compared: Compared, layout: Layout) -> Iterator[pd.DataFrame]:
    model = headline_model(layout, compared.primary)
    named = {"analysis": compared.name, "model": model.name}
    if not model.fitted:
        yield pd.DataFrame([named | {"status": "left_out"}])
        return
    fit = model.fit()
    estimates = focal_estimates(Meanings(fit, read_sample(layout), compared.recipes)).assign(**named)
    if estimates.empty:
        yield pd.DataFrame([named | {"method": fit.method, "status": fit.status, "n": fit.n}])
        return
    yield estimates
    if compared.sampled is not None:
        # Where rungs repeat each other, the first of them that is sampled has the posterior.
        same = [name for name in compared.sampled if headline_model(layout, name).name == model.name]
        record = read_json(PosteriorFiles(layout, same[0]).record, Record) if same else None
        if record and record.summary:
            yield posterior_estimates(estimates, record)
        else:
            yield pd.DataFrame([named | {"method": "posterior", "status": "not_sampled"}])


def gather(settings: AcrossSettings, layout: Layout) -> pd.DataFrame:
    """A table of `focal.COLUMNS`. An analysis with nothing to show has one row, with no term."""
    tables = [
        table for each in settings.analyses for table in _tables(each, Layout(layout.folder / each.folder))
    ]
    return stacked(tables).astype({"n": "Int64"})
