"""A study's tests of whole terms. docs/inference.md describes the columns."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import FTest
from mixladder.inference.pooled import pooled
from mixladder.inference.steps import ModelsSettings
from mixladder.results import Results
from mixladder.steps import Outputs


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


def term_tests(settings: ModelsSettings, results: Results) -> Outputs:
    def table(model: StoredModel) -> pd.DataFrame:
        fit = model.fit()
        return fit.anova.reset_index().assign(test=fit.test_method)

    return {
        "term_tests": by_model(
            map(pooled(results).model, settings.models), table, ("term", *FTest._fields, "test")
        )
    }
