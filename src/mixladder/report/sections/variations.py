"""The overview of a study's outcomes, and its focal estimates across variations."""

from pathlib import Path
from typing import Any

import pandas as pd

from mixladder.errors import listing
from mixladder.report import blocks
from mixladder.report.numbers import count, estimate_and_interval, p_value
from mixladder.report.sections.variation_plot import MOST_PANELS, row_label, variations_figure

ALPHA = 0.05
MOST_SENTENCES = 8
_SINGULAR = "A singular fit has a variance or correlation at its limit; its fixed effects are still valid."


def _gaps(estimates: pd.DataFrame) -> list[blocks.Block]:
    """A concern for each analysis that lacks an estimate, or whose estimate cannot be trusted."""
    concerns = []
    for row in estimates.to_dict("records"):
        name, model, status = row["analysis"], row["model"], row["status"]
        if status == "not_sampled":
            text = f"{name} has no posterior here, since model {model} was not sampled."
            concerns.append(blocks.Concern(text, f"bayes: {{models: [{model}]}}"))
        elif status not in ("converged", "singular"):
            state = status.replace("_", " ")
            concerns.append(
                blocks.Concern(f"{row_label(row)}: model {model} is {state}. See its own report.")
            )
        elif pd.isna(row["term"]):
            concerns.append(blocks.Concern(f"{name}: model {model} has no focal term to show."))
        elif pd.isna(row["estimate"]):
            concerns.append(blocks.Concern(f"{name}: model {model} cannot estimate {row['effect']}."))
    return list(dict.fromkeys(concerns))


def _cells(row: dict[Any, Any]) -> tuple[str, ...]:
    model = f"{row['model']}, {row['method'].upper()}" if row["method"] != "posterior" else row["model"]
    numbers = estimate_and_interval(row["estimate"], row["lower"], row["upper"])
    return row_label(row), model + ", singular" * (row["status"] == "singular"), count(row["n"]), *numbers


def _outcome_verdict(effect: str, family: pd.DataFrame) -> blocks.Paragraph:
    clear = family[family["p_holm"] < ALPHA]
    signed = [
        f"{name} ({'positive' if size > 0 else 'negative'})"
        for name, size in clear[["analysis", "estimate"]].values
    ]
    text = f"After adjusting across {count(len(family), 'outcome')}, the estimate differs from zero for "
    text += f"{listing(signed, 12)}." if signed else "none of them, which does not show that it is zero."
    if lost := family["analysis"][(family["p"] < ALPHA) & (family["p_holm"] >= ALPHA)].tolist():
        text += f" For {listing(lost, 12)}, p is below {ALPHA} only before adjustment."
    return blocks.Paragraph(text, f"{effect}.")


def outcomes_sections(estimates: pd.DataFrame, folders: dict[str, str]) -> list[blocks.Section]:
    """`folders` holds each outcome's folder, by its name."""
    families = [
        (str(effect), rows) for effect, rows in estimates.dropna(subset="p").groupby("effect", sort=False)
    ]
    verdicts = [_outcome_verdict(*family) for family in families[:MOST_SENTENCES]]
    tables = [
        blocks.Table(
            f"outcomes_{place}",
            f"{effect}, for each outcome",
            ("Outcome", "Model", "Rows", "Estimate", "95% CI", "p", "Holm's p", "FDR p", "In units of"),
            tuple(
                blocks.Row((*_cells(row), *(p_value(row[p]) for p in ("p", "p_holm", "p_fdr")), row["scale"]))
                for row in rows.to_dict("records")
            ),
            (
                "Holm's p limits the chance of any false finding in this table, and Benjamini and Hochberg's "
                "(FDR) the share of false ones. Intervals are not adjusted. Each outcome has its own sample "
                "and units, so sizes cannot be compared down the table.",
                *[_SINGULAR] * bool(rows["status"].eq("singular").any()),
            ),
        )
        for place, (effect, rows) in enumerate(families, 1)
    ]
    opening = blocks.Paragraph(
        f"The same design was run over {count(len(folders), 'outcome')}. Each focal term is adjusted across "
        f"them by Holm's method, at the {ALPHA:.0%} level."
    )
    reports = tuple(blocks.Row((name, f"{folder}/report.html")) for name, folder in folders.items())
    where = blocks.Table("outcome_reports", "Each outcome's own report", ("Outcome", "File"), reports)
    return [
        blocks.Section("summary", "Across the outcomes", (opening, *verdicts, *_gaps(estimates))),
        blocks.Section("findings", "The focal estimates of each outcome", (*tables, where)),
    ]


def _variation_verdict(effect: str, scale: str, rows: pd.DataFrame) -> blocks.Paragraph:
    sides = {
        "lies above zero": rows["lower"] > 0,
        "lies below zero": rows["upper"] < 0,
        "includes zero": (rows["lower"] <= 0) & (rows["upper"] >= 0),
    }
    found = {
        side: list(map(row_label, rows[own].to_dict("records"))) for side, own in sides.items() if own.any()
    }
    if len(found) == 1 and len(rows) > 1:
        text = f"Each of the {len(rows)} intervals {next(iter(found))}."
    else:
        text = (
            "The interval "
            + "; it ".join(f"{side} for {listing(own, 8)}" for side, own in found.items())
            + "."
        )
    return blocks.Paragraph(text, f"{effect}, in units of {scale}.")


def sensitivity_sections(estimates: pd.DataFrame, folder: Path) -> list[blocks.Section]:
    shown = estimates.dropna(subset="estimate")
    # Each effect's scales stay together, with that of the study as stated first.
    panels = [
        (str(effect), str(scale), rows)
        for effect, own in shown.groupby("effect", sort=False)
        for scale, rows in own.groupby("scale", sort=False)
    ]
    variations = estimates["analysis"].unique().tolist()[1:]
    opening = (
        f"The study was run again with {count(len(variations), 'variation')}: {listing(variations, 12)}. "
        "Each has its own report in sensitivity/<name>/report.html."
    )
    found: list[blocks.Block] = [blocks.Paragraph(opening), *_gaps(estimates)]
    found += [_variation_verdict(*panel) for panel in panels[:MOST_PANELS]]
    if panels:
        rows: list[blocks.Row] = []
        for effect, scale, own in panels:
            rows.append(blocks.Row((f"{effect}, in units of {scale}",), heading=True))
            rows += [blocks.Row((*_cells(row), p_value(row["p"]))) for row in own.to_dict("records")]
        notes = (
            "A posterior's row has its mean and credible interval. The variations share data, so they are "
            "not separate evidence, and nothing is adjusted.",
            *[_SINGULAR] * bool(shown["status"].eq("singular").any()),
        )
        header = ("Variation", "Model", "Rows", "Estimate", "95% CI", "p")
        table = blocks.Table(
            "sensitivity", "The focal estimates in each variation", header, tuple(rows), notes
        )
        found += [variations_figure(panels, estimates["analysis"].iloc[0], folder), table]
    return [blocks.Section("assumptions", "Variations of the study", tuple(found))]
