"""The leading findings across outcomes and across variations."""

import pandas as pd
from matplotlib.figure import Figure

from mixladder.report.figures.canvas import BLUE, GREY, INK, figure_files, new_figure, shorten
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.variations.steps import AS_STATED

MOST_FINDINGS, MOST_PANELS = 3, 8
_LINE, _LETTERS = 0.2, 34  # inches for an analysis, and the room for its name

type _Panel = tuple[str, str, pd.DataFrame]  # its title, its axis, and rows with a name, an estimate and ends


def _figure(panels: list[_Panel]) -> Figure | None:
    if not panels:
        return None
    heights = [_LINE * (len(rows) + 0.4) for _, _, rows in panels]
    left = 0.3 + 0.07 * min(max(rows["name"].str.len().max() for _, _, rows in panels), _LETTERS)
    figure, grid = new_figure(len(panels), height=sum(heights) / len(panels), left=left)
    grid[0, 0].get_gridspec().set_height_ratios(heights)
    for axes, height, (title, label, rows) in zip(grid.flat, heights, panels, strict=True):
        axes.set_subplotspec(axes.get_subplotspec())  # which moves it to its new height
        axes.xaxis.set_label_coords(0.5, -0.25 / height)
        axes.set(title=title, xlabel=label, ylim=(len(rows) - 0.4, -0.6))
        axes.set_yticks(range(len(rows)), [shorten(name, _LETTERS) for name in rows["name"]])
        axes.axvline(0, color=GREY, linewidth=0.8)
        for place, row in enumerate(rows.itertuples()):
            colour = INK if row.name == AS_STATED else BLUE
            axes.plot([row.lower, row.upper], [place, place], color=colour)
            axes.plot(row.estimate, place, "D" if row.method == "posterior" else "o", color=colour)
            if row.name == AS_STATED:
                axes.axvline(row.estimate, color=GREY, linewidth=0.8, linestyle=":")
    return figure


def _leading(table: pd.DataFrame, key: str) -> list[pd.DataFrame]:
    shown = table[table["note"].fillna("") == ""]
    return [rows for _, rows in shown.groupby(key)][:MOST_FINDINGS]


def _outcomes(table: pd.DataFrame) -> list[_Panel]:
    sizes = {"estimate": "standardised", "lower": "standardised_lower", "upper": "standardised_upper"}
    table = table.assign(name=table["outcome"], **{new: table[old] for new, old in sizes.items()})
    return [(rows["effect"].iloc[0], "Standardised size", rows) for rows in _leading(table, "question")]


def _variations(table: pd.DataFrame) -> list[_Panel]:
    table = table.assign(
        name=table["variation"] + table["method"].map({"posterior": ", posterior"}).fillna("")
    )
    return [
        (str(effect), f"In units of {units}", rows)
        for finding in _leading(table, "stated_rank")
        for (effect, units), rows in finding.groupby(["effect", "units"], sort=False)
    ][:MOST_PANELS]


def draw(settings: NoSettings, results: Results) -> Outputs:
    files: dict[str, str | bytes] = {}
    for name, panels in {"outcomes": _outcomes, "sensitivity": _variations}.items():
        table = results.table(name)
        files |= figure_files(name, _figure(panels(table)) if len(table) else None)
    return files
