"""The findings across a study's outcomes and variations. It needs no sample, so the overview shows it too."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.numbers import bracketed, count, interval_name, number, p_value

TITLE = "Outcomes and variations"
MOST_SENTENCES = 4


def _gaps(table: pd.DataFrame, name: str) -> Iterator[Paragraph]:
    for (analysis, note), _ in table[table["estimate"].isna()].groupby([name, "note"], sort=False):
        yield Paragraph(str(note), f"{analysis}: no estimate.")


def _cells(rows: pd.DataFrame, name: str) -> dict[str, Iterable[str]]:
    estimates = (
        f"{row.ratio_name} {bracketed(row.ratio, row.ratio_lower, row.ratio_upper, ratio=True)}"
        if pd.notna(row.ratio)
        else bracketed(row.estimate, row.lower, row.upper)
        for row in rows.itertuples()
    )
    methods = rows["method"].str.upper().replace("POSTERIOR", "posterior")
    heading = interval_name(rows["level"].iloc[0]) + ", adjusted as declared" * any(
        rows["adjustment"] != "none"
    )
    return {
        name.capitalize(): rows[name],
        "Model": rows["model"] + ", " + methods + rows["status"].map({"singular": ", singular"}).fillna(""),
        "Rows": map(count, rows["n"]),
        f"Estimate ({heading})": estimates,
        "Standardised": (number(size, 2) for size in rows["standardised"]),
        "p": map(p_value, rows["p"]),
    }


def _outcomes(table: pd.DataFrame) -> Iterator[Block]:
    yield from _gaps(table, "outcome")
    rows = table.dropna(subset="p_holm").sort_values("question", kind="stable")
    for _, family in list(rows.groupby("question"))[:MOST_SENTENCES]:
        clear = family[family["conclusion_holm"] != "unclear"]
        lost = family.loc[
            (family["conclusion_holm"] == "unclear") & (family["conclusion"] != "unclear"), "outcome"
        ]
        sides = listing(clear["outcome"] + " (" + clear["conclusion_holm"] + ")", 12)
        text = f"After adjusting across {count(len(family), 'outcome')}, it was clear for "
        text += f"{sides}." if sides else "none, which does not show that there is no difference."
        text += f" For {listing(lost, 12)} it was clear only before adjustment." if len(lost) else ""
        yield Paragraph(text, f"{family['effect'].iloc[0]}.")
    caption = "The leading findings for each outcome, in standard deviations, with unadjusted intervals."
    yield Figure("outcomes", caption, "A point and an interval for each outcome. The table lists them.")
    note = (
        "Holm's p limits the chance of any false finding among one question's outcomes, and Benjamini and "
        "Hochberg's (FDR) the share of false ones. Each outcome has its own sample and units."
    )
    if len(rows):
        adjusted = {"Holm's p": map(p_value, rows["p_holm"]), "FDR p": map(p_value, rows["p_fdr"])}
        columns = _cells(rows, "outcome") | adjusted
        yield Table.of(
            "outcomes", "The findings for each outcome", columns, under=rows["effect"], notes=[note]
        )


def _variations(table: pd.DataFrame) -> Iterator[Block]:
    names = table["variation"].unique()[1:]
    yield Paragraph(
        f"The study was run again with {count(len(names), 'variation')}: {listing(names, 12)}. "
        "Each has its own report in sensitivity/<name>/report.html."
    )
    yield from _gaps(table, "variation")
    rows = table[table["note"].fillna("") == ""].sort_values("stated_rank", kind="stable")
    for _, own in list(rows.groupby("stated_rank"))[:MOST_SENTENCES]:
        same, other = (own.loc[own["agrees"] == verdict, "variation"].unique() for verdict in ("yes", "no"))
        if len(same) or len(other):
            text = (
                f"was different in {listing(other, 8)}"
                if len(other)
                else f"was the same in {listing(same, 8)}"
            )
            yield Paragraph(f"The conclusion {text}.", f"{own['effect'].iloc[0]}.")
    caption = (
        "The leading findings and their intervals in each variation. The dotted line is the study as stated. A "
        "variation that changes a finding's units or meaning has a panel of its own."
    )
    yield Figure("sensitivity", caption, "A point and an interval for each variation. The table lists them.")
    titles = rows["effect"] + ", in units of " + rows["units"]
    order = titles.factorize()[0].argsort(kind="stable")
    note = (
        "The variations share data, so they are not separate evidence. A posterior has its credible interval."
    )
    if len(rows):
        columns = _cells(rows.iloc[order], "variation")
        yield Table.of(
            "sensitivity", "The findings in each variation", columns, under=titles.iloc[order], notes=[note]
        )


def sections(study: Study, results: Results) -> Iterator[Section]:
    if len(outcomes := results.table("outcomes")):
        yield Section("Across the outcomes", list(_outcomes(outcomes)))
    if len(variations := results.table("sensitivity")):
        yield Section("Variations of the study", list(_variations(variations)))
