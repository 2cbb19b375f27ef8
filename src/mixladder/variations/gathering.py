"""Reading the focal estimates from each analysis's folder."""

from collections.abc import Iterator

import pandas as pd

from mixladder.data.stored import read_sample
from mixladder.layout import Layout
from mixladder.report.primary import headline_model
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
    if compared.posterior:
        summary = pd.read_csv(layout.table("posterior_summary"), dtype={"model": "str", "parameter": "str"})
        own = summary[summary["model"].isin([model.name, compared.primary])].drop_duplicates("parameter")
        if own.empty:
            yield pd.DataFrame([named | {"method": "posterior", "status": "not_sampled"}])
        else:
            yield posterior_estimates(estimates, own)


def gather(settings: AcrossSettings, layout: Layout) -> pd.DataFrame:
    """A table of `focal.COLUMNS`. An analysis with nothing to show has one row, with no term."""
    tables = [
        table for each in settings.analyses for table in _tables(each, Layout(layout.folder / each.folder))
    ]
    return stacked(tables).astype({"n": "Int64"})
