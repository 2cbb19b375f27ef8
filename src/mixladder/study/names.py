"""Which column a name in a study means."""

import unicodedata
from collections.abc import Sequence

from mixladder.errors import MixladderError, listing

INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"  # marks that come along with pasted text


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name.strip(INVISIBLE)).casefold().split())


def find_column(name: str, header: Sequence[str]) -> str | None:
    """The column with this name or else the only one that has it but for case and spacing."""
    if name in header:
        return name
    wanted = folded(name)
    alike = list(dict.fromkeys(column for column in header if folded(column) == wanted))
    if len(alike) > 1:
        spellings = listing(f'"{column}"' for column in alike)
        raise MixladderError(f'"{name}" could be any of the columns {spellings}. Spell it as the file does.')
    return alike[0] if alike else None
