"""Outcomes whose growth is modelled together."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.errors import listing
from mixladder.model.encoding import INTERCEPT
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, term_label
from mixladder.wording.numbers import bracketed, count, interval, interval_name, number, p_value, with_error
from mixladder.wording.prose import capitalised

TITLE = "Parallel growth"
_MOST_SENTENCES = 3


def _of_slopes(results: Results) -> pd.DataFrame:
    return results.table("parallel_correlations").query("interval == 'profile'")


def _sentence(row: Any, study: Study, results: Results) -> str:
    first, second = (column_label(name, results.sample) for name in (row.outcome, row.outcome2))
    subjects = study.report.subjects or "subjects"
    if pd.isna(row.estimate):
        return f"The slopes of {first} and {second} have no correlation, as {subjects} did not differ in one of them."
    ends = f"{interval_name(study.level)} {interval(row.lower, row.upper, 2)}"
    numbers = f"(correlation of slopes {number(row.estimate, 2)}, {ends})"
    if row.conclusion == "unclear":
        return f"It is unclear whether {subjects} who changed more in {first} changed more in {second} {numbers}."
    way = "upward" if row.conclusion == "positive" else "downward"
    return (
        f"{capitalised(subjects)} whose {first} took a more upward course tended to take a more {way} one in "
        f"{second} {numbers}."
    )


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    for fit in results.table("parallel_fit").itertuples():
        sentences = [
            _sentence(row, study, results) for row in _of_slopes(results)[:_MOST_SENTENCES].itertuples()
        ]
        if pd.notna(fit.ignored):
            sentences.append(f"The grouping by {fit.ignored} is not allowed for, so that may be too certain.")
        yield Paragraph(" ".join(sentences), see=("parallel_correlations",))


def _named(outcome: str, term: str | float, results: Results) -> str:
    part = "residual" if pd.isna(term) or not term else "initial status" if term == INTERCEPT else "slope"
    return f"{column_label(outcome, results.sample)} ({part})"


def findings(study: Study, results: Results) -> Iterator[Block]:
    for paragraph, fit in zip(
        summary(study, results), results.table("parallel_fit").itertuples(), strict=True
    ):
        yield Paragraph(paragraph.text, "Parallel growth.", ("parallel_correlations", "parallel_slopes"))
        rows = results.table("parallel_correlations")
        rows = rows if len(study.parallel) < 4 else _of_slopes(results)
        columns = {
            "Between": [
                f"{_named(row.outcome, row.term, results)} and {_named(row.outcome2, row.term2, results)}"
                for row in rows.itertuples()
            ],
            f"Correlation ({interval_name(study.level)})": map(
                bracketed, rows["estimate"], rows["lower"], rows["upper"], strict=True
            ),
            "p": map(p_value, rows["p"]),
        }
        singular = "The fit is singular, so trust only the intervals between two slopes."
        caption = (
            "Correlations between the subjects' own trajectories, and between the residuals of one visit."
        )
        yield Table.of("parallel_correlations", caption, columns, notes=[singular] * fit.singular)
        yield Figure(
            "parallel_slopes",
            "The subjects' predicted slopes, and the ellipse that holds 95% of the true ones. Predictions are pulled "
            "towards each other, so the points look more closely related than the slopes are.",
            "A cloud of points within an ellipse, for each pair of outcomes.",
        )


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    for fit in results.table("parallel_fit").itertuples():
        outcomes = listing((column_label(name, results.sample) for name in study.parallel), most=6)
        incomplete = f", of which {count(fit.incomplete_visits)} lacked an outcome and gave the others"
        yield Paragraph(
            f"The growth of {outcomes} was fitted in one model by maximum likelihood, on {count(fit.visits, 'visit')} "
            f"of {count(fit.subjects, 'subject', study.report.subjects)}"
            f"{incomplete * bool(fit.incomplete_visits)}. Each outcome had "
            "its own average trajectory and a random intercept and slope. All those effects were correlated, as were "
            "the residuals of one visit. Correlations of slopes have profile-likelihood intervals, and the others "
            "Wald intervals on Fisher's scale.",
            "Parallel growth.",
        )


def sections(study: Study, results: Results) -> Iterator[Section]:
    if (rows := results.table("parallel_outcomes")).empty:
        return
    effects, sample = results.table("parallel_effects"), results.sample
    fixed = {
        "Term": [term_label(term, sample) for term in effects["term"]],
        "Estimate (SE)": map(with_error, effects["estimate"], effects["se"], strict=True),
        "p": map(p_value, effects["p"]),
    }
    spreads = {"Initial status": "intercept_sd", "Slope": "slope_sd", "Residual": "residual_sd"}
    columns = {
        "Outcome": [column_label(name, sample) for name in rows["outcome"]],
        "Visits": map(count, rows["n"]),
    }
    columns |= {title: map(number, rows[name]) for title, name in spreads.items()}
    outcomes = [column_label(name, sample) for name in effects["outcome"]]
    tables = [
        Table.of(
            "parallel_effects", "Each outcome's average trajectory in the joint model.", fixed, under=outcomes
        ),
        Table.of("parallel_outcomes", "The standard deviations of the joint model.", columns),
    ]
    yield Section("The joint model", tables)
