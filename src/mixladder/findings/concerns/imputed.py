"""Whether gaps in the predictors changed the findings, and whether the imputations can be trusted."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.findings.concerns.verdicts import Remedy, Verdict, concern
from mixladder.results import Results
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.numbers import bracketed, number


def _size(row: Any, prefix: str) -> str:
    is_ratio = pd.notna(row["ratio"])
    names = ("ratio", "ratio_lower", "ratio_upper") if is_ratio else ("estimate", "lower", "upper")
    return bracketed(*(row[prefix + name] for name in names), ratio=is_ratio)


def imputation(results: Results) -> Iterator[Verdict]:
    if len(chains := results.table("imputation")):
        first = chains.iloc[0]
        if first["converged"] == "no":
            text = (
                f"The chains of imputations did not settle (R-hat {number(first['rhat'], 2)}, autocorrelation "
                f"{number(first['autocorrelation'], 2)}), so the pooled intervals may be too narrow."
            )
            advice = "Leave out the predictor or the auxiliary column with most gaps, or merge rare labels."
            yield concern("fit", "imputation", text, Remedy(advice), changes_answer=True)
        elif first["converged"] == "yes":
            yield Verdict("imputation", "passed", "The chains of imputations agreed with each other.")
    elif len(table := results.table("imputed_findings")):
        if not table["differs"].any():
            yield Verdict(
                "imputation", "passed", "Imputing the predictors' gaps left the findings much the same."
            )
            return
        row = table[table["differs"]].iloc[0]
        stated = finding_rows(results.table("findings"))[row["rank"] - 1]
        which = "the main finding" if row["rank"] == 1 else f"finding {row['rank']}"
        text = (
            f"Rows that lack a predictor were left out, and that matters: {which} "
            f"({finding_label(stated, results.sample)}) is {_size(row, 'complete_')} without them, and "
            f"{_size(row, '')} with their gaps imputed."
        )
        remedy = Remedy("Impute the gaps, so that the findings use every row.", "impute: {}")
        yield concern("sample", "imputation", text, remedy, changes_answer=True)
