"""Whether the estimates rest on a few groups."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.diagnostics.influence import MOST_REFITS, Influence, notable_shift
from mixladder.errors import listing
from mixladder.report.blocks import Block, Concern, Figure, Paragraph, Row, Section, Table
from mixladder.report.figures.canvas import BLUE, ORANGE, new_figure, save_figure, shorten
from mixladder.report.privacy.groups import KEY, is_declared, is_subject, shown_names
from mixladder.report.privacy.identifiers import subject_terms
from mixladder.report.remedies.lines import Examined
from mixladder.report.remedies.omissions import without_group
from mixladder.report.wording.labels import grouping_label, term_label
from mixladder.report.wording.numbers import count, decimals_beside, number

MOST_LISTED = 5
MOST_DRAWN = 40
_RANKS = "The ranks are those of tables/influence.csv, which has the names."


class _Grouping:
    """One grouping's influence in words and a table."""

    def __init__(self, model: Examined, found: Influence) -> None:
        self.model, self.found, self.grouping = model, found, found.grouping
        self.groups = found.groups.reset_index(drop=True)
        self.label = grouping_label(self.grouping.name, model.sample)
        self.sizes, self.threshold = self.groups["largest_shift"].abs(), notable_shift(len(self.groups))
        self.top = self.sizes.dropna().nlargest(MOST_LISTED).index.to_numpy()
        self.names = self._names(self.top)
        self.declared = is_declared(self.grouping, model.sample)
        self.key = KEY if is_subject(self.grouping, model.sample) else "" if self.declared else _RANKS

    def _names(self, levels: np.ndarray) -> list[str]:
        """A group that may not be named goes by its rank."""
        if (names := shown_names(self.model.fit, self.grouping, self.model.sample, levels)) is not None:
            return [f"{self.label} {shorten(name, 40)}" for name in names]
        ranks = self.groups["cooks_distance"].rank(method="first", ascending=False, na_option="top")
        return [f"the {self.label} ranked {count(rank)}" for rank in ranks.iloc[levels]]

    def _method(self) -> str:
        if self.found.exact:
            return "The model was refitted without each."
        why = f"With over {MOST_REFITS} groups" if len(self.groups) > MOST_REFITS else "In place of refits"
        return f"{why}, the variances were held fixed, so the changes are approximate."

    def _overview(self) -> Paragraph:
        if self.sizes.isna().all():
            text = "The model needs every one of these groups, so none can be left out to see its influence."
            return Paragraph(text, lead=f"By {self.label}.")
        notable = int((self.sizes > self.threshold).sum())
        text = (
            f"Of {count(len(self.groups), 'subject' if self.label == 'subject' else 'group')}, "
            f"{notable or 'none'} {'move' if notable > 1 else 'moves'} an estimate "
            f"by more than {number(self.threshold, 1)} standard errors when left out"
        )
        text += (
            f": {listing(self.names[:notable])}{' most of all' * (notable > len(self.names))}."
            if notable
            else "."
        )
        if len(essential := np.flatnonzero(self.sizes.isna())):
            named = listing(self._names(essential[:MOST_LISTED]), MOST_LISTED)
            text += f" The model cannot be estimated without {count(len(essential), 'particular group')}: {named}."
        return Paragraph(f"{text} {self._method()} {self.key}".strip(), lead=f"By {self.label}.")

    def _move(self, level: int) -> tuple[str, str, str]:
        """The term that a group moves most, and its estimate with the group and without."""
        term, fit = self.groups["term"].iloc[level], self.model.fit
        estimate, se = fit.coefficients[fit.terms.index(term)], self._errors[term]
        ends = (estimate, estimate + self.found.changes[term].iloc[level])
        before, after = (number(each, decimals_beside(se)) for each in ends)
        return term_label(term, self.model.sample), before, after

    @cached_property
    def _errors(self) -> pd.Series:
        return self.model.fit.fixed["se"]

    def _concern(self, level: int, name: str) -> Concern:
        """The line leaves a blank for a name that is private."""
        row = self.model.fit.design.table.iloc[np.argmax(self.grouping.codes == level)]
        values = {
            each: row[each] if self.declared else f"<{each} of {name}>" for each in self.grouping.columns
        }
        term, before, after = self._move(level)
        text = (
            f"Model {self.model.name} leans on {name}: without it, the estimate for {term} goes from {before} to "
            f"{after}, a shift of {number(self.sizes[level], 1)} standard errors. Check its rows for errors, and "
            f"report both fits. {self.key}"
        )
        return Concern(text.strip(), without_group(self.model, values))

    def _row(self, level: int, name: str) -> Row:
        rows, distance, shift = self.groups.loc[level, ["rows", "cooks_distance", "largest_shift"]]
        return Row(
            (name, count(rows), number(distance, digits=2), *self._move(level), number(shift, 2, signed=True))
        )

    def blocks(self, position: int) -> Iterator[Block]:
        yield self._overview()
        if not len(self.top):
            return
        if self.sizes[self.top[0]] > 2 * self.threshold:
            yield self._concern(self.top[0], self.names[0])
        yield Table(
            f"{self.model.name}_influence_{position}",
            f"The groups that move an estimate most, by {self.label}",
            ("Left out", "Rows", "Cook's distance", "Term most moved", "With", "Without", "Shift (SE)"),
            tuple(map(self._row, self.top, self.names, strict=False)),
            ("More are in tables/influence.csv.",) * (len(self.top) < len(self.groups)),
        )


def _figure(model: str, influences: Sequence[Influence], sample: Sample, folder: Path) -> Figure:
    figure, axes = new_figure(len(influences), height=1.1)
    for panel, found in zip(axes.flat, influences, strict=True):
        top = found.groups.dropna().nlargest(MOST_DRAWN, "cooks_distance")
        ranks, distances = np.arange(1, len(top) + 1), top["cooks_distance"].to_numpy()
        panel.vlines(ranks, 0, distances, color=BLUE, linewidth=0.8)
        for matters, colour, marker in ((False, BLUE, "o"), (True, ORANGE, "D")):
            panel.plot(
                ranks[top["matters"] == matters], distances[top["matters"] == matters], marker, color=colour
            )
        title = f"By {grouping_label(found.grouping.name, sample)}"
        title += f": the largest {len(top)} of {len(found.groups):,}" * (len(top) < len(found.groups))
        panel.set(
            title=title,
            xlabel="Rank",
            ylabel="Cook's distance",
            ylim=(0, 1.1 * distances.max()),
            xticks=ranks[:: 1 + len(top) // 20],
        )
    caption = f"Model {model}: the largest Cook's distances. Diamonds are the groups counted above."
    return save_figure(
        figure, folder, f"{model}_influence", caption, "Cook's distances, from the largest down."
    )


def influence_section(model: Examined, influences: Sequence[Influence], folder: Path) -> Section:
    blocks: list[Block] = []
    if influences and not subject_terms(model.fit, model.sample):
        for position, found in enumerate(influences, 1):
            blocks += _Grouping(model, found).blocks(position)
        if notable := [found for found in influences if found.groups.dropna()["matters"].any()]:
            blocks.append(_figure(model.name, notable, model.sample, folder))
    return Section("diagnostics", "Influential groups", tuple(blocks), model.name)
