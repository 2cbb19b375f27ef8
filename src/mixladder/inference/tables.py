"""A study's tests and intervals as tables. docs/inference.md describes their columns."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import FTest


def by_model(
    models: Iterable[StoredModel], table: Callable[[StoredModel], pd.DataFrame], columns: Sequence[str]
) -> pd.DataFrame:
    """The tables of the models that are converged or singular, one below the other."""
    rows = [
        {"model": model.name, "method": model.method} | row
        for model in models
        if model.usable
        for row in table(model).to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["model", *columns, "method"])


def term_tests(models: Iterable[StoredModel]) -> pd.DataFrame:
    def table(model: StoredModel) -> pd.DataFrame:
        fit = model.fit()
        return fit.anova.reset_index().assign(test=fit.test_method)

    return by_model(models, table, ("term", *FTest._fields, "test"))
