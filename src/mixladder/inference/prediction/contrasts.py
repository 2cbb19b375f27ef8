"""The differences and changes between marginal means that a request asks for, and their tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd

from mixladder.fitting.wald import FTest
from mixladder.inference.adjustment import adjusted_p, dunnett, interval_multiples
from mixladder.inference.prediction.predictions import Predictions
from mixladder.inference.prediction.prototypes import Value
from mixladder.study.spec import MeansRequest

PAIRS = {
    "all": lambda count: list(combinations(range(count), 2)),
    "reference": lambda count: [(0, later) for later in range(1, count)],
    "consecutive": lambda count: list(pairwise(range(count))),
}


@dataclass(frozen=True)
class Comparison:
    kind: str
    case: tuple  # the later of the two that are compared
    reference: Value | None  # the compared column's earlier value
    family: tuple
    weights: np.ndarray


def pairs_of(request: MeansRequest, levels: int) -> list[tuple[int, int]]:
    return PAIRS["reference" if request.adjust == "dunnett" else request.pairs](levels)


def comparisons(
    request: MeansRequest, values: dict[str, list[Value]], rows: np.ndarray
) -> Iterator[Comparison]:
    """`rows` has the weights of each case, in the order of `product`."""
    cases = dict(zip(product(*values.values()), rows, strict=True))
    levels = values[request.compare] if request.compare else []
    pairs = [(levels[earlier], levels[later]) for earlier, later in pairs_of(request, len(levels))]
    changes = {}
    for name in request.change_from:
        place, start = request.columns.index(name), values[name][0]
        for case in (case for case in cases if case[place] != start):
            changes[case] = cases[case] - cases[(*case[:place], start, *case[place + 1 :])]
    for kind, sums in (("difference", cases), ("difference in change", changes)):
        for rest, (earlier, later) in product(dict.fromkeys(case[:-1] for case in sums), pairs):
            yield Comparison(kind, (*rest, later), earlier, rest, sums[*rest, later] - sums[*rest, earlier])
    for case, weights in changes.items():
        yield Comparison("change", case, None, case[:place] + case[place + 1 :], weights)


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


def contrast_table(predictions: Predictions, wanted: list[Comparison], request: MeansRequest) -> pd.DataFrame:
    if not wanted:
        return pd.DataFrame()
    weights = np.array([each.weights for each in wanted])
    table = predictions.contrasts(weights).assign(adjustment=[_method(request, each.kind) for each in wanted])
    table.insert(0, "kind", [each.kind for each in wanted])
    table.insert(1, "reference", [each.reference for each in wanted])
    families = pd.Series([(each.kind, each.family * (request.adjust_over == "each")) for each in wanted])
    table = _adjusted(table, families.factorize()[0], predictions, weights)
    return indexed(table, [each.case for each in wanted], request.columns)


def joint_test_table(
    predictions: Predictions, wanted: list[Comparison], request: MeansRequest
) -> pd.DataFrame:
    """Where more than two values are compared, the test that none differs."""
    families: dict[tuple, list[np.ndarray]] = {}
    for each in wanted:
        if each.kind != "change":
            families.setdefault((each.kind, each.family), []).append(each.weights)
    tests = {key: predictions.joint_test(np.array(rows)) for key, rows in families.items() if len(rows) > 1}
    table = pd.DataFrame(
        [(kind, *test) for (kind, _), test in tests.items()], columns=["kind", *FTest._fields]
    )
    return indexed(table, [case for _, case in tests], request.columns[:-1])
