"""Putting blocks together: what is left out, what is folded away, and the numbers. It knows no format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from mixladder.report.blocks import (
    BLANK_FIGURE,
    Block,
    Code,
    Concern,
    Figure,
    Fold,
    Items,
    Paragraph,
    Row,
    Section,
    Table,
)
from mixladder.results import Results

# With folds closed. The contents, the numbers and the links add to these, up to 2,000 words and 8,000 pixels.
MOST_WORDS, MOST_PIXELS = 1850, 7400
_LINE, _WORDS_A_LINE, _FIGURE = 24, 14, 480  # pixels, at a width of 1,280


def walk(blocks: Iterable[Block], *, folded: bool = True) -> Iterator[Block]:
    """Every block, in the order of reading."""
    for block in blocks:
        yield block
        if isinstance(block, Section) or (folded and isinstance(block, Fold)):
            yield from walk(block.blocks, folded=folded)


def _rebuilt(blocks: Iterable[Any], change: Callable[[Block], Block | None]) -> list[Any]:
    """Each block as `change` leaves it, once what it holds has been changed."""
    inner = (
        replace(each, blocks=_rebuilt(each.blocks, change)) if isinstance(each, Section | Fold) else each
        for each in blocks
    )
    return [each for each in map(change, inner) if each is not None]


def reworded(value: Any, change: Callable[[str], str]) -> Any:
    """Blocks, with all their text changed."""
    if isinstance(value, Struct):
        return replace(value, **{key: reworded(each, change) for key, each in asdict(value).items()})
    if isinstance(value, list | tuple):
        return tuple(reworded(each, change) for each in value)
    return change(value) if isinstance(value, str) else value


def drawn(figure: Figure, results: Results) -> bool:
    name = f"{figure.name}.svg"
    return figure.part in results.parts(name) and BLANK_FIGURE not in vector_file(figure, results)


def vector_file(figure: Figure, results: Results) -> str:
    made = results.output(f"{figure.name}.svg", figure.part)
    return made.decode() if isinstance(made, bytes) else str(made)


def pruned(sections: Iterable[Section], is_drawn: Callable[[Figure], bool]) -> list[Section]:
    """Without whatever has nothing to show."""

    def shows(block: Block) -> object:
        match block:
            case Figure():
                return is_drawn(block)
            case Section(blocks=held) | Fold(blocks=held) | Table(rows=held) | Items(texts=held):
                return held
            case Paragraph(text=text) | Code(text=text):
                return text
        return True

    return _rebuilt(sections, lambda block: block if shows(block) else None)


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)


def _size(block: Block) -> tuple[int, int]:
    """The words that a block shows by itself, and roughly its height in pixels."""
    match block:
        case Table():
            rows = (Row(block.header), *block.rows)
            around = _words(block.caption, *block.notes)
            across = 20 if block.wide else 70  # letters of the first column
            lines = sum(
                max(1 + len(row.cells[0]) // across, 1 + ("\n" in "".join(block.stacked(row))))
                for row in rows
            )
            words = around + sum(_words(*row.cells) for row in rows)
            return words, 20 * lines + 8 * len(rows) + _LINE * (3 + around // _WORDS_A_LINE)
        case Figure():
            return _words(block.caption), _FIGURE
        case Items():
            words = _words(*block.texts)
            return words, _LINE * (len(block.texts) + words // _WORDS_A_LINE)
        case (
            Paragraph(text=text)
            | Code(text=text)
            | Concern(text=text)
            | Section(title=text)
            | Fold(title=text)
        ):
            return _words(text) + 2, _LINE * (2 + _words(text) // _WORDS_A_LINE)
    return 0, 0


def _folded(block: Block) -> Fold:
    match block:
        case Table(caption=title) | Figure(caption=title):
            title = title.partition(". ")[0]
        case Paragraph(lead=lead) if lead:
            title = lead
        case _:
            title = "In full"
    return Fold(title.removesuffix("."), [block])


def abridged(sections: Sequence[Section]) -> list[Section]:
    """With the longest blocks folded away until the page is short enough. The first section stays whole."""
    first, *rest = sections
    while True:
        sizes = [_size(block) for block in walk([first, *rest], folded=False)]
        words, pixels = (sum(each) for each in zip(*sizes, strict=True))
        foldable = [each for each in walk(rest, folded=False) if not isinstance(each, Section | Fold)]
        if not foldable or (words <= MOST_WORDS and pixels <= MOST_PIXELS):
            return [first, *rest]
        rest = _with_fold(rest, max(foldable, key=lambda block: _size(block)[words <= MOST_WORDS]))


def _with_fold(sections: Sequence[Section], longest: Block) -> list[Section]:
    return _rebuilt(sections, lambda block: _folded(block) if block is longest else block)


def label(block: Table | Figure) -> str:
    return f"{type(block).__name__} {block.number}"


def numbered(sections: Iterable[Section]) -> list[Section]:
    """Tables and figures get their numbers, and a paragraph's `see` becomes their labels, as in "Table 2"."""
    counters: Mapping[type, Iterator[int]] = {Table: count(1), Figure: count(1)}
    counted = _rebuilt(
        sections,
        lambda each: (
            replace(each, number=next(counters[type(each)])) if isinstance(each, Table | Figure) else each
        ),
    )
    labels = {
        each.name: label(each) for each in reversed([*walk(counted)]) if isinstance(each, Table | Figure)
    }
    labels |= {each.title: each.title for each in counted}
    return _rebuilt(
        counted,
        lambda each: (
            replace(each, see=[labels[name] for name in each.see if name in labels])
            if isinstance(each, Paragraph)
            else each
        ),
    )


def around_links(paragraph: Paragraph) -> tuple[str, str]:
    """The text before and after its labels, which go in brackets before the last full stop."""
    if not paragraph.see:
        return paragraph.text, ""
    return f"{paragraph.text.removesuffix('.')} (", ")."


def plain_text(paragraph: Paragraph) -> str:
    return ", ".join(paragraph.see).join(around_links(paragraph))


def prose_columns(table: Table) -> set[int]:
    """The columns that hold mostly words. They align left."""
    columns = zip(*(row.cells for row in table.rows if not row.heading), strict=False)
    return {0} | {
        position
        for position, cells in enumerate(columns)
        if 2 * sum(cell[:1].isalpha() for cell in cells) > sum(map(bool, cells))
    }
