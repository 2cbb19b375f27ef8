"""The sample's variables in numbers: at baseline by group, over all visits, and as they were read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of, values_of
from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.exploration.bands import bar_edges
from mixladder.exploration.cohort import Cohort, Parts, parts_of, per_subject
from mixladder.syntax.labels import as_labels, is_number

SUMMARY = (
    "by",
    "group",
    "variable",
    "level",
    "time",
    "statistic",
    "n",
    "count",
    "share",
    "mean",
    "sd",
    "median",
)
MOST_LEVELS, _LEVELS_LISTED = 12, 6

type Record = dict[str, Any]


def _means(values: np.ndarray, parts: Parts) -> Iterator[Record]:
    for group, rows in parts.items():
        own = (own := values[rows])[~np.isnan(own)]
        sd = own.std(ddof=1) if len(own) > 1 else np.nan
        centres = {"mean": own.mean(), "median": np.median(own)} if len(own) else {}
        yield {"group": group, "n": len(own), "sd": sd, **centres}


def _counts(chosen: np.ndarray, among: np.ndarray, parts: Parts) -> Iterator[Record]:
    for group, rows in parts.items():
        count, n = np.count_nonzero(chosen[rows]), np.count_nonzero(among[rows])
        yield {"group": group, "n": n, "count": count, "share": count / n if n else np.nan}


def summarised(name: str, column: pd.Series, parts: Parts, gaps: bool = True) -> Iterator[Record]:
    """A mean, or each level's share of the values observed; and then the `gaps`, if there are any."""
    seen, blocks = column.notna().to_numpy(), []
    if is_number(column) and (column[:1000].nunique() > 2 or column.nunique() > 2):
        blocks.append(("mean", "", _means(values_of(column), parts)))
    else:
        labels = as_labels(column).cat
        codes = labels.codes.to_numpy()
        sizes = pd.Series(np.bincount(codes[seen], minlength=1))
        shown = sizes[sizes > 0].nlargest(MOST_LEVELS).index.sort_values()
        blocks += [("count", labels.categories[at], _counts(codes == at, seen, parts)) for at in shown]
        if sizes[shown].sum() < sizes.sum():
            blocks.append(("others", "", _counts(seen & ~np.isin(codes, shown), seen, parts)))
    if gaps and not seen.all():
        blocks.append(("missing", "", _counts(~seen, np.ones_like(seen), parts)))
    for statistic, level, records in blocks:
        yield from (each | {"variable": name, "level": level, "statistic": statistic} for each in records)


def _sizes(count: int, parts: Parts) -> list[Record]:
    return [
        {"group": group, "statistic": "units", "n": np.ones(count)[rows].size}
        for group, rows in parts.items()
    ]


def _table(records: list[Record], by: str = "") -> pd.DataFrame:
    table = pd.DataFrame(records, columns=SUMMARY).assign(by=by if any(x["group"] for x in records) else "")
    table = table.astype({"variable": "str", "level": "str", "count": "Int64"})
    return table.fillna({"variable": "", "level": ""})


def of_rows(data: pd.DataFrame, names: Sequence[str], by: str | None = None) -> pd.DataFrame:
    parts = parts_of(data[by] if by else None)
    names = [name for name in names if name != by or len(parts) == 1]
    records = [record for name in names for record in summarised(name, data[name], parts)]
    return _table(_sizes(len(data), parts) + records if names else [], by or "")


def at_baseline(
    cohort: Cohort,
    data: pd.DataFrame,
    names: Sequence[str],
    outcomes: Collection[str],
    rescaled: Collection[str],
) -> pd.DataFrame:
    """The enrolled subjects by arm. What changes over time, as `outcomes` do, needs a visit before treatment."""
    enrolled, subjects, parts = cohort.rows, cohort.subjects, cohort.arms
    records = _sizes(subjects.count, parts)
    if cohort.entry is not None:
        entry = {"variable": cohort.entry.name, "statistic": "entry"}
        records += [each | entry for each in _means(cohort.entry.to_numpy(), parts)]
    for name in filter(cohort.arm.__ne__, names):
        # What was worked out from the sample has no value in the other rows, and yet is not missing there.
        gaps = name in enrolled and name not in rescaled
        column = enrolled[name] if name in enrolled else data[name].reindex(enrolled.index)
        if name not in outcomes and subjects.hold_constant(values_of(column)):
            records += summarised(name, per_subject(column, subjects), parts, gaps)
        elif (values := per_subject(column, subjects, cohort.baseline)).notna().any():
            time = cohort.clock[cohort.baseline.argmax()]
            records += [each | {"time": time} for each in summarised(name, values, parts, gaps)]
    analysed = enrolled.index.isin(data.index) if len(data) < len(enrolled) else None
    rows = np.bincount(subjects.codes + 1, analysed, subjects.count + 1)[1:]
    records += [each | {"statistic": "rows"} for each in _means(rows, parts)]
    return _table(records, cohort.arm)


def codebook(data: pd.DataFrame, sample: Sample, private: Collection[str]) -> pd.DataFrame:
    """How each column of the file, and each variable, was read. An identifier is only counted."""
    records = []
    for name, column in sample.columns.items():
        if column.missing is None:
            continue
        values = data[name]
        record: Record = {"variable": name, "level": column.level, "missing": column.missing}
        if values.isna().all():
            record["type"] = "empty"
        elif name in private or not (column.levels or is_number(values)):
            record |= {"type": "identifier", "distinct": groups_of(data, [name]).count}
        elif column.levels:
            levels = listing(column.levels, _LEVELS_LISTED)
            record |= {"type": "labels", "distinct": len(column.levels), "labels": levels}
        else:
            record |= {"type": "number", "minimum": values.min(), "maximum": values.max()}
        records.append(record)
    columns = ["variable", "type", "level", "distinct", "labels", "minimum", "maximum", "missing"]
    return pd.DataFrame(records, columns=columns).astype({"distinct": "Int64", "labels": "str"})


def levels(
    data: pd.DataFrame, groupings: Sequence[tuple[str, ...]], names: Mapping[str, str]
) -> pd.DataFrame:
    """The rows and each grouping: its size, the levels just inside it, and the variables that describe it."""
    found = {":".join(columns): groups_of(data, columns) for columns in groupings}
    found = dict(sorted(found.items(), key=lambda pair: -pair[1].count))
    home = {}
    for name, label in names.items():
        values = values_of(data[name])
        home[label] = next((key for key in reversed(found) if found[key].hold_constant(values)), "")
    inside = {
        key: [x for x in list(found)[:at] if found[x].lie_within(found[key])] for at, key in enumerate(found)
    }
    records: list[Record] = [{"grouping": "", "units": len(data), "contains": ""}]
    for key, groups in found.items():
        direct = [inner for inner in inside[key] if not any(inner in inside[other] for other in inside[key])]
        sizes = dict(zip(("fewest", "median", "most"), np.quantile(groups.sizes, [0, 0.5, 1]), strict=True))
        records += [{"grouping": key, "units": groups.count, "contains": x, **sizes} for x in direct or [""]]
    table = pd.DataFrame(records, columns=["grouping", "units", "fewest", "median", "most", "contains"])
    return table.assign(variables=[listing(x for x in home if home[x] == key) for key in table["grouping"]])


def histograms(data: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each column's bars: their left `edge` and `density`, with its `mean` and `sd`."""
    parts = []
    for name in names:
        if name not in data or (values := data[name].dropna()).empty:
            continue
        density, edges = np.histogram(values, bar_edges(values.to_numpy()), density=True)
        spread = {"mean": values.mean(), "sd": values.std(ddof=0)}
        parts.append(pd.DataFrame({"variable": name, "edge": edges, "density": [*density, np.nan], **spread}))
    return pd.concat(parts) if parts else pd.DataFrame()
