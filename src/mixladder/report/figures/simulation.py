"""Power against the size of the study."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from mixladder.report.figures.canvas import GREY, MARKERS, figure_files, new_figure, series_style
from mixladder.results import Results
from mixladder.steps import NoSettings, Outputs
from mixladder.wording.labels import term_label
from mixladder.wording.numbers import count

_MOST_TERMS, _MOST_TICKS = 6, 10


def draw(settings: NoSettings, results: Results) -> Outputs:
    table, answers = results.table("power"), results.table("power_answers").head(_MOST_TERMS)
    if answers.empty:
        return figure_files("power", None)
    legend = [term_label(term, results.sample) for term in answers["term"]]
    figure, [[axes]] = new_figure(height=2.4, titles=False, legend=legend)
    axes.axhline(answers["target"].iloc[0], color=GREY, linewidth=0.8, linestyle=(0, (1, 2)))
    for index, term in enumerate(answers["term"]):
        own, style = table[table["term"] == term], series_style(index)
        axes.plot(own["size"], own["power"], marker=MARKERS[index], **style)
        axes.vlines(own["size"], own["power_lower"], own["power_upper"], color=style["color"], linewidth=1)
    axes.set(xlabel=f"Number of {answers['counted'].iloc[0]}", ylabel="Power", ylim=(0, 1.03))
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    sizes = np.unique(table["size"])
    if len(sizes) == 1 or np.diff(sizes).min() * 2 * _MOST_TICKS > np.ptp(sizes):
        axes.set_xticks(sizes, [count(size) for size in sizes])
    return figure_files("power", figure)
