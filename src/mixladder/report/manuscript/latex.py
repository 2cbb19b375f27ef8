"""Tables as a LaTeX document that compiles by itself, with booktabs' rules."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from pylatexenc.latexencode import unicode_to_latex

from mixladder.report.blocks import Table
from mixladder.report.manuscript.selection import column_shares

# Letters of other scripts stay as they are, since the commands for them need packages of their own.
_ENCODED = re.compile("[ -~\n−–×²≤≥]")
_OWN = {
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "\n": r"\linebreak{}",
    "−": r"\ensuremath{-}",
}
_NOT_LATIN = re.compile("[^\x00-\xff]")
_FONTS = ("Noto Serif", "DejaVu Serif", "Times New Roman")
_EAST_ASIAN_FONTS = ("Noto Serif CJK JP", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")


def escape(text: str) -> str:
    encoded = _ENCODED.sub(lambda found: _OWN.get(found[0]) or unicode_to_latex(found[0]), text)
    return re.sub(r"([-,])(?=\1)", r"\1{}", encoded)  # or "--" would become one dash


def write_latex(tables: Sequence[Table], path: Path) -> None:
    environment = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=PackageLoader("mixladder.report"),
        finalize=lambda value: escape(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["column_shares"] = column_shares
    template = environment.get_template("tables.tex")
    others = sorted(set(_NOT_LATIN.findall(template.render(tables=tables, codes=(), fonts=()))))
    east_asian = any(unicodedata.east_asian_width(letter) == "W" for letter in others)
    fonts = _EAST_ASIAN_FONTS * east_asian + _FONTS * bool(others)
    codes = [(f"{ord(letter):04X}", letter) for letter in others]
    path.write_text(template.render(tables=tables, codes=codes, fonts=fonts), encoding="utf-8")
