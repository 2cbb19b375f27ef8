"""The numbers and figures behind the checks."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.diagnostics.words import FEATURES, covariate_label, group_name, level_name, measure_label
from mixladder.report.blocks import Block, Figure, Fold, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.labels import grouping_label, term_label, time_label
from mixladder.wording.numbers import bracketed, count, degrees, interval, number, p_value, percent
from mixladder.wording.privacy import subject_terms
from mixladder.wording.prose import capitalised, model_name

TITLE = "Checks of the models"
MOST_GROUPS, MOST_FINDINGS = 3, 4
_VERDICTS = {
    "fine": "No clear departure",
    "slight": "Slightly {}",
    "possible": "Perhaps {}",
    "concern": "Clearly {}",
    "too few": "Too few values",
}
_SIMULATED = {"fine": "In range", "possible": "Unusual", "concern": "Beyond every simulation"}
_SIZES = (
    "Size is the skewness or excess kurtosis (0 if normal); the widest spread over the narrowest, or the variance "
    "or zeros over those expected (1 if right); or the correlation of neighbours less that implied. A verdict "
    "allows for the number of checks and for dropout; p does not."
)


def _residuals(model: str, checks: pd.DataFrame, sample: Sample) -> Table:
    rows = list(checks.itertuples())
    columns = {
        "Check": [
            row.check.capitalize()
            + ("" if pd.isna(row.against) else f" by {covariate_label(row.against, sample)}")
            for row in rows
        ],
        "Verdict": [_VERDICTS[row.verdict].format(row.finding) for row in rows],
        "Size": [number(row.size, 2) for row in rows],
        "p": map(p_value, checks["p"]),
    }
    under = [capitalised(level_name(row.group, row.term, sample)) for row in rows]
    name, title = f"residual_checks_{model}", f"Checks of model {model_name(model)}"
    return Table.of(name, title, columns, under=under, notes=[_SIZES], csv=["residual_checks"])


def _figure(name: str, whose: str) -> Figure:
    caption = (
        f"Standardised residuals and random effects of {whose}. Quantiles should follow the line, the bars "
        "(mean ± SD) should be level and of one length, and any autocorrelations should lie within their bands."
    )
    return Figure(name, caption, "Normal quantile plots, and residuals against fitted values.")


def _refits(results: Results) -> Iterator[Block]:
    if (table := results.table("fragility")).empty:
        return
    table = table[table["se"].notna() & ((table["rank"] <= MOST_FINDINGS) | table["changes"])]
    stated, rows = {row.rank: row for row in finding_rows(results.table("findings"))}, []
    for rank, own in table.groupby("rank"):
        label = finding_label(stated[rank], results.sample)
        rows += [(label, "As stated", stated[rank]), *((label, row.refit, row) for row in own.itertuples())]
    columns = {
        "Fit": [capitalised(way) for _, way, _ in rows],
        "Scale": [row.scale.replace("_", " ") for *_, row in rows],
        "Estimate (CI)": [bracketed(row.estimate, row.lower, row.upper) for *_, row in rows],
        "p": [p_value(row.p) for *_, row in rows],
    }
    note = (
        "Groups are left out only where they might change a conclusion. Large studies are refitted in part."
    )
    under = [label for label, *_ in rows]
    yield Table.of(
        "fragility",
        "The findings in other fits",
        columns,
        under=under,
        notes=[note],
        csv=["fragility", "findings"],
    )


def _influence(table: pd.DataFrame, hidden: set[str], sample: Sample) -> Iterator[Block]:
    if table.empty:
        return
    table = table.assign(rank=table.groupby("group").cumcount() + 1)
    top = table[table["term"].notna() & ~table["term"].isin(hidden)].groupby("group").head(MOST_GROUPS)
    columns = {
        "Left out": [
            capitalised(group_name(row.group, row.level, row.rank, sample)) for row in top.itertuples()
        ],
        "Rows": map(count, top["rows"]),
        "Cook's distance": [number(each, digits=2) for each in top["cooks_distance"]],
        "Term most moved": [term_label(term, sample) for term in top["term"]],
        "Shift (SE)": [number(each, 2, signed=True) for each in top["largest_shift"]],
    }
    notes = ["Subjects go by their rank in the file, which has their names."] * bool(sample.subject)
    if (top["method"] != "refit").any():
        notes.append("Where groups are many, the variances are held fixed, so the shifts are approximate.")
    yield Table.of("influence", "The most influential groups", columns, notes=notes)
    for name in table.loc[table["cooks_distance"].isna(), "group"].unique():
        yield Paragraph(
            f"Some term rests on a single {grouping_label(name, sample)}, which cannot be left out."
        )


def _simulations(table: pd.DataFrame) -> Iterator[Block]:
    if table.empty:
        return
    columns = {
        "Feature": table["feature"].map(FEATURES).map(capitalised),
        "Verdict": table["verdict"].map(_SIMULATED),
        "Observed": map(number, table["observed"]),
        "95% of simulations": map(interval, table["lower"], table["upper"], strict=True),
        "p": map(p_value, table["p"]),
    }
    note = f"Each of {count(table['rows'].iloc[0], 'row')} is simulated given its subject's or cluster's other rows."
    yield Table.of("simulation_checks", "The outcome, and simulations from the model", columns, notes=[note])
    caption = (
        "The outcome's percentiles (points) within those of 95% of simulations (band) and, where any group moves "
        "an estimate notably (diamonds), the largest Cook's distances."
    )
    yield Figure("assumptions", caption, "Observed and simulated percentiles, and Cook's distances.")


def _inflation(table: pd.DataFrame, sample: Sample) -> Iterator[Block]:
    if len(table) > 1:
        headings = {"vif": "VIF", "se_factor": "Factor", "main_se_factor": "Among main effects"}
        columns = {"Term": [term_label(term, sample) for term in table["term"]]}
        columns |= {heading: [number(each, 2) for each in table[name]] for name, heading in headings.items()}
        note = "The factor is by how much overlap widens a standard error. Products inflate it harmlessly."
        yield Table.of("variance_inflation", "Overlap between predictors", columns, notes=[note])


def _time_and_dropout(results: Results) -> Iterator[Block]:
    sample = results.sample
    for row in results.table("time_shape").itertuples():
        text = (
            f"Against {row.shape} time, F({row.df}, {degrees(row.denominator_df)}) = {number(row.statistic)}, "
            f"{p_value(row.p, named=True)}, on {count(row.rows, 'row')}. The two models' means differ by up to "
            f"{number(row.largest_gap)}, at {time_label(row.at_time, sample)}."
        )
        yield Paragraph(text.replace(", inf)", ", ∞)"), lead="Shape of change.")
    if len(table := results.table("dropout_comparison")):
        rows = list(table.itertuples())
        columns = {"Variable": [measure_label(row.variable, row.level, sample) for row in rows]}
        for name in "stayed", "left":
            columns[name.capitalize()] = [
                (number if pd.isna(row.level) else percent)(getattr(row, name)) for row in rows
            ]
        columns["Difference (SD)"] = [number(row.standardised_difference, 2) for row in rows]
        columns["p (Holm)"] = [p_value(row.p_holm) for row in rows]
        [found] = results.table("dropout").itertuples()
        note = f"It compares {count(found.compared)} of {count(found.subjects, 'subject')}, by time of entry."
        caption = "Those who stayed and those who left, at their first visit"
        yield Table.of(
            "dropout_comparison", caption, columns, notes=[note], csv=["dropout_comparison", "dropout"]
        )


def sections(study: Study, results: Results) -> Iterable[Section]:
    primary, sample = results.fitted(primary_model(study)), results.sample
    checks = results.table("residual_checks")
    by_model = {
        str(name): _residuals(str(name), own, sample) for name, own in checks.groupby("model", sort=False)
    }
    if primary.usable:
        yield Section("The findings in other fits", list(_refits(results)))
        own = [by_model.pop(primary.name)] if primary.name in by_model else []
        yield Section(
            f"Residuals of model {model_name(primary.name)}",
            [_figure("residuals", f"model {model_name(primary.name)}"), *own],
        )
        blocks = [
            *_time_and_dropout(results),
            *_simulations(results.table("simulation_checks")),
            *_influence(results.table("influence"), subject_terms(primary.fit(), sample), sample),
            *_inflation(results.table("variance_inflation"), sample),
        ]
        yield Section(f"What model {model_name(primary.name)} rests on", blocks)
    folds = [Fold(f"Model {model_name(name)}", [table]) for name, table in by_model.items()]
    yield Section("Residuals of the other models", [_figure("other_residuals", "the other models"), *folds])
