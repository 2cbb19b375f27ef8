"""Who was studied, and who was lost."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.report.blocks import Figure, Paragraph, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.findings import group_names
from mixladder.wording.labels import column_label, counted_units, time_label
from mixladder.wording.numbers import count, percent
from mixladder.wording.prose import capitalised


def flow_steps(flow: pd.DataFrame, arm: str = "") -> list[pd.DataFrame]:
    """For each step of level_flow.csv, the arm's rows: one a level, and the observations first."""
    own = flow[flow["arm"].fillna("") == arm]
    return [
        rows.sort_values("level", key=lambda level: level != "rows", kind="stable")
        for _, rows in own.groupby("order")
    ]


def units_in(step: pd.DataFrame, column: str, sample: Sample, subjects: str | None) -> list[str]:
    """As in "280 observations" and "97 patients", for each level that has any."""
    counts = step[step[column] > 0]
    return [
        counted_units(number, level, sample, subjects)
        for level, number in counts[["level", column]].to_numpy()
    ]


def why_lost(step: pd.DataFrame, sample: Sample) -> str:
    """As in "bdi was missing"."""
    kind, reason = step["step"].iloc[0], step["reason"].iloc[0]
    if kind == "missing" and reason.endswith('" is missing'):
        return f"{column_label(reason[1:].removesuffix('" is missing'), sample)} was missing"
    return str(reason.replace("rows that do not meet", "they did not meet the condition"))


def analysed(study: Study, results: Results) -> str:
    """As in "280 observations of bdi from 97 patients in 4 sites"."""
    sample, imputed = results.sample, results.table("imputation")
    counts = (
        (imputed, "analysed") if len(imputed) else (flow_steps(results.table("level_flow"))[-1], "remaining")
    )
    rows, *groups = units_in(*counts, sample, study.report.subjects)
    text = rows + (f" of {column_label(sample.outcome, sample)}" if sample.outcome else "")
    if sample.subject:
        text += f" from {groups.pop(0)}"
    return text + f" in {listing(groups)}" * bool(groups)


def last_visit(attendance: pd.DataFrame) -> list[Any]:
    """Its rows of attendance.csv: everyone's, and then each group's. None where times are irregular."""
    if attendance.empty or (attendance["until"] > attendance["time"]).any():
        return []
    rows = attendance.astype({"group": object}).fillna({"group": ""}).drop_duplicates("group", keep="last")
    return sorted(rows.itertuples(), key=lambda row: row.group != "")


def when_seen(row: Any, sample: Sample) -> str:
    return f"at {time_label(row.visit if sample.visit else row.time, sample, sample.visit)}"


def _exclusions(flow: pd.DataFrame, sample: Sample, noun: str | None) -> Iterator[str]:
    for step in flow_steps(flow):
        if units := units_in(step, "removed", sample, noun):
            groups = f" (and with them {listing(units[1:])})" * bool(units[1:])
            yield f"{count(step['removed'].iloc[0])}{groups} because {why_lost(step, sample)}"


def _sentences(study: Study, results: Results) -> Iterator[str]:
    sample, flow, noun = results.sample, results.table("level_flow"), study.report.subjects
    imputed = results.has("imputation")
    if lost := "; ".join(_exclusions(flow, sample, noun)):
        how = "the complete cases leave out" if imputed else "we excluded"
        yield f"Of {units_in(flow_steps(flow)[0], 'remaining', sample, noun)[0]}, {how} {lost}."
    ending = ", with their gaps imputed" if imputed else "; none was excluded" * (not lost)
    yield f"We analysed {analysed(study, results)}{ending}."
    match last_visit(results.table("attendance")):
        case [whole, *groups] if whole.seen < whole.enrolled:
            names = group_names(groups[0].by, [row.group for row in groups], sample) if groups else []
            each = listing(
                f"{count(row.seen)} of {count(row.enrolled)} {'in' if name.startswith('the ') else 'among'} {name}"
                for row, name in zip(groups, names, strict=True)
            )
            yield (
                f"{capitalised(when_seen(whole, sample))}, {count(whole.seen)} of {count(whole.enrolled)} "
                f"{noun or 'subjects'} ({percent(whole.share)}) were observed{f': {each}' * bool(each)}."
            )


def who_was_studied(study: Study, results: Results) -> Paragraph:
    return Paragraph(" ".join(_sentences(study, results)), see=("sample_flow", "baseline"))


def flow_table(study: Study, results: Results) -> Table:
    sample, flow = results.sample, results.table("level_flow")
    arms = list(dict.fromkeys(flow["arm"].fillna("")))
    steps = [(arm, step) for arm in arms for step in flow_steps(flow, arm)]

    def cells(level: str) -> Iterator[str]:
        for _, step in steps:
            own = step[step["level"] == level]
            yield "".join(
                count(left) + f" (−{count(lost)})" * bool(lost)
                for left, lost in own[["remaining", "removed"]].to_numpy()
            )

    columns = {"Step": [capitalised(step["reason"].iloc[0]) for _, step in steps]}
    for level in dict.fromkeys(steps[-1][1]["level"]):
        name = counted_units(2, level, sample, study.report.subjects).partition(" ")[2]
        columns[capitalised(name)] = list(cells(level))
    under = [f"{column_label(str(sample.arm), sample)}: {arm}" if arm else "" for arm, _ in steps]
    return Table.of(
        "level_flow", "What is left after each step, with the loss in brackets", columns, under=under
    )


def flow_figure(study: Study, results: Results) -> Figure:
    by = f", by {column_label(results.sample.arm, results.sample)}" if results.sample.arm else ""
    kind = "CONSORT" if study.design.randomised else "STROBE"
    whose = "complete cases" if results.has("imputation") else "sample"
    return Figure(
        "sample_flow", f"The flow of the {whose}{by} ({kind} diagram).", " ".join(_sentences(study, results))
    )


def simulated(study: Study) -> str:
    return "The data were simulated." * bool(study.data.simulate)


def preface(sample: Sample) -> Paragraph:
    """What must be known of an outcome that was normalised, standardised or centred within groups."""
    if not (sample.relative_within and sample.outcome):
        return Paragraph("")
    within = listing(column_label(name, sample) for name in sample.relative_within)
    return Paragraph(
        f"The outcome, {column_label(sample.outcome, sample)}, measures relative standing within each {within}, "
        f"so its average is the same in each."
    )
