"""What was imputed, how the imputed values lie beside the observed, and whether the chains converged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from mixladder.data.groups import groups_of, values_of
from mixladder.data.prepare.supplied import ROW
from mixladder.missing.imputation.datasets import Plan, datasets, find_gaps, primary_design
from mixladder.missing.imputation.gaps import Gaps, Variable
from mixladder.missing.imputation.steps import ImputeSettings
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.labels import label_of

LARGEST_RHAT, LARGEST_AUTOCORRELATION = 1.2, 0.5
_FALSE_ALARMS = 0.005  # for each of the two, over all that is traced
_LEEWAY = 1.5  # for the correlation that is left between data sets on purpose
_BINS = 20
_COLUMNS = [
    "column",
    "role",
    "level",
    "units",
    "missing",
    "observed_mean",
    "imputed_mean",
    "observed_sd",
    "imputed_sd",
]


def convergence(traces: np.ndarray) -> dict[str, object]:
    """Of traces (quantities, chains, data sets). Short chains differ by chance, so a doubt must also be clear."""
    traces = traces[np.ptp(traces, axis=(1, 2)) > 1e-9 * np.abs(traces).max(axis=(1, 2))]
    quantities, chains, length = traces.shape
    if length < 2 or not quantities:
        return {"converged": "unknown"}
    within = np.maximum(traces.var(axis=2, ddof=1).mean(axis=1), 1e-300)
    ratio = length * traces.mean(axis=2).var(axis=1, ddof=1) / within
    rhat = np.sqrt((length - 1 + ratio) / length)
    about = traces - traces.mean(axis=(1, 2), keepdims=True)
    memory = (about[..., 1:] * about[..., :-1]).mean(axis=(1, 2)) / about.var(axis=(1, 2))
    rare, pairs = _FALSE_ALARMS / quantities, chains * (length - 1)
    apart = (rhat > LARGEST_RHAT) & (special.fdtrc(chains - 1, pairs, ratio / _LEEWAY) < rare)
    slow = (memory > LARGEST_AUTOCORRELATION) & (special.ndtr(-memory * np.sqrt(pairs / _LEEWAY)) < rare)
    return {
        "rhat": rhat.max(),
        "autocorrelation": memory.max(),
        "converged": "no" if any(apart | slow) else "yes",
    }


def _shares(variable: Variable, imputed: np.ndarray, gaps: Gaps) -> pd.DataFrame:
    both = {"observed": variable.observed, "imputed": imputed.ravel()}
    if (support := variable.support) is None or not np.isin(imputed, support).all():
        places = np.histogram_bin_edges(np.concatenate([*both.values()]), _BINS)
        shares = {name: np.histogram(values, places)[0] / len(values) for name, values in both.items()}
        return pd.DataFrame(shares).assign(
            column=variable.name, label="", lower=places[:-1], upper=places[1:]
        )
    column = gaps.table.get(variable.name)
    is_label = column is not None and column.dtype == "category"
    labels = [column.cat.categories[int(value)] if is_label else label_of(value) for value in support]
    shares = {name: (values == support[:, None]).mean(axis=1) for name, values in both.items()}
    return pd.DataFrame(shares).assign(column=variable.name, label=labels)


def _described(gaps: Gaps, drawn: list[np.ndarray]) -> Iterator[dict[str, object]]:
    for each, imputed in zip(gaps.imputed, drawn, strict=True):
        row: dict[str, object] = {"column": each.name, "role": each.role, "level": each.level}
        row |= {"units": each.units.count, "missing": len(each.gaps)}
        if imputed.size and not (each.name in gaps.table and gaps.table[each.name].dtype == "category"):
            row |= {"observed_mean": each.observed.mean(), "imputed_mean": imputed.mean()}
            row |= {"observed_sd": each.observed.std(), "imputed_sd": imputed.std()}
        yield row


def _of_chains(settings: ImputeSettings, results: Results) -> tuple[dict[str, object], Outputs]:
    gaps, planned = find_gaps(settings, results), results.record("imputation_plan", Plan)
    length = planned.datasets // settings.chains
    cells, estimates = (
        np.stack([results.output(name, part).to_numpy()[:, :length] for part in results.parts(name)], axis=1)
        for name in ("imputed_cells", "imputed_estimates")
    )
    drawn = np.split(cells, np.cumsum([len(each.gaps) for each in gaps.imputed])[:-1])
    traces = np.vstack([estimates, *(each.mean(axis=0, keepdims=True) for each in drawn if each.size)])
    facts = {"chains": settings.chains, "settling": planned.settling, "between": planned.between}
    shares = [_shares(*pair, gaps) for pair in zip(gaps.imputed, drawn, strict=True) if pair[1].size]
    return facts | convergence(traces), {
        "imputed_columns": pd.DataFrame(_described(gaps, drawn), columns=_COLUMNS),
        "imputed_shares": pd.concat(shares, ignore_index=True) if shares else pd.DataFrame(),
    }


def profile(table: pd.DataFrame, names: tuple[str, ...]) -> list[float]:
    """The columns' means, and their labels' shares."""
    found: list[float] = []
    for name in names:
        values = values_of(table[name])
        if table[name].dtype == "category":
            found += (
                np.bincount(values.astype(int), minlength=len(table[name].cat.categories)) / len(values)
            ).tolist()
        else:
            found.append(values.mean())
    return found


def most_typical(profiles: list[list[float]]) -> int:
    about = np.array(profiles) - np.mean(profiles, axis=0)
    return int(((about / (about.std(axis=0) + 1e-12)) ** 2).sum(axis=1).argmin())


def describe(settings: ImputeSettings, results: Results) -> Outputs:
    """`completed` is the data set whose predictors are nearest to their average over all."""
    names = primary_design(settings, results).formula.fixed.columns
    profiles = [profile(table, names) for table in datasets(settings, results)]
    typical = most_typical(profiles)
    table = next(each for place, each in enumerate(datasets(settings, results)) if place == typical)
    facts, outputs = ({}, {}) if settings.asked.column else _of_chains(settings, results)
    sample = results.sample
    levels = [("rows", len(table), sample.rows)]
    levels += ((each.name, groups_of(table, each.columns).count, each.count) for each in sample.groupings)
    summary = pd.DataFrame(levels, columns=["level", "analysed", "complete"]).assign(
        datasets=len(profiles), **facts
    )
    every = [
        "level",
        "analysed",
        "complete",
        "datasets",
        "chains",
        "settling",
        "between",
        "rhat",
        "autocorrelation",
    ]
    return {
        "imputation": summary.reindex(columns=[*every, "converged"]),
        "completed": table.drop(columns=ROW, errors="ignore").rename_axis(ROW).reset_index(),
        **outputs,
    }
