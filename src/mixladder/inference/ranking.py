"""Information criteria, their differences and Akaike weights, from the ML fits."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.inference.candidates import Candidate, comparable_sets, originals

CRITERIA = ("aic", "bic", "bic_subjects")
COLUMNS = (
    *("model", "n", "parameters", "loglik", "deviance", *CRITERIA, "subjects"),
    *(f"delta_{criterion}" for criterion in CRITERIA),
    *("akaike_weight", "set", "same_as", "status", "method"),
)


def ranking(candidates: Sequence[Candidate], subject: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each model, with `COLUMNS`.

    Models with the same `set` are ranked together. One that is alone in its set, or in none, has no
    differences and no weight; nor has the `same_as` of an earlier model a weight of its own.
    """
    rows = {each: _own_row(each, _subjects([each], subject)) for each in candidates}
    for number, comparable in enumerate(comparable_sets(candidates), start=1):
        subjects, first = _subjects(comparable, subject), originals(comparable)
        for each in comparable:
            same_as = None if first[each] is each else first[each].name
            rows[each] = _own_row(each, subjects) | {"set": number, "same_as": same_as}
    table = pd.DataFrame(list(rows.values()), columns=COLUMNS).astype({"set": "Int64", "subjects": "Int64"})
    for _, members in table.groupby("set"):
        if len(members) > 1:
            for criterion in CRITERIA:
                table.loc[members.index, f"delta_{criterion}"] = members[criterion] - members[criterion].min()
            support = np.exp(-table.loc[members.index[members["same_as"].isna()], "delta_aic"] / 2)
            table.loc[support.index, "akaike_weight"] = support / support.sum()
    return table


def _subjects(candidates: Sequence[Candidate], subject: Sequence[str]) -> int | None:
    """The groups of the subject if any model has that grouping, or else those of the finest grouping."""
    groupings = [grouping for each in candidates for grouping in each.ml.groupings]
    named = [grouping for grouping in groupings if set(grouping.columns) == set(subject)]
    return max((grouping.count for grouping in named or groupings), default=None)


def _own_row(candidate: Candidate, subjects: int | None) -> dict[str, object]:
    fit = candidate.ml
    shared = ("n", "parameters", "loglik", "deviance", "aic", "bic", "method")
    return {name: getattr(fit, name) for name in shared} | {
        "model": candidate.name,
        "bic_subjects": fit.deviance + fit.parameters * math.log(subjects or fit.n),
        "subjects": subjects,
        "status": candidate.status,
    }
