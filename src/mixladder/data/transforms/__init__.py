"""Derived variables as fitted to the sample, kept as `data/transforms.json`.

Each kind has `fit`, which gives the sample's values and the record, and `apply`, which gives the values
for new data. Those that can be undone have `undo`. A row of a group that the sample lacks is missing.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from mixladder.data.transforms.elapsed import Elapsed
from mixladder.data.transforms.expression import Expression
from mixladder.data.transforms.moments import Centre, Mean, Standardise
from mixladder.data.transforms.orq import Normalise
from mixladder.data.transforms.recode import Recode
from mixladder.data.transforms.timed import Baseline, Lag
from mixladder.data.transforms.usual import Usual
from mixladder.files import read_json
from mixladder.layout import Layout
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import columns_of

Transform = Normalise | Centre | Mean | Standardise | Expression | Lag | Baseline | Recode | Elapsed | Usual

KINDS: dict[str, type[Normalise | Centre | Mean | Standardise | Expression]] = {
    "normalise": Normalise,
    "centre": Centre,
    "mean": Mean,
    "standardise": Standardise,
    "expression": Expression,
}


def inputs_of(transform: Transform) -> tuple[str, ...]:
    sources = (
        columns_of(parse(transform.source)) if isinstance(transform, Expression) else (transform.source,)
    )
    clock = getattr(transform, "clock", None)
    return (*sources, *transform.within, *([clock] if clock else []))


def with_derived(
    table: pd.DataFrame, names: Iterable[str], transforms: Mapping[str, Transform]
) -> pd.DataFrame:
    """The rows with any of these columns that they lack, worked out as for the sample."""
    for name in names:
        if name not in table:
            table = with_derived(table, inputs_of(transforms[name]), transforms)
            table = table.assign(**{name: transforms[name].apply(table)})
    return table


def read_transforms(layout: Layout) -> dict[str, Transform]:
    """Each derived column's transform, the ladder's included, in an order in which they can be applied."""
    return read_json(layout.transforms, dict[str, Transform])
