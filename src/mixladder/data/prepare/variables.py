"""The study's derived variables: when each is worked out, and what it depends on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.data.sample import Note
from mixladder.data.transforms import KINDS, Transform
from mixladder.data.transforms.elapsed import Elapsed
from mixladder.data.transforms.recode import Recode
from mixladder.data.transforms.timed import TIMED
from mixladder.data.wording import as_typed
from mixladder.errors import MixladderError, listing
from mixladder.study.spec import Design, Variable
from mixladder.syntax.labels import label_of
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call, Node, quote

# These describe the sample, so they wait until it is known. The others see every row read.
OF_THE_SAMPLE = ("normalise", "centre", "mean", "standardise")
_RELATIVE = {"normalise": "normalised", "centre": "centred", "standardise": "standardised"}
_WITH_OPTIONS: dict[str, type[Recode | Elapsed]] = {"recode": Recode, "elapsed": Elapsed}
HEAVY_TIES = 0.2  # the share of rows at one value beyond which no transformation makes a variable normal


def inputs_of(variable: Variable) -> tuple[str, ...]:
    return variable.sources + variable.within + ((variable.clock,) if variable.clock else ())


def _can_fill_gaps(node: Node) -> bool:
    return isinstance(node, Call) and (
        node.function in ("ifelse", "is.na", "%in%", "rowMeans", "rowSums")
        or any(map(_can_fill_gaps, node.arguments))
    )


@dataclass(frozen=True)
class Timing:
    early: dict[str, Variable]  # on every row read
    late: dict[str, Variable]  # on the sample

    @classmethod
    def of(cls, variables: Iterable[Variable]) -> Timing:
        timing = cls({}, {})
        for variable in variables:
            waits = variable.kind in OF_THE_SAMPLE or not timing.late.keys().isdisjoint(inputs_of(variable))
            if waits and variable.clock:
                raise MixladderError(
                    f"variables.{variable.name} needs every row read, but rests on a variable that is worked out "
                    f"from the sample. Take the {variable.kind} of the raw column, and transform that."
                )
            (timing.late if waits else timing.early)[variable.name] = variable
        return timing

    def behind(self, names: Iterable[str]) -> list[str]:
        """The early columns that a row cannot lack if it is to have these."""
        columns: list[str] = []
        for name in names:
            variable = self.late.get(name)
            if variable is None:
                columns.append(name)
            elif not (variable.kind == "expression" and _can_fill_gaps(parse(variable.source))):
                columns += self.behind(inputs_of(variable))
        return list(dict.fromkeys(columns))


def derive(table: pd.DataFrame, variable: Variable) -> tuple[pd.Series, Transform]:
    try:
        transform: Transform
        if variable.kind in _WITH_OPTIONS:
            values, transform = _WITH_OPTIONS[variable.kind].fit(table, variable)
        elif variable.clock:
            values, transform = TIMED[variable.kind].fit(
                table, variable.source, variable.within, variable.clock
            )
        else:
            values, transform = KINDS[variable.kind].fit(table, variable.source, variable.within)
    except MixladderError as error:
        message = str(error)
        if "not a finite number" in message:
            message = message.removesuffix(" Change the expression, or leave those rows out.") + (
                " Variables are worked out before data.keep, so that cannot remove these rows. Make them "
                "missing in the expression itself, as in ifelse(x > 0, log(x), NA)."
            )
        raise MixladderError(f"variables.{variable.name}: {message}") from None
    return pd.Series(values, index=table.index), transform


def note_ties(table: pd.DataFrame, variable: Variable, design: Design) -> list[Note]:
    """A concern when so many values are tied that normalising cannot make the variable normal."""
    if variable.kind != "normalise":
        return []
    values, counts = np.unique(table[variable.source].dropna().to_numpy(dtype=float), return_counts=True)
    if counts.max(initial=0) < max(2, HEAVY_TIES * counts.sum()):
        return []
    commonest = label_of(values[counts.argmax()])
    text = (
        f'{counts.max() / counts.sum():.0%} of the values of "{variable.source}" are '
        f"{commonest}. Tied values keep one score, so such a variable cannot become "
        f'normal: "{variable.name}" keeps their order, but is still lumpy. See whether the conclusions hold for '
        f"whether it is {commonest}."
    )
    recipe = as_typed(f"ifelse({quote(variable.source)} == {commonest}, 0, 1)")
    patch = f"variables: {{{as_typed(variable.name)}: {recipe}}}"
    if variable.name == design.outcome and (design.residuals or design.variance_by):
        patch += ", design: {residuals: null, variance_by: null}"  # a yes/no outcome takes neither
    return [Note(text, "concern", f"sensitivity: {{whether: {{{patch}}}}}")]


def relative_within(
    table: pd.DataFrame, outcome: str | None, variables: Iterable[Variable], predictors: Iterable[str]
) -> tuple[str, ...]:
    """The columns across which the outcome's average was made the same.

    They are those of `within`, and any of the predictors that those fix, as a wave's number fixes its time.
    """
    by_name = {variable.name: variable for variable in variables}
    found: list[str] = []
    variable = by_name.get(outcome or "")
    while variable and variable.kind in _RELATIVE:
        if variable.within:
            groups = groups_of(table, variable.within)
            found += variable.within
            found += [name for name in predictors if groups.lie_within(groups_of(table, [name]))]
        variable = by_name.get(variable.source)
    return tuple(dict.fromkeys(found))


def label_variable(variable: Variable, labels: dict[str, str]) -> str:
    """A derived variable goes by its name, unless its source has a label."""
    if variable.kind in ("expression", "elapsed") or variable.source not in labels:
        return variable.name
    if variable.kind == "recode":
        return labels[variable.source] + " (recoded)" * (variable.name != variable.source)
    if variable.clock:
        return f"{labels[variable.source]} ({variable.kind})"
    within = f" within {listing(labels.get(name, name) for name in variable.within)}" * bool(variable.within)
    return f"{labels[variable.source]} ({_RELATIVE.get(variable.kind, variable.kind)}{within})"
