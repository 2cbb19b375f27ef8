"""Labels that are all but the same, and would otherwise count as different levels."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
    raise MixladderError(
        f'"{name}" has the labels {quoted(sets[0])}, which differ only in case or spacing, punctuation or the '
        f"width of letters ({rows}). To make them one, write under variables\n  {_recode(name, sets)}\n"
        f"If they really differ, write under data\n  categorical: {{{as_typed(name)}: [{levels}]}}"
    )
