"""The answers to the study file's `means`."""

from collections.abc import Iterator

import pandas as pd

from mixladder.inference.adjustment import METHODS
from mixladder.inference.prediction.scales import ends_of
from mixladder.report.blocks import Block, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import MeansEntry, Study
from mixladder.wording.findings import is_given
from mixladder.wording.labels import column_label
from mixladder.wording.numbers import MISSING, bracketed, interval_name, number, p_value, value_text
from mixladder.wording.prose import model_name

TITLE = "Marginal means"
_SCALES = {
    "typical": "With random effects of zero",
    "averaged": "Averaged over the random effects",
    "geometric": "Geometric mean",
    "median": "Median, in the original units",
}
_CONDITIONS = {
    "held": "Held at their means: {}.",
    "averaged_over": "Averaged over the levels of {}, with {weights} weights.",
    "extrapolated": "Some values of {} lie beyond the data, so these answers extrapolate.",
}


class _Tables:
    def __init__(self, entry: MeansEntry, level: float, results: Results) -> None:
        self._name, self._request, self._level, self._results = entry.name, entry.question, level, results
        tables = map(results.table, ("means", "contrasts", "joint_tests"))
        self._means, self._contrasts, self._tests = (table[table["name"] == entry.name] for table in tables)
        self._model = results.table("models").set_index("model").reindex(self._means["model"]).iloc[0]

    def _label(self, column: str) -> str:
        return column_label(column, self._results.sample)

    def _cases(self, rows: pd.DataFrame, names: tuple[str, ...]) -> dict[str, list[str]]:
        columns = {self._label(name): list(map(value_text, rows[f"at_{name}"])) for name in names}
        return columns or {"Where": ["Overall"] * len(rows)}

    def _estimates(self, rows: pd.DataFrame, columns: list[str]) -> list[str]:
        cells = zip(rows[columns].itertuples(index=False), rows["note"], strict=True)
        return [
            note if is_given(note) else bracketed(*ends, ratio=columns[0] != "estimate")
            for ends, note in cells
        ]

    def _differences(self, rows: pd.DataFrame, word: str, adjusted: bool = False) -> dict[str, list[str]]:
        ratio, suffix = self._model["ratio_name"], "_adjusted" * adjusted
        centre, *ends = ends_of("ratio" if is_given(ratio) else "estimate")
        heading = f"{ratio.capitalize() if is_given(ratio) else word} ({interval_name(self._level, adjusted=adjusted)})"
        tests = {"p": "p"} | {"Adjusted p": "p_adjusted"} if adjusted else {"p": "p"}
        estimates = self._estimates(rows, [centre, *(end + suffix for end in ends)])
        return {heading: estimates} | {label: list(map(p_value, rows[name])) for label, name in tests.items()}

    def _of_means(self) -> Table:
        rows, request = self._means, self._request
        columns, first = self._cases(rows, request.columns), rows.iloc[0]
        if request.slope:
            caption = f"Slopes along {self._label(request.slope)}"
            columns |= self._differences(rows, "Slope")
        else:
            scales = {
                name: heading
                for name, heading in _SCALES.items()
                if name in rows and rows[name].notna().any()
            }
            categories = self._results.model(first["model"]).fit().categories
            scales |= {f"probability_{category}": f"Probability of {category}" for category in categories}
            caption = "Estimated marginal means"
            for name, heading in (scales if "typical" in scales else {"estimate": "Mean"} | scales).items():
                columns[f"{heading} ({interval_name(self._level)})"] = self._estimates(rows, ends_of(name))
        notes = [
            text.format(first[key], weights=request.weights)
            for key, text in _CONDITIONS.items()
            if is_given(first[key])
        ]
        caption += f", from model {model_name(first['model'])}"
        return Table.of(f"means_{self._name}", caption, columns, notes=notes, csv=["means"])

    def _title(self, kind: str) -> str:
        starts = (f" from {self._label(name)} {start}" for name, start in self._request.change_from.items())
        return kind.capitalize() + "".join(starts) * ("change" in kind)

    def _of_contrasts(self) -> Table:
        rows, request = self._contrasts, self._request
        columns, methods = self._cases(rows, request.columns), rows["adjustment"].unique().tolist()
        if request.compare:
            columns["Against"] = [
                value_text(each) if is_given(each) else MISSING for each in rows["reference"]
            ]
        used = " and ".join(METHODS[name] for name in methods if name != "none")
        columns |= self._differences(rows, "Estimate", adjusted=bool(used))
        apart = " that share the values of the other columns" * (request.adjust_over == "each")
        notes = [f"Adjusted by {used}, over the comparisons of one kind{apart}."] * bool(used)
        notes += ["A stepwise method takes Bonferroni's intervals."] * bool({"holm", "fdr"} & {*methods})
        under = map(self._title, rows["kind"])
        return Table.of(
            f"contrasts_{self._name}", "Comparisons", columns, under=under, notes=notes, csv=["contrasts"]
        )

    def _of_tests(self) -> Table:
        rows = self._tests
        columns = self._cases(rows, self._request.columns[:-1]) | {
            "F": [number(value, 2) for value in rows["statistic"]],
            "df": [f"{row.df} and {number(row.denominator_df, 1)}" for row in rows.itertuples()],
            "p": list(map(p_value, rows["p"])),
        }
        caption = f"Tests that no value of {self._label(str(self._request.compare))} differs from another"
        under = map(self._title, rows["kind"])
        return Table.of(f"joint_tests_{self._name}", caption, columns, under=under, csv=["joint_tests"])

    def blocks(self) -> list[Block]:
        first = self._means.iloc[0]
        if (
            first["model"]
            not in self._results.table("models").query("status in ('converged', 'singular')")["model"].values
        ):
            return [Paragraph(f"Model {model_name(first['model'])} gives no means. {first['note']}")]
        further = (self._contrasts, self._of_contrasts), (self._tests, self._of_tests)
        return [self._of_means(), *(table() for rows, table in further if len(rows))]


def sections(study: Study, results: Results) -> Iterator[Section]:
    for entry in study.means.entries:
        yield Section(
            entry.name.replace("_", " ").capitalize(), _Tables(entry, study.level, results).blocks()
        )
