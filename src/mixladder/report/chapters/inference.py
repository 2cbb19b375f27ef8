"""Tests of whole terms, profile intervals, robust standard errors and the bootstrap."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.report.blocks import Block, Code, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.wording.findings import is_given
from mixladder.wording.labels import component_label, grouping_label, term_label
from mixladder.wording.numbers import bracketed, count, interval_name, number, p_value
from mixladder.wording.privacy import subject_terms
from mixladder.wording.prose import model_name

TITLE = "Tests and intervals"
_TESTS = {
    "satterthwaite": "F tests, with Satterthwaite's degrees of freedom",
    "kenward_roger": "F tests by Kenward and Roger's method",
}


def _of(table: pd.DataFrame, model: str) -> pd.DataFrame:
    return table[table["model"] == model] if len(table) else table


def _intervals(rows: pd.DataFrame, centre: str = "estimate") -> list[str]:
    return [bracketed(*ends) for ends in rows[[centre, "lower", "upper"]].itertuples(index=False)]


def _terms(tests: pd.DataFrame, model: str, sample: Sample) -> Iterator[Block]:
    if tests.empty or (tests := tests.dropna(subset="p")).empty:
        return
    columns = {
        "Term": [term_label(term, sample) for term in tests["term"]],
        "F": [number(value, 2) for value in tests["statistic"]],
        "df": [f"{row.df} and {number(row.denominator_df, 1)}" for row in tests.itertuples()],
        "p": map(p_value, tests["p"]),
    }
    note = (
        f"Type III {_TESTS.get(tests['test'].iloc[0], 'Wald tests')}. Each asks whether all of a term's coefficients "
        "are zero. A term within an interaction is tested at the other number's zero, or averaged over its levels."
    )
    yield Table.of("term_tests", f"Tests of the terms of model {model_name(model)}", columns, notes=[note])


def _quantity(row: Any, sample: Sample) -> str | None:
    term, term2 = (each if is_given(each) else "" for each in (row.term, row.term2))
    match getattr(row, "kind", "sd"):
        case "sd" | "correlation":
            return component_label(row.group, term, term2, sample)
        case "fixed":
            return term_label(term, sample)
        case "icc":
            return f"ICC, {grouping_label(row.group, sample)}"
        case "r_squared":
            return f"R², {term}"
        case kind:
            return f"{kind.capitalize()} {term_label(term, sample)}".strip()


def _labelled(rows: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Without the rows that would name a subject."""
    return rows.assign(label=[_quantity(row, sample) for row in rows.itertuples()]).dropna(subset="label")


def _profile(rows: pd.DataFrame, model: str, level: float, sample: Sample) -> Iterator[Block]:
    if rows.empty:
        return
    if rows["lower"].isna().all():
        yield Paragraph(
            f"Intervals for the variances of model {model_name(model)} would slow the run. To have them, add:"
        )
        yield Code("inference: {profile: true}")
        return
    rows = _labelled(rows, sample)
    columns = {
        "Quantity": rows["label"],
        f"Estimate ({interval_name(level)})": _intervals(rows, "sd_or_correlation"),
    }
    note = "Each interval holds the values that a likelihood-ratio test would not reject. SD: standard deviation."
    caption = f"Profile-likelihood intervals of model {model_name(model)}"
    yield Table.of("profile_intervals", caption, columns, notes=[note], csv=["variance_components"])


def _robust(rows: pd.DataFrame, model: str, level: float, results: Results) -> Iterator[Block]:
    if rows.empty:
        return
    if is_given(note := rows["note"].iloc[0]):
        yield Paragraph(f"Model {model_name(model)} has no robust standard errors. {note}")
        return
    rows = rows[~rows["term"].isin(subject_terms(results.model(model).fit(), results.sample))]
    columns = {
        "Term": [term_label(term, results.sample) for term in rows["term"]],
        f"Estimate ({interval_name(level)})": _intervals(rows),
        "Model's SE": map(number, rows["se_model"]),
        "Robust SE": map(number, rows["se"]),
        "df": [number(df, 1) for df in rows["df"]],
        "Model's p": map(p_value, rows["p_model"]),
        "Robust p": map(p_value, rows["p"]),
    }
    note = (
        f"CR2 standard errors from {count(rows['clusters'].max(), 'independent unit')}, with Bell and McCaffrey's "
        "degrees of freedom. They do not rely on the model's variances. Trust no test with under 4 degrees of freedom."
    )
    yield Table.of(
        "robust_effects", f"Model {model_name(model)} with robust standard errors", columns, notes=[note]
    )


def _bootstrap(intervals: pd.DataFrame, level: float, results: Results) -> Iterator[Block]:
    for model, rows in intervals.groupby("model", sort=False):
        if is_given(note := rows["note"].iloc[0]):
            yield Paragraph(f"There is no bootstrap of model {model_name(model)}. {note}")
            continue
        private = subject_terms(results.model(str(model)).fit(), results.sample)
        rows = _labelled(rows[~rows["term"].isin(private)], results.sample)
        columns = {"Quantity": rows["label"], f"Estimate ({interval_name(level)})": _intervals(rows)}
        note = (
            f"Percentile intervals from {count(rows['replicates'].max(), 'refit')} to outcomes drawn from the model; "
            f"{count(rows['failed'].max())} more failed. For a variance near zero the profile interval is safer."
        )
        columns["SE"] = [number(se, digits=2) for se in rows["se"]]
        caption = f"Bootstrap intervals of model {model_name(model)}"
        yield Table.of(f"bootstrap_{model}", caption, columns, notes=[note], csv=["bootstrap_intervals"])


def _bootstrap_tests(tests: pd.DataFrame) -> Iterator[Block]:
    tests = tests.assign(pair=[f"{row.larger} against {row.smaller}" for row in tests.itertuples()])
    for row in tests[tests["replicates"].isna()].itertuples():
        yield Paragraph(f"There is no bootstrap test of model {row.pair}. {row.note}")
    tests = tests.dropna(subset="replicates")
    columns = {
        "Models": tests["pair"],
        "Fall in deviance": [number(value, 2) for value in tests["statistic"]],
        "p": map(p_value, tests["p"]),
        "Simulation error of p": [number(value, 3) for value in tests["p_error"]],
        "Replicates": map(count, tests["replicates"]),
        "Failed": map(count, tests["failed"]),
    }
    note = "p is the share of outcomes drawn from the smaller model, and of the data, whose deviance falls as far."
    yield Table.of("bootstrap_tests", "Bootstrap likelihood-ratio tests", columns, notes=[note])


def sections(study: Study, results: Results) -> Iterator[Section]:
    primary, sample, level = results.fitted(primary_model(study)), results.sample, study.level
    if primary.usable:
        names = "term_tests", "variance_components", "robust_effects"
        terms, variances, robust = (_of(results.table(name), primary.name) for name in names)
        yield Section("Tests of whole terms", list(_terms(terms, primary.name, sample)))
        yield Section(
            "How well the variances are known", list(_profile(variances, primary.name, level, sample))
        )
        yield Section("Robust standard errors", list(_robust(robust, primary.name, level, results)))
    if results.parts("bootstrap_tests"):
        intervals, tests = results.table("bootstrap_intervals"), results.table("bootstrap_tests")
        yield Section("The bootstrap", [*_bootstrap(intervals, level, results), *_bootstrap_tests(tests)])
