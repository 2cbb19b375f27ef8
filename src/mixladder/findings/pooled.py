"""The findings on the complete rows beside those on imputed data. Without `impute` this is a check."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from mixladder.errors import MixladderError
from mixladder.findings.answers import answer
from mixladder.findings.questions import Question
from mixladder.inference.pooled import Completed
from mixladder.missing.imputation.steps import ImputeSettings
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs

WORTH_CHECKING = 0.05  # the share of the rows, or of any grouping, that gaps in predictors removed
MOST_ROWS = 100_000
DATASETS, _SETTLING, _BETWEEN = 20, 6, 2
_FAR, _NOTICEABLE = 1.0, 0.25  # in standard errors
_NUMBERS = ["estimate", "se", "lower", "upper", "p", "conclusion", "ratio", "ratio_lower", "ratio_upper"]


def _may_have_lost(results: Results) -> bool:
    """From the sample's flow alone, so that a study without gaps pays nothing."""
    flow = results.table("level_flow")
    flow = flow[flow["arm"].fillna("") == ""]
    removed = flow[flow["step"] == "missing"].groupby("level")["removed"].sum()
    left = flow.groupby("level")["remaining"].last()
    others = (
        column.missing for name, column in results.sample.columns.items() if name != results.sample.outcome
    )
    return any(others) and bool(((removed / (removed + left)) > WORTH_CHECKING).any())


def _checked(
    settings: ImputeSettings, questions: Sequence[Question], results: Results
) -> pd.DataFrame | None:
    # Few studies come this far, and these are slow to import.
    from mixladder.fitting.pooling import pool
    from mixladder.missing.imputation.chain import Chain, design_like
    from mixladder.missing.imputation.datasets import primary_design
    from mixladder.missing.imputation.description import most_typical, profile
    from mixladder.missing.imputation.gaps import Gaps

    complete = primary_design(settings, results)
    gaps = Gaps(settings, results, complete)
    restored = Completed(results, gaps.table).sample
    counts = zip(restored.groupings, results.sample.groupings, strict=True)
    shares = [len(complete.y) / restored.rows, *(own.count / every.count for every, own in counts)]
    if min(shares) >= 1 - WORTH_CHECKING:
        return None
    if restored.rows > MOST_ROWS:
        raise MixladderError(
            f"With over {MOST_ROWS:,} rows, gaps are imputed only if the study has `impute: {{}}`."
        )
    rounds = Chain(gaps, generator(settings.seed, results.key, "impute", "check")).rounds()
    cells, fits = zip(*islice(rounds, _SETTLING, _SETTLING + DATASETS * _BETWEEN, _BETWEEN), strict=True)
    names = complete.formula.fixed.columns
    data = gaps.dataset(cells[most_typical([profile(gaps.dataset(each), names) for each in cells])])
    fit = pool(fits, design_like(complete, data))
    fit.require_usable("On imputed data, the primary model")
    return answer(questions, replace(fit, source=data), Completed(results, data))


def _side_by_side(complete: pd.DataFrame, imputed: pd.DataFrame, ranks: list[int]) -> pd.DataFrame:
    table = complete[_NUMBERS].add_prefix("complete_").reset_index(drop=True)
    table = table.join(imputed[[*_NUMBERS, "fmi", "monte_carlo_error"]].reset_index(drop=True))
    shift = (table["estimate"] - table["complete_estimate"]) / table["se"]
    turns = table["conclusion"] != table["complete_conclusion"]
    table.insert(0, "rank", ranks)
    return table.assign(shift=shift, differs=(shift.abs() > _FAR) | (turns & (shift.abs() > _NOTICEABLE)))


def compare_imputed(settings: ImputeSettings, results: Results) -> Outputs:
    is_asked = results.has("completed")
    if not (is_asked or _may_have_lost(results)):
        return {}
    findings, questions = results.table("findings"), results.record("questions", tuple[Question, ...])
    primary = results.fitted(settings.primary)
    places = [at for at, each in enumerate(questions) if each.model == primary.name and not each.note]
    if not (places and primary.usable):
        return {}
    own, stated = [questions[at] for at in places], findings.iloc[places]
    if is_asked:
        complete, imputed = answer(own, primary.fit(data=results.data), results), stated
    else:
        complete, imputed = stated, _checked(settings, own, results)
    if imputed is None or "fmi" not in imputed:
        return {}
    return {"imputed_findings": _side_by_side(complete, imputed, stated["rank"].tolist())}
