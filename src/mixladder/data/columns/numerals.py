"""Text as numbers, with a decimal point or a decimal comma."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mixladder.data.wording import quoted
from mixladder.errors import MixladderError

# Among numbers these can only mean "not observed". Among labels they may be a country or an answer.
MISSING_AMONG_NUMBERS = (
    *("", ".", "..", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>"),
    *("nan", "nat", "null", "#null!", "missing", "\\n"),
    *(f".{letter}" for letter in ascii_lowercase),  # as Stata and SAS export their kinds of missing
)
_TRIAL_ROWS, _SAMPLED_ROWS = 1000, 5000
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_GAP = "[ \u00a0\u202f\u2009'’]"
_FULL_WIDTH = r"^[-+.,\d\x{FF0B}-\x{FF19}]+$"  # as East Asian keyboards type digits
_OTHER = {".": ",", ",": "."}


def _decimal(mark: str) -> str:
    return rf"(?i)^[-+]?\d*[{mark}]\d+(e[-+]?\d+)?$"


def _grouped(gap: str, mark: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}({gap}\d{{3}})+([{mark}]\d+)?$"


def is_in(text: pa.Array, values: Iterable[str]) -> pa.Array:
    return pc.is_in(text, pa.array(values, text.type))


def without(values: pa.Array, unwanted: pa.Array) -> pa.Array:
    return pc.if_else(unwanted, pa.scalar(None, values.type), values)


def floats(values: pa.Array) -> np.ndarray:
    return pc.cast(values, pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def widened(values: pa.Array) -> pa.Array:
    """Single precision as the decimals that were typed, so that a stored 0.3 is not above 0.3."""
    if values.type != pa.float32():
        return values
    typed = values.cast(pa.string()).cast(pa.float64())
    return pc.if_else(pc.equal(pc.floor(values), values), values.cast(pa.float64()), typed)


def matching(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _plain(text: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        floats(text[:_TRIAL_ROWS])  # a cast that fails still costs a pass, and a slow one
        return floats(text)
    return None


def _observed(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(text)
    return without(text, is_in(pc.ascii_lower(text), MISSING_AMONG_NUMBERS))


def _bare(text: pa.Array) -> np.ndarray | None:
    """The numbers, if every value is one or is missing."""
    if (numbers := _plain(text)) is not None or _plain(_observed(text[:_TRIAL_ROWS])) is None:
        return numbers
    return _plain(_observed(text))


def _with_points(text: pa.Array) -> pa.Array:
    """From decimal commas. A value that has a point is then no number."""
    return pc.replace_substring(pc.replace_substring(text, ".", ";"), ",", ".")


def parse(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The numbers that the text spells with decimal points, and for each value whether it is other text."""
    if (numbers := _bare(text)) is not None:
        return numbers, np.zeros(len(text), dtype=bool)
    text = _observed(text)
    stray = pc.invert(pc.match_substring_regex(text, _NUMBER).fill_null(True))
    return floats(without(text, stray)), stray.to_numpy(zero_copy_only=False)


def _replaced(text: pa.Array, pattern: str, old: str, new: str) -> pa.Array:
    if not (chosen := matching(text, pattern)).any():
        return text
    return pc.if_else(chosen, pc.replace_substring_regex(text, old, new), text)


def _shows(text: pa.Array, mark: str) -> bool:
    """Whether some value can only have this as its decimal mark."""
    return bool((matching(text, _decimal(mark)) & ~matching(text, _EITHER_WAY)).any())


def plain_fractions(text: pa.Array) -> bool:
    """Whether these are numbers, not all whole, that show a decimal point. Their spelling then says no more."""
    numbers = _plain(text)
    return numbers is not None and bool((numbers > np.floor(numbers)).any()) and _shows(text, ".")


def _refuse_marks(name: str, examples: str) -> NoReturn:
    raise MixladderError(
        f'"{name}" has {examples}, so it is not clear what marks decimals and what thousands. Write '
        'decimal: "." or decimal: "," beside the file\'s path or, if these are labels, list the column '
        "under data.categorical."
    )


def _require_no_thousands(name: str, text: pa.Array) -> None:
    """Beside 998, 1.035 is more likely the next in size than a fraction."""
    if not (marked := matching(text, _EITHER_WAY)).any() or _shows(text, ".") or _shows(text, ","):
        return
    if (hundreds := matching(text, r"^[-+]?[1-9]\d\d$")).any():
        rows = int(marked.argmax()), int(hundreds.argmax())
        _refuse_marks(name, " and ".join(f"{quoted([text[row]])} in row {row + 1}" for row in rows))


@dataclass(frozen=True)
class Notation:
    """How a file writes its decimals."""

    stated: str | None = None
    usual: str | None = None  # what its columns, or else its separator, suggest
    shown: bool = False  # whether its columns do

    @classmethod
    def of(cls, columns: Collection[pa.ChunkedArray], stated: str | None, separator: str | None) -> Notation:
        tops = [column[:_TRIAL_ROWS] for column in columns if column.type == pa.string()]
        text = pc.utf8_trim_whitespace(
            pa.chunked_array([part for top in tops for part in top.chunks], pa.string())
        )
        # A column of a text file comes as floats only if it has `plain_fractions`.
        if _shows(text, ".") or (separator and any(column.type == pa.float64() for column in columns)):
            return cls(stated, ".", shown=True)
        return (
            cls(stated, ",", shown=True)
            if _shows(text, ",")
            else cls(stated, "," if separator == ";" else None)
        )

    def _mark(self, name: str, text: pa.Array, rows: np.ndarray) -> str:
        marked = {mark: matching(text, _decimal(mark)) for mark in _OTHER}
        for mark, other in _OTHER.items():
            if (matching(text, _grouped(f"[{other}]", mark)) & ~marked[other]).any():
                return mark
        points, commas = marked["."].any(), marked[","].any()
        if not commas and (not points or self.usual != "," or _shows(text, ".")):
            return "."
        if not points and self.usual == ",":
            return ","
        if self.usual and self.shown and not _shows(text, _OTHER[self.usual]) and points != commas:
            return self.usual
        if 2 * (marked["."] | marked[","] | matching(text, _NUMBER)).sum() < len(text) - text.null_count:
            return "."  # mostly words, so the mark does not matter
        places = [int(found.argmax()) for found in marked.values() if found.any()]
        examples = " and ".join(f"{quoted([text[at]])} in row {(rows == at).argmax() + 1}" for at in places)
        _refuse_marks(name, examples)

    def _respelt(self, name: str, text: pa.Array, rows: np.ndarray) -> pa.Array:
        """Distinct values with decimal points. `rows` holds each row's place among them."""
        text = pc.replace_substring(_observed(text), "−", "-")
        text = pc.if_else(matching(text, _FULL_WIDTH), pc.utf8_normalize(text, "NFKC"), text)
        text = _replaced(text, _grouped(_GAP, ".,"), _GAP, "")
        mark = self.stated or self._mark(name, text, rows)
        text = _replaced(text, _grouped(f"[{_OTHER[mark]}]", mark), f"[{_OTHER[mark]}]", "")
        return _with_points(text) if mark == "," else text

    def read(self, name: str, text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """As `parse`, in this notation and with any marks between thousands."""
        if not self.stated and not self.shown:
            _require_no_thousands(name, text[:_SAMPLED_ROWS])
        if (numbers := _bare(_with_points(text) if (self.stated or self.usual) == "," else text)) is not None:
            return numbers, np.zeros(len(text), dtype=bool)
        distinct = text.unique()
        rows = pc.index_in(text, distinct, skip_nulls=False).to_numpy(zero_copy_only=False)
        numbers, stray = parse(self._respelt(name, distinct, rows))
        return numbers[rows], stray[rows]
