"""The tests of the differences and changes between marginal means."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.fitting.wald import FTest
from mixladder.inference.adjustment import adjusted_p, dunnett, interval_multiples
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.reference_grid import Grid
from mixladder.study.spec import MeansRequest


def indexed(table: pd.DataFrame, cases: Sequence[tuple], names: Sequence[str]) -> pd.DataFrame:
    return table.set_axis(pd.DataFrame(cases, columns=names).set_index(list(names)).index) if names else table


def _adjusted(
    table: pd.DataFrame, families: np.ndarray, predictions: Predictions, weights: np.ndarray
) -> pd.DataFrame:
    """With `p_adjusted` and the ends of intervals that hold together, by each row's `adjustment`."""
    sizes, level = table["p"].groupby(families).transform("count"), predictions.level
    table["adjustment"] = table["adjustment"].where((sizes > 1) & table["p"].notna(), "none")
    p, multiple = table["p"].copy(), pd.Series(np.nan, table.index)
    for (_, method), family in table.groupby([families, "adjustment"]):
        if method == "dunnett":
            covariance = predictions.covariance(weights[family.index])
            p[family.index], multiple[family.index] = dunnett(family, covariance, level)
        else:
            p[family.index] = adjusted_p(family, str(method))
    for (size, method), alike in table.groupby([sizes, "adjustment"]):
        if method not in ("dunnett", "none"):
            multiple[alike.index] = interval_multiples(alike["df"].to_numpy(), size, str(method), level)
    table.insert(list(table).index("p") + 1, "p_adjusted", p)
    for end, sign in (("lower", -1), ("upper", 1)):
        table[f"{end}_adjusted"] = (table["estimate"] + sign * multiple * table["se"]).fillna(table[end])
        if "ratio" in table:
            with np.errstate(over="ignore"):
                table[f"ratio_{end}_adjusted"] = predictions.scale.undo(table[f"{end}_adjusted"])
    return table


def _method(request: MeansRequest, kind: str) -> str:
    all_pairs = request.compare and (request.pairs, request.adjust_over) == ("all", "each")
    method = request.adjust or ("tukey" if all_pairs else "holm")
    # Changes from one start are not all the pairs that Tukey's method is for.
    return "holm" if (kind, method) == ("change", "tukey") else method


def contrast_table(predictions: Predictions, grid: Grid) -> pd.DataFrame:
    wanted, request = grid.comparisons, grid.request
    if not wanted:
        return pd.DataFrame()
    weights = np.array([each.weights for each in wanted])
    table = predictions.contrasts(weights).assign(adjustment=[_method(request, each.kind) for each in wanted])
    table.insert(0, "kind", [each.kind for each in wanted])
    table.insert(1, "reference", [each.reference for each in wanted])
    families = pd.Series([(each.kind, each.family * (request.adjust_over == "each")) for each in wanted])
    table = _adjusted(table, families.factorize()[0], predictions, weights)
    return indexed(table, [each.case for each in wanted], request.columns)


def joint_test_table(predictions: Predictions, grid: Grid) -> pd.DataFrame:
    """Where more than two values are compared, the test that none differs."""
    families: dict[tuple, list[np.ndarray]] = {}
    for each in grid.comparisons:
        if each.kind != "change":
            families.setdefault((each.kind, each.family), []).append(each.weights)
    tests = {key: predictions.joint_test(np.array(rows)) for key, rows in families.items() if len(rows) > 1}
    table = pd.DataFrame(
        [(kind, *test) for (kind, _), test in tests.items()], columns=["kind", *FTest._fields]
    )
    return indexed(table, [case for _, case in tests], grid.request.columns[:-1])
