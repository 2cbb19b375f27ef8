"""What was imputed, and what that did to the findings."""

from collections.abc import Iterator

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.labels import column_label, counted_units, grouping_label
from mixladder.wording.numbers import bracketed, count, interval_name, number, percent, with_error

TITLE = "Imputation"
REFERENCES = {
    "Bartlett et al., 2015": "Bartlett, J. W., Seaman, S. R., White, I. R. and Carpenter, J. R. (2015). Multiple "
    "imputation of covariates by fully conditional specification: accommodating the substantive model. Statistical "
    "Methods in Medical Research, 24(4), 462–487.",
    "Barnard and Rubin, 1999": "Barnard, J. and Rubin, D. B. (1999). Small-sample degrees of freedom with multiple "
    "imputation. Biometrika, 86(4), 948–955.",
}


def _sizes(levels: pd.DataFrame, study: Study, results: Results) -> str:
    noun = study.report.subjects
    rows, *groups = (
        counted_units(row.analysed, row.level, results.sample, noun) for row in levels.itertuples()
    )
    return rows + f" from {listing(groups)}" * bool(groups)


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    if len(levels := results.table("imputation")):
        first = levels.iloc[0]
        text = f"The estimates pool {count(first['datasets'])} imputed data sets."
        if first["complete"] < first["analysed"]:
            text += f" The descriptions, checks and other analyses use the {count(first['complete'])} complete rows."
        yield Paragraph(text)


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    if not study.impute:
        return
    levels, columns = results.table("imputation"), results.table("imputed_columns")
    first = levels.iloc[0]
    sets = f"{count(first['datasets'])} data sets of {_sizes(levels, study, results)}"
    text = f"The gaps had been imputed beforehand, in {sets}."
    if len(columns):
        imputed, auxiliary = (
            listing((column_label(name, results.sample) for name in names), 20)
            for names in (columns["column"], study.impute.auxiliary)
        )
        text = (
            f"Gaps in {imputed} were taken to be missing at random and imputed in {sets}, from the primary model's "
            "likelihood and a model for each predictor at its own level (Bartlett et al., 2015)"
            f"{f', with {auxiliary} as auxiliary' * bool(auxiliary)}."
        )
    yield Paragraph(
        f"{text} Formulas and centring were fixed beforehand. Estimates were pooled by Rubin's rules, with "
        "small-sample degrees of freedom (Barnard and Rubin, 1999), and joint tests by the D1 statistic. Variances, "
        "deviances and information criteria are means over the data sets. Checks of the model, and any robust, "
        "bootstrap or Bayesian estimates, were not pooled.",
        "Imputation.",
    )


def _findings(study: Study, results: Results) -> Iterator[Table]:
    if (table := results.table("imputed_findings")).empty:
        return
    stated, interval = finding_rows(results.table("findings")), interval_name(study.level)
    table = table.dropna(subset="se")

    def sizes(prefix: str) -> Iterator[str]:
        return map(bracketed, *(table[prefix + name] for name in ("estimate", "lower", "upper")), strict=True)

    columns = {
        "Finding": (finding_label(stated[rank - 1], results.sample) for rank in table["rank"]),
        f"{'Unpooled' if study.impute and study.impute.column else 'Complete rows'} ({interval})": sizes(
            "complete_"
        ),
        f"Imputed ({interval})": sizes(""),
        "Missing information": map(percent, table["fmi"]),
        "Monte Carlo error": map(number, table["monte_carlo_error"]),
    }
    note = "On the model's scale. The Monte Carlo error is how far another seed would typically move the estimate."
    yield Table.of("imputed_findings", "The findings without and with imputation", columns, notes=[note])


def _columns(results: Results) -> Iterator[Block]:
    if (table := results.table("imputed_columns")).empty:
        return
    sample, chains = results.sample, results.table("imputation").iloc[0]

    def moments(kind: str) -> Iterator[str]:
        pairs = zip(table[f"{kind}_mean"], table[f"{kind}_sd"], strict=True)
        return (with_error(mean, sd) if pd.notna(mean) else "" for mean, sd in pairs)

    columns = {
        "Column": (column_label(name, sample) for name in table["column"]),
        "Level": (name if name == "row" else grouping_label(name, sample) for name in table["level"]),
        "Missing": (f"{count(row.missing)} of {count(row.units)}" for row in table.itertuples()),
        "Observed mean (SD)": moments("observed"),
        "Imputed mean (SD)": moments("imputed"),
    }
    note = f"{count(chains['chains'], 'chain')} gave a data set every {count(chains['between'], 'round')}."
    if pd.notna(chains["rhat"]):
        note += f" The largest R-hat was {number(chains['rhat'], 2)}."
    yield Table.of(
        "imputed_columns", "What was imputed", columns, notes=[note], csv=["imputed_columns", "imputation"]
    )
    caption = "Imputed values beside observed ones. They differ where the gaps depend on what was observed."
    yield Figure("imputed_values", caption, "For each imputed column, the two distributions.")


def sections(study: Study, results: Results) -> Iterator[Section]:
    yield Section("Gaps in the data", [*_findings(study, results), *_columns(results)])
