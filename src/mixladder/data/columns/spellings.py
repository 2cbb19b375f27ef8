"""Labels that are all but the same, and identifiers that a spreadsheet has damaged."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mixladder.data.columns.missing import Missing
from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, blank, in_rows, quoted, recode_entry
from mixladder.errors import MixladderError
from mixladder.syntax.labels import all_digits

_MOST_RECODED, _MOST_BLANKS = 20, 3
# Signs that can carry meaning stay, as in A+ and A-, <5 and 5, or 1.5 and 15.
_SLIPS = {
    r"[\s\pZ\p{Cf}]+": "",
    r"""^["'“‘](.+)["'”’]$""": r"\1",
    r"([\pL\pN)])[.,;:_。]+$": r"\1",
    r"(\pL)[._\p{Pd}]+(\pL)": r"\1\2",
}
_TRIAL_LEVELS, _FEWEST_LEVELS, _MOST_WORDS = 5000, 10, 3
_ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d\d"
ROUNDED = "has numbers too long to have been saved in full, so that several may have become one"


def _lookalikes(levels: pd.Index, identifiers: bool) -> list[list[str]]:
    """The first few sets of near twins. Among identifiers, so are 7, 07 and 7.0."""
    if all_digits(levels) and not (identifiers and (levels[levels.str.startswith("0")] != "0").any()):
        return []
    keys = pa.array(levels)
    # The tests spare most identifiers the slow replacements. ":" sorts just after the digits.
    if not pc.all(pc.string_is_ascii(keys)).as_py():
        keys = pc.utf8_normalize(keys, "NFKC")
    keys = pc.utf8_lower(keys)
    if not pc.all(pc.utf8_is_alnum(keys)).as_py():
        for slip, mended in _SLIPS.items():
            keys = pc.replace_substring_regex(keys, slip, mended)
    if identifiers and pc.any(pc.less(keys, ":")).as_py():
        keys = pc.replace_substring_regex(keys, r"^0*(\d+)(\.0+)?$", r"\1")
    if len(keys.unique()) == len(keys):
        return []
    keys = pd.Index(keys.to_pandas())
    return [levels[keys == key].tolist() for key in keys[keys.duplicated()].unique()[:_MOST_RECODED]]


def _recode(name: str, sets: list[list[str]]) -> str:
    """An entry of `variables` that gives each set of labels the spelling of its first."""
    return recode_entry(name, ((rare, as_typed(usual)) for usual, *others in sets for rare in others))


def check_spellings(name: str, column: pd.Series, stated: Collection[str], identifies: bool) -> list[Note]:
    """`Male` and `male.` stop the run unless both are stated. Identifiers may well differ only so."""
    if not (twins := _lookalikes(column.cat.categories, identifies)):
        return []
    sizes = column.value_counts()
    sets = [sorted(filter(sizes.get, each), key=lambda label: -sizes[label]) for each in twins]
    if not (sets := [each for each in sets if len(each) > 1 and not set(each) <= set(stated)]):
        return []
    rows = in_rows(column.index[column.isin(sets[0][1:])].tolist())
    if identifies:
        # A report never shows who the subjects are, so this names rows alone.
        text = (
            f'Some values of "{name}" differ from others only in case, spacing or zeros, as {rows}. They count '
            "as different groups. If they are the same, mend the file or recode them."
        )
        blanks = [
            [blank(name, column.index[column == label][0]) for label in each] for each in sets[:_MOST_BLANKS]
        ]
        return [Note(text, "concern", f"variables: {{{_recode(name, blanks)}}}")]
    levels = ", ".join(as_typed(label) for each in sets for label in each)
    visible = (label if label.isprintable() else ascii(label)[1:-1] for label in sets[0])
    raise MixladderError(
        f'"{name}" has the labels {quoted(visible)}, which differ only in case or spacing, punctuation or the '
        f"width of letters ({rows}). To make them one, write under variables\n  {_recode(name, sets)}\n"
        f"If they really differ, write under data\n  categorical: {{{as_typed(name)}: [{levels}]}}"
    )


def were_rounded(column: pd.Series) -> bool:
    """As to 1.23457E+11, or to Excel's 15 digits."""
    levels = column.cat.categories[-_TRIAL_LEVELS:]
    if len(levels) >= _FEWEST_LEVELS and levels.str.fullmatch(r"\d{15}0").all():
        return True
    return bool(levels.str.fullmatch(_ROUNDED).any())


def note_identifiers(name: str, column: pd.Series, missing: Missing) -> list[Note]:
    if were_rounded(column):
        return [Note(f'"{name}" {ROUNDED}. Export it again as text.', "warning")]
    if not _FEWEST_LEVELS <= len(levels := column.cat.categories) <= _TRIAL_LEVELS:
        return []
    words = levels[~levels.str.fullmatch(r"[A-Za-z]*[-_ ]?\d+")]
    if not 0 < len(words) <= _MOST_WORDS or words.str.contains(r"\d").any():
        return []
    rows = in_rows((np.flatnonzero(column.isin(words)) + 1).tolist())
    text = f'"{name}" is numbered, but is a word {rows}. If that is a total or a trial run, remove it.'
    blanks = [as_typed(blank(name, int(np.argmax(column == word)) + 1)) for word in words]
    return [Note(text, "concern", f"data: {{{missing.line(name, blanks)}}}")]
