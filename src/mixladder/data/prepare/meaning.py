"""Checks that the labels and the sample are what the study takes them for."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from mixladder.data.prepare.fill import could_fill
from mixladder.data.sample import Note
from mixladder.data.wording import as_typed, counted, quoted
from mixladder.errors import MixladderError, did_you_mean, listing, nearest
from mixladder.study.spec import Design, Variable
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Call, Literal, Name, Node, columns_of

MOST_OUTCOMES_LOST = 0.05


def _compared(node: Node) -> Iterator[tuple[str, object]]:
    """Each column that is tested for equality with a value, and the value."""
    if not isinstance(node, Call):
        return
    if node.function in ("==", "!=", "%in%"):
        for one, other in node.arguments, node.arguments[::-1]:
            values = other.arguments if isinstance(other, Call) and other.function in ("c", ":") else (other,)
            if isinstance(one, Name):
                yield from ((one.name, value.value) for value in values if isinstance(value, Literal))
    for argument in node.arguments:
        yield from _compared(argument)


def _relabelled(node: Node, old: str, new: str) -> Node:
    if isinstance(node, Call):
        return Call(
            node.function, tuple(_relabelled(each, old, new) for each in node.arguments), node.keywords
        )
    return Literal(new) if node == Literal(old) else node


def _restated(variable: Variable | None, expression: str) -> str:
    """The line that makes this the variable's expression or, without one, `keep`."""
    if variable is None:
        return f"data: {{keep: {as_typed(expression)}}}"
    within = f", within: [{', '.join(map(as_typed, variable.within))}]" * bool(variable.within)
    return f"variables: {{{as_typed(variable.name)}: {{expression: {as_typed(expression)}{within}}}}}"


def check_comparisons(
    variable: Variable | None, node: Node, table: pd.DataFrame, private: Collection[str]
) -> list[Note]:
    """A comparison with a label that does not exist is false in every row, which is seldom what was meant.

    `node` is the variable's expression or, without one, `keep`.
    """
    notes, key = [], f"variables.{variable.name}" if variable else "data.keep"
    for name, value in _compared(node):
        if name not in table or table[name].dtype != "category":
            continue
        levels = table[name].cat.categories
        if isinstance(value, str) and value not in levels:
            advice = "" if name in private else did_you_mean(value, levels[:1000])
            shown = "a label" if name in private else f'"{value}"'
            meant = nearest(value, levels[:1000]) or f"<a label of {name}>"
            mended = str(_relabelled(node, value, meant))
            if not set(private).isdisjoint(columns_of(node)):
                mended = f"<the same, with a label that {name} has>"  # it may spell out who the subjects are
            text = f'{key} compares "{name}" with {shown}, which no row has.{advice}'
            notes.append(Note(text, "concern", _restated(variable, mended)))
        elif isinstance(value, float) and value == value and pd.isna(pd.to_numeric(levels, "coerce")).all():
            raise MixladderError(
                f'{key} compares "{name}" with {label_of(value)}, but it holds the labels {quoted(levels)}. '
                "Compare it with one of those or, to use a file's codes, list it under data.numeric."
            )
    return notes


def _design_without(design: Design, predictors: list[str]) -> str:
    lists = [
        f"{key}: [{', '.join(as_typed(name) for name in names if name not in predictors)}]"
        for key in ("focal", "controls", "context", "moderators")
        if not set(names := getattr(design, key)).isdisjoint(predictors)
    ]
    return f"design: {{{', '.join(lists)}}}"


def note_lost_outcomes(
    table: pd.DataFrame,
    gaps: pd.DataFrame,
    outcome: list[str],
    needed: Mapping[str, list[str]],
    design: Design,
) -> list[Note]:
    """A concern when gaps in other columns cost many rows whose `outcome` columns were observed.

    `gaps` says which cells of the table are missing, and `needed` which columns lie behind each of the models'.
    """
    others = list(dict.fromkeys(name for columns in needed.values() for name in columns))
    others = [name for name in others if name not in outcome and gaps[name].any()]
    if not outcome or not others:
        return []
    gaps = gaps.loc[~gaps[outcome].any(axis=1), others]
    lost = int(gaps.any(axis=1).sum())
    if lost <= MOST_OUTCOMES_LOST * len(gaps):
        return []
    counts = gaps.sum().sort_values(ascending=False, kind="stable")
    causes = listing(f'"{name}" ({counted(count, "row")})' for name, count in counts[counts > 0].items())
    text = (
        f"{lost / len(gaps):.1%} of the observed outcomes ({lost:,} of {len(gaps):,}) are left out because of "
        f"gaps in {causes}. The estimates may be biased if those rows differ from the rest."
    )
    worst = counts.index[0]
    spoilt = [name for name, columns in needed.items() if worst in columns]
    advised = f'{text} Fill the gaps, or see whether the results hold without "{worst}".'
    if could_fill(table, worst, design.subject):
        return [Note(advised, "concern", f"data: {{fill: [{as_typed(worst)}]}}")]
    if design.ladder and set(spoilt) <= set(design.predictors):
        return [Note(advised, "concern", _design_without(design, spoilt))]
    if not design.ladder and design.time not in spoilt:
        return [Note(advised, without=tuple(spoilt))]
    return [Note(f'{text} The design needs "{worst}", so fill its gaps in the data file.', "warning")]
