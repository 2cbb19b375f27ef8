"""Sampled models side by side: how well each predicts what it has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from mixladder.bayes.record import Record

CLEAR_ERRORS, CLEAR_DIFFERENCE = 2, 4  # a lead must be this many standard errors, and this large
_COLUMNS = (
    *("model", "unit", "elpd", "se", "unreliable", "method", "grouping", "points", "p_loo", "largest_k"),
    *("refitted", "converged", "set", "rank", "elpd_diff", "se_diff", "weight", "k_limit"),
)


def stacking_weights(elpd: np.ndarray) -> np.ndarray:
    """The mixture of models (columns) that best predicts the points (Yao, Vehtari, Simpson and Gelman, 2018).

    ArviZ's own takes the exponential of each elpd, which is zero for a unit of many rows.
    """
    scaled, models = softmax(elpd, axis=1), elpd.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        """With the weights' sum as a penalty, its minimum over positive weights has them sum to 1."""
        mixed = scaled @ weights
        return weights.sum() - np.log(mixed).mean(), 1 - (1 / mixed) @ scaled / len(mixed)

    options = {"ftol": 1e-15, "gtol": 1e-10}
    found = minimize(
        loss, np.full(models, 1 / models), jac=True, bounds=[(1e-12, None)] * models, options=options
    )
    return found.x / found.x.sum()


def _error_of_sum(points: np.ndarray) -> np.ndarray:
    return np.sqrt(len(points) * points.var(axis=0, ddof=1))


def _own_row(record: Record, unit: str, method: str, points: pd.DataFrame) -> dict[str, object]:
    row = {"model": record.name, "unit": unit, "method": method, "points": len(points)}
    row |= {"grouping": record.unit if unit == "subject" else "", "converged": record.converged}
    row |= {"elpd": points["elpd"].sum(), "se": _error_of_sum(points["elpd"].to_numpy())}
    if method != "loo":
        return row | {"unreliable": (~points["converged"]).sum(), "refitted": len(points)}
    left, limit = points.loc[~points["refitted"], "k"], points["k_limit"].iloc[0]
    row |= {
        "unreliable": (left > limit).sum(),
        "k_limit": limit,
        "refitted": points["refitted"].sum(),
        "largest_k": left.max(),
    }
    return row | {"p_loo": (points["fitted"] - points["elpd"]).sum()}


def loo_table(
    records: Sequence[Record], pointwise: Mapping[tuple[str, str, str], pd.DataFrame]
) -> pd.DataFrame:
    """`pointwise` is by model, unit and method. Converged runs on the same outcome and rows are ranked together."""
    by_name = {record.name: record for record in records}
    rows = [
        _own_row(by_name[name], unit, method, points) for (name, unit, method), points in pointwise.items()
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table["set"] = pd.factorize(np.array([by_name[name].outcome for name in table["model"]]))[0] + 1
    for _, peers in table[table["converged"].astype(bool)].groupby(["set", "unit", "method", "grouping"]):
        keys = peers[["model", "unit", "method"]].itertuples(index=False, name=None)
        elpd = np.column_stack([pointwise[key]["elpd"] for key in keys])
        differences = elpd - elpd[:, [elpd.sum(axis=0).argmax()]]
        table.loc[peers.index, "rank"] = peers["elpd"].rank(ascending=False, method="first")
        table.loc[peers.index, "elpd_diff"] = differences.sum(axis=0)
        table.loc[peers.index, "se_diff"] = _error_of_sum(differences)
        table.loc[peers.index, "weight"] = stacking_weights(elpd)
    behind = -table["elpd_diff"] >= (CLEAR_ERRORS * table["se_diff"]).clip(lower=CLEAR_DIFFERENCE)
    standing = np.select([table["rank"] == 1, behind, table["rank"] > 1], ["best", "behind", "close"], "")
    return table.astype({"rank": "Int64"}).assign(standing=standing)
