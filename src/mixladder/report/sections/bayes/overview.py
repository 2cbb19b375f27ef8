"""All the sampled models together: whether they converged, which predicts best, and the hypotheses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from mixladder.bayes.hypotheses import split_effect
from mixladder.bayes.record import FEWEST_EFFECTIVE, LARGEST_RHAT, Record
from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.exploration.subjects import Subjects
from mixladder.report.blocks import Block, Concern, Paragraph, Row, Section, Table
from mixladder.report.identifiers import identifiers
from mixladder.report.labels import grouping_label
from mixladder.report.numbers import MISSING, count, estimate_and_interval, number
from mixladder.report.sections.bayes.wording import model_label, probability
from mixladder.syntax.hypotheses import EFFECT

CLEAR_ERRORS, CLEAR_DIFFERENCE = 2, 4  # a lead must be this many standard errors, and this large


def convergence_section(records: Sequence[Record]) -> Section:
    runs = [(record, record.convergence) for record in records if record.convergence]
    skipped = [
        f"Model {record.name} was not sampled. {record.skipped}" for record in records if record.skipped
    ]
    if not runs:
        return Section("bayes", "Sampling", (Paragraph(" ".join(skipped)),))
    good, first = [record.name for record, run in runs if run.converged], runs[0][1]
    text = [f"Each posterior has {count(first.chains, 'chain')} of {count(first.draws, 'draw')}, by NUTS."]
    if good:
        verdict = next(run.verdict for _, run in runs if run.converged)
        text.append(f"{'Models' if good[1:] else 'Model'} {listing(good, 12)} converged. {verdict}")
    concerns = [
        Concern(
            f"Model {record.name}'s posterior is not to be relied on, and is not ranked. {run.verdict}",
            "priors: {sd: half_normal(1)}  # a scale that suits your outcome"
            if run.divergences
            else f"bayes: {{draws: {min(4 * run.draws, 20_000)}, tune: 1000}}",
        )
        for record, run in runs
        if not run.converged
    ]
    rows = tuple(
        Row(
            (
                model_label(record),
                number(run.rhat, 3),
                count(run.ess_bulk),
                count(run.ess_tail),
                count(run.divergences),
            )
        )
        for record, run in runs
    )
    header = ("Model", "Largest R-hat", "Smallest bulk ESS", "Smallest tail ESS", "Divergences")
    note = (
        f"A run has converged with R-hat up to {LARGEST_RHAT}, effective sample sizes (ESS) of at least "
        f"{FEWEST_EFFECTIVE}, and no divergence."
    )
    table = Table("convergence", "Convergence of the sampler.", header, rows, (note,))
    return Section("bayes", "Sampling", (Paragraph(" ".join(text + skipped)), *concerns, table))


def _question(unit: str, method: str, grouping: str, known: str) -> str:
    if unit == "row":
        return f"a new row of a known {known}" if known else "a new row"
    return f"a new {grouping}" + ("" if method == "loo" else f", by {method} cross-validation")


def _ranking(rows: pd.DataFrame) -> str:
    ranked = rows.dropna(subset="rank").sort_values("rank")
    if len(ranked) < 2:
        return ""
    best, others = ranked["model"].iloc[0], ranked.iloc[1:]
    close = others[-others["elpd_diff"] < (CLEAR_ERRORS * others["se_diff"]).clip(lower=CLEAR_DIFFERENCE)]
    if close.empty:
        return f"Model {best} predicts clearly best."
    return f"Model {best} scores highest, but {listing(close['model'], 12)} cannot be told from it."


def _loo_row(row: pd.Series, label: str) -> Row:
    behind = (
        (MISSING,) * 2 if row.isna()["rank"] else (number(row["elpd_diff"], 1), number(row["se_diff"], 1))
    )
    figures = number(row["elpd"], 1), number(row["se"], 1), *behind, number(row["weight"], 2)
    return Row((label, *figures, count(row["refitted"]), count(row["unreliable"])))


def _unreliable(loo: pd.DataFrame, sample: Sample) -> Iterator[Block]:
    left = loo[(loo["unreliable"] > 0) & loo["converged"]]
    for method, rows in left.groupby(left["method"] == "loo"):
        points = listing(
            f"{count(row.unreliable, grouping_label(row.grouping, sample) or 'row')} in model {row.model}"
            for row in rows.itertuples()
        )
        if method:
            needed = int((rows["unreliable"] + rows["refitted"]).groupby(rows["model"]).sum().max())
            text = f"Pareto k is still above 0.7 for {points}, so those leave-one-out scores may be too favourable."
            yield Concern(text, f"bayes: {{refits: {needed}}}" if needed <= 50 else "bayes: {folds: 10}")
        else:
            yield Concern(
                f"The runs that held out {points} did not converge.", "bayes: {draws: 4000, tune: 1000}"
            )


def comparison_section(records: Sequence[Record], loo: pd.DataFrame, sample: Sample) -> Section:
    labels, rows, text = {record.name: model_label(record) for record in records}, [], []
    units = {record.unit for record in records if record.convergence}
    known = (
        grouping_label(unit, sample) if len(units) == 1 and (unit := units.pop()) else "group" * any(units)
    )
    for (_, unit, method, grouping), own in loo.groupby(["set", "unit", "method", "grouping"], sort=False):
        question = _question(unit, method, grouping_label(grouping, sample), known)
        rows.append(Row((f"Predicting {question}",), heading=True))
        rows += [_loo_row(row, labels[row["model"]]) for _, row in own.sort_values("rank").iterrows()]
        text += [Paragraph(verdict, lead=f"Predicting {question}.")] if (verdict := _ranking(own)) else []
    header = ("Model", "elpd", "SE", "Difference", "Its SE", "Weight", "Refitted", "Unreliable")
    notes = (
        "elpd is the log predictive density of what was left out: higher is better. The difference is from the best "
        "model under the same heading, and the weight is its share in the best mixture of them (stacking).",
        "Leave-one-out is by Pareto-smoothed importance sampling with the random effects of the unit integrated out. "
        "Points with Pareto k above 0.7 are refitted exactly, and any left are counted as unreliable.",
    )
    table = Table("loo", "Cross-validation of the posteriors.", header, tuple(rows), notes)
    return Section(
        "bayes", "Which model predicts best", (*text, *_unreliable(loo, sample), table) if rows else ()
    )


@dataclass(frozen=True)
class Masking:
    """Shows a subject that a hypothesis names under its running number."""

    sample: Sample
    data: pd.DataFrame  # the subject's columns

    def __call__(self, effect: re.Match[str]) -> str:
        columns = effect[1].strip("`").split(":")
        if not identifiers(self.sample) & set(columns):
            return effect[0]
        key = Subjects(self.data, self.sample).key().set_index("running_number").astype("str")
        level, term = split_effect(effect[2], ["", effect[2].rpartition(",")[2].strip()])
        found = key.index[key[columns].agg(":".join, axis=1) == level] if set(columns) == set(key) else []
        return f"subject[no. {found[0] if len(found) else MISSING}{', ' * bool(term)}{term}]"


def hypothesis_section(records: Sequence[Record], answers: pd.DataFrame, masking: Masking) -> Section:
    labels, rows = {record.name: model_label(record) for record in records}, []
    for text, own in answers.groupby("hypothesis", sort=False):
        rows.append(Row((EFFECT.sub(masking, str(text)),), heading=True))
        for row in own.itertuples():
            odds = {0.0: f"< 1/{count(row.draws)}", 1.0: f"> {count(row.draws)}"}.get(
                row.probability, number(row.evidence_ratio)
            )
            estimate = estimate_and_interval(row.estimate, row.lower, row.upper)
            rows.append(Row((f"Model {labels[row.model]}", *estimate, probability(row.probability), odds)))
    header = ("Hypothesis", "Left less right", "95% interval", "Probability", "Evidence ratio")
    note = "The evidence ratio is the posterior odds of the hypothesis against its opposite."
    table = Table("hypotheses", "The posterior probability of each hypothesis.", header, tuple(rows), (note,))
    return Section("bayes", "Hypotheses", (table,) if rows else ())
