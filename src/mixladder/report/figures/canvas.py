"""The one style of figure, and how a figure is saved.

Drawing is most of the time that a small study takes. So there is no pyplot and no layout pass: margins are
fixed, and labels are wrapped to fit them.
"""

import textwrap
import unicodedata
import warnings
from collections.abc import Sequence
from functools import cache
from io import BytesIO, StringIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import AutoLocator, EngFormatter, ScalarFormatter, StrMethodFormatter
from PIL import Image

from mixladder.report.blocks import BLANK_FIGURE

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers say it again.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
BLUE, ORANGE, GREEN = PALETTE[:3]
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

WIDTH = 7.0  # inches: the text of a printed page
COLUMN = 3.3  # inches: a journal's column, which a phone shows whole
PRINT_DPI = 300
MOST_VECTOR_POINTS = 600  # a cloud of more is a picture inside the SVG, which keeps the report small
_CLOUD_DPI = 130
LETTERS_PER_INCH = 14
_LEFT, _RIGHT, _TOP, _BOTTOM, _TITLE, _LEGEND_LINE = 0.78, 0.15, 0.12, 0.58, 0.26, 0.2  # inches
_FALLBACK_FONTS = (  # for the PNG, in scripts that DejaVu lacks
    *("Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS"),
)
_INSTALLED_FONTS = {font.name for font in fontManager.ttflist}

_STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif", *(name for name in _FALLBACK_FONTS if name in _INSTALLED_FONTS)],
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 8.5,
    "text.parse_math": False,  # a $ in a label is a dollar
    "text.hinting": "no_hinting",  # it is slow, and does nothing at 300 dpi
    "text.color": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a stated place spares measuring everything else
    "axes.formatter.useoffset": False,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, so the reader's fonts supply any script
    "svg.hashsalt": "mixladder",  # the same figure gives the same file
}
# The user's own matplotlibrc must not restyle a report.
mpl.rcdefaults()
mpl.rcParams.update(_STYLE)


def _spaced(text: str) -> str:
    """With a character for each letter's width: a filler follows a wide letter, such as a Chinese one."""
    printable = (letter if letter.isprintable() else " " for letter in text)
    return "".join(letter + "\0" * (unicodedata.east_asian_width(letter) in "WF") for letter in printable)


def shorten(text: str, letters: int, lines: int = 1) -> str:
    """Text on at most `lines` lines, each as wide as `letters` Latin ones, with an ellipsis if it was cut."""
    wrapped = textwrap.wrap(_spaced(text), letters)
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = [" ".join(wrapped[lines - 1 :])[: letters - 1] + "…"]
    return "\n".join(wrapped).replace("\0", "")


def shorten_apart(labels: Sequence[str], letters: int) -> list[str]:
    """Each on one line. Labels that differ only towards their ends lose their beginnings instead."""
    shortened = [shorten(label, letters) for label in labels]
    if len(set(shortened)) == len(set(labels)):
        return shortened
    return [shorten(label[::-1], letters)[::-1] for label in labels]


def series_style(index: int) -> dict[str, Any]:
    """The colour and dashes of a figure's `index`th line."""
    return {"color": PALETTE[index % len(PALETTE)], "linestyle": DASHES[index % len(DASHES)]}


def _legend_columns(labels: Sequence[str], width: float) -> int:
    longest = max((len(_spaced(label)) for label in labels), default=0) + 8  # with its line
    return max(1, min(len(labels), int(width * LETTERS_PER_INCH / longest)))


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float = 1.8,
    width: float = WIDTH,
    sharex: bool = False,
    sharey: bool = False,
    titles: bool = True,
    left: float = _LEFT,
    legend: Sequence[str] = (),
) -> tuple[Figure, np.ndarray]:
    """A figure and its 2-D array of axes. `height` is that of one panel's plotting area, in inches.

    Each panel has room for axis labels (a shared axis only at the edge) and, with `titles`, for one line of
    title. `left` widens the margin for long tick labels. `legend` names lines drawn with `series_style`.
    """
    legend_columns = _legend_columns(legend, width - left)
    title = _TITLE if titles else 0.0
    top = _TOP + title + _LEGEND_LINE * -(-len(legend) // legend_columns)
    across, down = (0.2 if sharey else left + 0.05), title + (0.12 if sharex else _BOTTOM)
    total = top + rows * height + (rows - 1) * down + _BOTTOM
    panel = (width - left - _RIGHT - (columns - 1) * across) / columns
    figure = Figure(figsize=(width, total))
    margins = {"left": left / width, "right": 1 - _RIGHT / width, "top": 1 - top / total}
    spacing = {"bottom": _BOTTOM / total, "wspace": across / panel, "hspace": down / height}
    axes = figure.subplots(
        rows, columns, sharex=sharex, sharey=sharey, squeeze=False, gridspec_kw=margins | spacing
    )
    for each in axes.flat:
        each.xaxis.set_label_coords(0.5, -0.25 / height)
        each.yaxis.set_label_coords(-(left - 0.3) / panel, 0.5)
    if legend:
        figure.legend(
            [Line2D([], [], **series_style(index)) for index in range(len(legend))],
            [shorten(label, int((width - left) * LETTERS_PER_INCH) - 2) for label in legend],
            loc="upper left",
            bbox_to_anchor=(left / width, 1),
            ncols=legend_columns,
            borderpad=0,
        )
    return figure, axes


def new_panels(count: int, columns: int, **options: Any) -> tuple[Figure, list[Axes]]:
    """`new_figure` for `count` panels in rows of at most `columns`."""
    columns = min(count, columns)
    figure, axes = new_figure(-(-count // columns), columns, **options)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def density_panels(titles: Sequence[str], **options: Any) -> tuple[Figure, list[Axes]]:
    """A small titled panel for each distribution, with no vertical axis."""
    figure, panels = new_panels(len(titles), 3, left=0.3, **options)
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, yticks=[])
        axes.spines["left"].set_visible(False)
    return figure, panels


def _finish(axes: Axes, size: np.ndarray) -> None:
    """Fit a panel's text to its size, thin its ticks, and keep dense clouds out of the vector file."""
    inches = axes.get_position().size * size
    for axis, length, side in zip((axes.xaxis, axes.yaxis), inches, ("bottom", "left"), strict=True):
        if not (axis.label.get_text() or axis.get_tick_params().get(f"label{side}", True)):
            axis.set_visible(False)  # an inner panel's shared axis: ticks are most of a panel's cost
        axis.label.set_text(shorten(axis.label.get_text(), int((length + 0.25) * LETTERS_PER_INCH), lines=2))
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=int(np.clip(length * 2.2, 4, 6)), steps=[1, 2, 5, 10], min_n_ticks=3)
        # A common power of ten in the corner is easily missed, and would run into the title.
        reach = np.abs(axis.get_view_interval()).max()
        if isinstance(axis.get_major_formatter(), ScalarFormatter) and not 1e-2 < reach < 1e4:
            axis.set_major_formatter(EngFormatter(sep="") if reach > 1 else StrMethodFormatter("{x:z.3g}"))
    if title := axes.get_title("left"):
        axes.set_title(shorten(title, int((inches[0] + 0.2) * LETTERS_PER_INCH)))
    for cloud in axes.collections:
        if np.size(cloud.get_offsets()) > 2 * MOST_VECTOR_POINTS:
            cloud.set_rasterized(True)
    for line in axes.lines:
        if line.get_marker() != "None" and np.size(line.get_xdata()) > MOST_VECTOR_POINTS:
            line.set_rasterized(True)


def _png(figure: Figure, dpi: int) -> bytes:
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture, file = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"), BytesIO()
    picture.save(file, "png", compress_level=1, dpi=(dpi, dpi))
    return file.getvalue()


def _files(figure: Figure, dpi: int = PRINT_DPI) -> tuple[str, bytes]:
    for axes in figure.axes:
        _finish(axes, figure.get_size_inches())
    with warnings.catch_warnings():
        # The SVG keeps its text, so a letter that this machine has no font for still shows in the report.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        svg, unsigned = StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", dpi=_CLOUD_DPI, metadata=unsigned)
        return svg.getvalue(), _png(figure, dpi)


@cache
def _blank_files() -> tuple[str, bytes]:
    figure = Figure(figsize=(3, 0.3), gid=BLANK_FIGURE)
    figure.text(0.03, 0.35, "This study has nothing to show here.")
    return _files(figure)


def figure_files(name: str, figure: Figure | None, dpi: int = PRINT_DPI) -> dict[str, str | bytes]:
    """The outputs that `steps.figures` declares. With no figure, both files say that there is nothing to show."""
    svg, png = _blank_files() if figure is None else _files(figure, dpi)
    return {f"{name}.svg": svg, f"{name}.png": png}
