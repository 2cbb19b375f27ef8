"""The manuscript as a LaTeX document that compiles by itself, with booktabs' rules."""

import re
import unicodedata
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from pylatexenc.latexencode import unicode_to_latex

from mixladder.report.blocks import Section
from mixladder.report.document import plain_text, prose_columns
from mixladder.report.manuscript.layout import column_shares

# Letters of other scripts stay as they are, since the commands for them need packages of their own.
_ENCODED = re.compile("[ -~\n−–×²χ≤≥∞]")
_OWN = {
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "\n": r"\linebreak{}",
    "χ": r"\ensuremath{\chi}",
    "−": r"\ensuremath{-}",
}
_NOT_LATIN = re.compile("[^\x00-\xff]")
_FONTS = ("Noto Serif", "DejaVu Serif", "Times New Roman")
_EAST_ASIAN_FONTS = ("Noto Serif CJK JP", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")


class _Verbatim(str):
    """A path of the report's own making, which must not be escaped."""


def escape(text: str) -> str:
    encoded = _ENCODED.sub(lambda found: _OWN.get(found[0]) or unicode_to_latex(found[0]), text)
    return re.sub(r"([-,])(?=\1)", r"\1{}", encoded)  # or "--" would become one dash


def latex_file(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=PackageLoader("mixladder.report"),
        finalize=lambda value: value if isinstance(value, _Verbatim) else escape(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        column_shares=column_shares,
        kind=lambda block: type(block).__name__,
        plain_text=plain_text,
        prose_columns=prose_columns,
        verbatim=_Verbatim,
    )
    template = environment.get_template("manuscript.tex", globals={"title": title, "sections": sections})
    others = sorted(set(_NOT_LATIN.findall(template.render(codes=(), fonts=()))))
    east_asian = any(unicodedata.east_asian_width(letter) == "W" for letter in others)
    fonts = _EAST_ASIAN_FONTS * east_asian + _FONTS * bool(others)
    codes = [(f"{ord(letter):04X}", letter) for letter in others]
    return template.render(codes=codes, fonts=fonts)
