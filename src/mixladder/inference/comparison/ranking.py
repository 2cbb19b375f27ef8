"""Information criteria, their differences and Akaike weights, from the ML fits."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mixladder.inference.comparison.candidates import Candidate, comparable_sets, likelihood_kind, originals
from mixladder.inference.comparison.nesting import same_reml_scale

CRITERIA = ("aic", "bic", "bic_subjects")
SMALL_DIFFERENCE = 2.0
COLUMNS = (
    *("model", "n", "parameters", "loglik", "deviance", *CRITERIA, "subjects"),
    *(f"delta_{criterion}" for criterion in CRITERIA),
    *("akaike_weight", "standing", "set", "same_as", "status", "method", "likelihood"),
    *("reml_set", "covariance_parameters", "reml_deviance", "reml_aic", "reml_bic_subjects", "reml_standing"),
)


def ranking(candidates: Sequence[Candidate], subject: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each model, with `COLUMNS`.

    Models with the same `set` are ranked together. One that is alone in its set, or in none, has no
    differences and no weight; nor has the `same_as` of an earlier model a weight of its own. Gaussian
    models with the same `reml_set` have the same fixed effects, so that their REML fits compare too.
    """
    rows = {each: _own_row(each, _subjects([each], subject)) for each in candidates}
    for number, comparable in enumerate(comparable_sets(candidates), start=1):
        subjects, first = _subjects(comparable, subject), originals(comparable)
        for each in comparable:
            same_as = None if first[each] is each else first[each].name
            rows[each] = _own_row(each, subjects) | {"set": number, "same_as": same_as}
    for number, alike in enumerate(_reml_sets(candidates), start=1):
        for each in alike:
            rows[each] |= _reml_row(each, _subjects(alike, subject)) | {"reml_set": number}
    whole_numbers = dict.fromkeys(("set", "subjects", "reml_set", "covariance_parameters"), "Int64")
    table = pd.DataFrame(list(rows.values()), columns=COLUMNS).astype(whole_numbers)
    for _, members in table.groupby("set"):
        if len(members) > 1:
            for criterion in CRITERIA:
                table.loc[members.index, f"delta_{criterion}"] = members[criterion] - members[criterion].min()
            support = np.exp(-table.loc[members.index[members["same_as"].isna()], "delta_aic"] / 2)
            table.loc[support.index, "akaike_weight"] = support / support.sum()
    distinct = table[table["same_as"].isna()]
    return table.assign(
        standing=_standing(distinct, "set", list(CRITERIA)),
        reml_standing=_standing(distinct, "reml_set", ["reml_aic", "reml_bic_subjects"]),
    )


def _standing(table: pd.DataFrame, sets: str, criteria: list[str]) -> pd.Series:
    """A model is "best" only if no other is close to the lowest on any criterion."""
    values, groups = table[criteria].astype(float), table[sets].fillna(0)
    close = (values - values.groupby(groups).transform("min") <= SMALL_DIFFERENCE).any(axis=1)
    words = np.where(close, np.where(close.groupby(groups).transform("sum") == 1, "best", "close"), "behind")
    return pd.Series(words, table.index, dtype="str").where((groups > 0) & groups.duplicated(keep=False))


def _subjects(candidates: Sequence[Candidate], subject: Sequence[str]) -> int | None:
    """The groups of the subject if any model has that grouping, or else those of the finest grouping."""
    counts = [pair for each in candidates for pair in each.group_counts.items()]
    named = [count for columns, count in counts if columns == set(subject)]
    return max(named or [count for _, count in counts], default=None)


def _reml_sets(candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
    for comparable in comparable_sets(candidates):
        left = [each for each in comparable if each.by("reml").method == "reml" and each.by("reml").usable]
        while left:
            alike = [left[0], *(each for each in left[1:] if same_reml_scale(left[0].spaces, each.spaces))]
            left = [each for each in left if each not in alike]
            if len(set(originals(alike).values())) > 1:
                yield alike


def _reml_row(candidate: Candidate, subjects: int | None) -> dict[str, object]:
    """The criteria count only the covariance's parameters, as SAS does."""
    fit = candidate.by("reml")
    parameters = fit.parameters - len(fit.terms)
    return {
        "covariance_parameters": parameters,
        "reml_deviance": fit.deviance,
        "reml_aic": fit.deviance + 2 * parameters,
        "reml_bic_subjects": fit.deviance + parameters * math.log(subjects or fit.n),
    }


def _own_row(candidate: Candidate, subjects: int | None) -> dict[str, object]:
    fit = candidate.ml
    shared = ("n", "parameters", "loglik", "deviance", "aic", "bic", "method")
    return {name: getattr(fit, name) for name in shared} | {
        "model": candidate.name,
        "bic_subjects": fit.deviance + fit.parameters * math.log(subjects or fit.n),
        "subjects": subjects,
        "status": candidate.status,
        "likelihood": likelihood_kind(fit),
    }
