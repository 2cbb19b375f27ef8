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
    tested, level = table["p"].notna().to_numpy(), predictions.level
    sizes = np.bincount(families, tested)[families]
    methods = np.where(tested & (sizes > 1), table["adjustment"], "none")
    p, multiple = table["p"].to_numpy(copy=True), np.full(len(table), np.nan)
    for family in set(families[methods != "none"]):
        rows = (families == family) & tested
        if (method := methods[rows][0]) == "dunnett":
            p[rows], multiple[rows] = dunnett(table[rows], predictions.covariance(weights[rows]), level)
        else:
            p[rows] = adjusted_p(table[rows], method)
    for size, method in set(zip(sizes, methods, strict=True)):
        if method not in ("dunnett", "none"):
            rows = (sizes == size) & (methods == method)
            multiple[rows] = interval_multiples(table["df"].to_numpy()[rows], int(size), method, level)
    table.insert(list(table).index("p") + 1, "p_adjusted", p)
    estimate, margin = table["estimate"].to_numpy(), multiple * table["se"].to_numpy()
    sides = {"lower": estimate - margin, "upper": estimate + margin}
    ends = {f"{end}_adjusted": np.where(methods == "none", table[end], own) for end, own in sides.items()}
    if "ratio" in table:
        with np.errstate(over="ignore"):
            ends |= {f"ratio_{name}": predictions.scale.undo(own) for name, own in ends.items()}
    return table.assign(adjustment=methods, **ends)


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
