"""The columns that a study may name, known from the files' headers before any row is read."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mixladder.errors import did_you_mean, listing
from mixladder.study.document import Key, StudyError, blaming, spell
from mixladder.study.names import find_column, folded
from mixladder.study.spec import Reading, Wide


@dataclass(frozen=True)
class Header:
    """What is known of a data file before its rows are read."""

    file: str
    names: Sequence[str]
    hints: Sequence[str] = ()  # why a column might not have been found
    varied: Sequence[str] = ()  # the columns whose first rows already hold more values than a rating has


@dataclass(frozen=True)
class Files:
    """How to look into data files, which the loader hands in."""

    header: Callable[[str, Reading], Header]
    check_wide: Callable[[Wide, Sequence[str], str], object]  # given a header and the file's name
    frame: Header | None = None  # a table that stands in for the study's main file


def _is_calculation(text: str, known: set[str]) -> bool:
    """Whether it is such as log(age) or arm * sex, of columns that exist."""
    words = re.findall(r"(?<![\w.])[^\W\d][\w.]*+(?!\()", text)
    return bool(re.search(r"\w\(|[*:^]", text) and words) and known.issuperset(map(folded, words))


@dataclass(frozen=True)
class Use:
    """A place where the study names a column."""

    key: Key
    name: str  # as typed there
    column: str  # as the file or the variable spells it
    is_derived: bool


class Columns:
    """Until a file's header is given, as for data that are still to be fetched, any name passes."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.file: str | None = None
        self.names: list[str] = []
        self.header: list[str] = []  # those of `names` that come from a file
        self.varied: Sequence[str] = ()
        self.uses: list[Use] = []
        self._made: list[str] = []
        self._hints: list[str] = []

    def read(self, key: Key, path: str, reading: Reading) -> None:
        if not Path(path).is_file():
            beside = [file.name for file in Path(path).parent.glob("*") if file.is_file()]
            raise StudyError(
                key,
                f'{spell(key)} names "{path}", which is not a file. A path starts from the folder of the '
                f"study file.{did_you_mean(Path(path).name, beside)}",
            )
        with blaming(key):
            self.take(self.files.header(path, reading))

    def take(self, header: Header) -> None:
        self.file, self.varied, self._hints = header.file, header.varied, list(header.hints)
        self.add_header(header.names)

    def add_header(self, names: Sequence[str]) -> None:
        self.header += names
        self.names += names

    def add(self, names: Iterable[str]) -> None:
        self._made += (made := list(names))
        self.names += made

    def _use(self, key: Key, name: str) -> bool:
        """Record the use, if the name is that of a column."""
        # A spelling that has meant a column of the file goes on doing so, unless a variable takes that very name.
        is_raw = name not in self._made and any(use.name == name and not use.is_derived for use in self.uses)
        with blaming(key):
            column = find_column(name, self.header if is_raw or name in self.header else self.names)
        if column is not None:
            self.uses.append(Use(key, name, column, column in self._made and not is_raw))
        return column is not None

    def mention(self, key: Key, texts: Iterable[str]) -> None:
        """Record the columns among the words of terms or hypotheses, which only a fit can check."""
        known = {folded(use.name) for use in self.uses} | set(map(folded, self._made))
        for word in dict.fromkeys(word for text in texts for word in re.findall(r"[\w.]+", text)):
            if folded(word) in known and word != "sigma":
                self._use(key, word)

    def _advice(self, key: Key, name: str) -> str:
        known, parts = set(map(folded, self.names)), re.findall(r"[^\s,;+]+", name)
        if len(parts) > 1 and known.issuperset(map(folded, parts)):
            return f" Several columns go in brackets, as in [{', '.join(parts)}]."
        if key[0] == "design" and _is_calculation(name, known):
            if key[1] == "clusters":
                return " Write school/class for classes within schools."
            return (
                " Make a calculated column under variables, and put an interaction in a formula under models."
            )
        advice = did_you_mean(name, self.names) or f" It has {listing(filter(None, self.names), most=8)}."
        return advice + " A label goes between quotes." * (key[-1] in ("keep", "expression"))

    def require(self, key: Key, names: Iterable[str | None]) -> None:
        for name in filter(None, names if self.file else ()):
            if not self._use(key, name):
                advice = self._advice(key, name)
                message = f'{spell(key)} names "{name}", which is not a column of {self.file}.{advice}'
                raise StudyError(key, " ".join([message, *self._hints]))
