"""Which column a name in a study means."""

import re
import unicodedata
from collections.abc import Sequence

from mixladder.errors import MixladderError, listing

INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"  # marks that come along with pasted text
_PLACES = "site|cent(re|er)|region|country"
_UNITS = f"{_PLACES}|clinic|hospital|ward|school|class|practice|village|inv|u?subj(ect)?|patient|participant"
_CODES = re.compile(rf"(.*[\W_])?id|{_PLACES}|({_UNITS})[\W_]?(id|no|num|number|code)", re.IGNORECASE)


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


def numbering_of(visit: str) -> tuple[str, ...]:
    """The columns in which CDISC numbers these visits: AVISITN for AVISIT, and VISITNUM for VISIT."""
    return (f"{visit}N", f"{visit}NUM") if visit.isupper() else (f"{visit}n", f"{visit}num")


def names_codes(name: str) -> bool:
    """Whether it is the name of a column of codes, such as SITEID, site or clinic_id, however they are written."""
    return bool(_CODES.fullmatch(name) or re.search(r"[a-z]I[dD]$", name))
