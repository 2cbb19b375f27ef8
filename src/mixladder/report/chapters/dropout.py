"""What the trial finds if those who left were different."""

from collections.abc import Iterator

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, time_label
from mixladder.wording.numbers import (
    bracketed,
    count,
    estimate_and_interval,
    interval_name,
    number,
    p_value,
    value_text,
)
from mixladder.wording.prose import model_name

TITLE = "Those who left"
REFERENCES = {
    "Wolbers et al., 2022": "Wolbers, M., Noci, A., Delmar, P., Gower-Page, C., Yiu, S. and Bartlett, J. W. (2022). "
    "Standard and reference-based conditional mean imputation. Pharmaceutical Statistics, 21(6), 1246–1257. "
    "doi:10.1002/pst.2234"
}
_NAMES = {
    "mar": "missing at random",
    "jump_to_reference": "jump to reference",
    "copy_reference": "copy reference",
    "copy_increments": "copy increments in reference",
    "each_subjects_own": "each subject's own assumption",
}
_MOST_ARMS = 2  # that get a sentence


def _name(assumption: str, delta: float) -> str:
    return _NAMES[assumption] + f", shifted by {value_text(delta)}" * bool(delta)


def _table(name: str, caption: str, rows: pd.DataFrame, results: Results) -> Table:
    groups = [
        f"{row.value} vs {row.reference}, at {time_label(row.at, results.sample)}"
        for row in rows.itertuples()
    ]
    columns = {
        "Assumption": [_name(row.assumption, row.delta).capitalize() for row in rows.itertuples()],
        f"Difference ({interval_name(rows['level'].iloc[0])})": map(
            bracketed, rows["estimate"], rows["lower"], rows["upper"], strict=True
        ),
        "p": map(p_value, rows["p"]),
    }
    return Table.of(name, caption, columns, under=groups, csv=["dropout_assumptions"])


def _at_last_visit(results: Results) -> pd.DataFrame:
    table = results.table("dropout_assumptions")
    return table[table["at"] == table["at"].iloc[-1]].sort_values("value", kind="stable")


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    for point in results.table("tipping_points")[:_MOST_ARMS].itertuples():
        rows = _at_last_visit(results).query("value == @point.value")
        low, high = (rows.loc[each] for each in (rows["estimate"].idxmin(), rows["estimate"].idxmax()))
        ends = [
            f"{estimate_and_interval(*row[['estimate', 'lower', 'upper']])[0]} "
            f"({_name(row['assumption'], row['delta'])})"
            for row in (low, high)
        ]
        text = (
            f"Across the assumptions about those who left, the difference between {point.value} and {point.reference} "
            f"at {time_label(point.at, results.sample)} "
            + (f"ranged from {ends[0]} to {ends[1]}. " if len(rows) > 1 else f"was {ends[0]}. ")
        )
        if pd.isna(point.delta):
            text += "No shift in their outcomes would change the conclusion."
        else:
            text += (
                f"The conclusion would change if the outcomes of those who left {point.value} were shifted by "
                f"{number(point.delta)} from what missing at random implies."
            )
        yield Paragraph(text, see=("dropout_at_last_visit",))


def findings(study: Study, results: Results) -> Iterator[Block]:
    if results.has("dropout_assumptions"):
        caption = "The difference between arms at the last visit, under each assumption about those who left."
        yield from summary(study, results)
        yield _table("dropout_at_last_visit", caption, _at_last_visit(results), results)
        yield Figure(
            "tipping_point",
            "The difference at the last visit and its interval, as a shift is added to the imputed outcomes of those "
            "who left any arm but the reference. The dashed line is where the conclusion changes.",
            "A line with a band, against the shift, crossing the line of no difference.",
        )


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    if (arms := results.table("dropout_subjects")).empty:
        return
    model, sample = arms["model"].iloc[0], results.sample
    controls = listing(column_label(name, sample) for name in (*sample.focal[1:], *sample.controls))
    source = (
        f"model {model_name(model)}"
        if model
        else f"a model with the arm{' and each covariate' * bool(controls)} at each visit"
    )
    tried = listing(_NAMES[name] for name in results.table("dropout_assumptions")["assumption"].unique())
    yield Paragraph(
        f"Missed visits were imputed by their conditional means under {source}, fitted by REML with an unstructured "
        f"covariance, under each of these assumptions: {tried}. The arms were compared at each visit by an analysis of "
        + (f"covariance adjusted for {controls}" if controls else "variance")
        + ", with jackknife standard errors (Wolbers et al., 2022).",
        "Dropout.",
    )


def sections(study: Study, results: Results) -> Iterator[Section]:
    if (arms := results.table("dropout_subjects")).empty:
        return
    columns = {"Analysed": "subjects", "Not seen at the last visit": "left", "Outcomes imputed": "imputed"}
    counts = {"Arm": arms["arm"]} | {title: map(count, arms[name]) for title, name in columns.items()}
    table = results.table("dropout_assumptions")
    in_order = table.iloc[
        pd.factorize(table["value"] + " " + table["at"].astype(str))[0].argsort(kind="stable")
    ]
    yield Section(
        "Assumptions about those who left",
        [
            Table.of(
                "dropout_subjects", "Who was imputed, with any subject who had no outcome at all.", counts
            ),
            _table("dropout_assumptions", "The difference between arms at every visit.", in_order, results),
        ],
    )
