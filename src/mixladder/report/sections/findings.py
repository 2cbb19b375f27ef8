"""What the primary model finds, in the user's columns and the outcome's own units."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.fit import Fit
from mixladder.inference.prototypes import MOST_LEVELS, Value
from mixladder.inference.trajectories import Contrast, Profile
from mixladder.report import blocks
from mixladder.report.canvas import BLUE, MARKERS, new_figure, save_figure, series_style
from mixladder.report.labels import column_label
from mixladder.report.marks import draw_intervals, label_levels, legend_of, mark_times
from mixladder.report.numbers import estimate_and_interval, number, p_value, value_text
from mixladder.syntax.tree import Name

MOST_SENTENCES = 4  # on the first screen, for one predictor


def _value(value: Value | None) -> str:
    return "" if value is None else value_text(value)


def _with_interval(contrast: Contrast) -> str:
    return "{} (95% CI {})".format(*estimate_and_interval(contrast.estimate, contrast.lower, contrast.upper))


def _per_unit(contrast: Contrast, start: Any, end: Any, label: str) -> str:
    estimate, lower, upper = (
        each / (end - start) for each in (contrast.estimate, contrast.lower, contrast.upper)
    )
    rate = replace(contrast, estimate=estimate, lower=lower, upper=upper)
    return f" On average, that is {_with_interval(rate)} per unit of {label}."


class _Wording:
    """One profile as sentences, a table and a figure."""

    def __init__(self, profile: Profile, model: str, outcome: str, sample: Sample) -> None:
        self.profile, self.model, self.outcome, self.sample = profile, model, outcome, sample
        self.predictor = column_label(profile.predictor or "", sample)
        self.time = column_label(profile.time or "", sample)
        self.ends = profile.curves["time"].iloc[[0, -1]].tolist()
        self.span = f"from {self.time} {_value(self.ends[0])} to {_value(self.ends[1])}"
        self.contrasts = [contrast for contrast in profile.contrasts if self._is_meaningful(contrast)]

    def _is_meaningful(self, contrast: Contrast) -> bool:
        """An outcome that is relative within a column has no differences along it, by construction."""
        relative = self.sample.relative_within
        if contrast.kind == "change":
            return self.profile.time not in relative
        return self.profile.predictor not in relative

    def _case(self, value: Value | None) -> str:
        return f"{self.predictor} = {_value(value)}"

    def _when(self, contrast: Contrast) -> str:
        if contrast.at is not None:
            return f" at {self.time} {_value(contrast.at)}"
        return f" at any {self.time}" if self.profile.time else ""

    def _comparison(self, own: list[Contrast]) -> str:
        """One value against the reference. It names a direction only where every interval agrees on it."""
        gaps = [each for each in own if each.kind == "difference"]
        case, reference = self._case(own[0].value), self._case(own[0].reference)
        sizes = listing(_with_interval(each) + self._when(each) for each in gaps)
        if all(each.lower > 0 for each in gaps) or all(each.upper < 0 for each in gaps):
            direction = "higher" if gaps[0].estimate > 0 else "lower"
            text = f"Mean {self.outcome} is {direction} for {case} than for {reference}: "
            text += f"the difference is {sizes}."
        else:
            text = f"The difference in mean {self.outcome}, {case} minus {reference}, is {sizes}."
            text += " The data leave its direction open." * all(each.lower < 0 < each.upper for each in gaps)
        if len(own) == 1 and not self.profile.discrete:
            text += _per_unit(own[0], own[0].reference, own[0].value, self.predictor)
        if (change := own[-1]).kind == "difference in change":
            doubt = ", which could be a rise or a fall" * (change.lower < 0 < change.upper)
            text += f" Over that time the difference changes by {_with_interval(change)}{doubt}."
        return text

    def differences(self) -> list[str]:
        differences = [contrast for contrast in self.contrasts if contrast.kind != "change"]
        sentences = [self._comparison(list(own)) for _, own in groupby(differences, lambda each: each.value)]
        if self.predictor and not differences and self.profile.predictor not in self.sample.relative_within:
            sentences.append(f"The model cannot tell differences by {self.predictor} from its other terms.")
        if len(sentences) > MOST_SENTENCES:
            sentences[MOST_SENTENCES:] = [f"The other comparisons of {self.predictor} are under Findings."]
        return sentences

    def changes(self) -> list[str]:
        changes = [each for each in self.contrasts if each.kind == "change"]
        sizes = [
            _with_interval(each) + f" for {self._case(each.value)}" * (each.value is not None)
            for each in changes
        ]
        text = f"The change in mean {self.outcome} {self.span} is {listing(sizes, 8)}."
        if len(changes) == 1:
            text += _per_unit(changes[0], self.ends[0], self.ends[1], self.time)
        return [text] if changes else []

    def conditions(self) -> list[str]:
        held = [f"{column_label(name, self.sample)} = {_value(at)}" for name, at in self.profile.held.items()]
        sentences = []
        if not self.profile.discrete:
            sentences.append(
                f"The values of {self.predictor} compared are its quartiles (its extremes if those tie)."
            )
        column = self.sample.columns.get(self.profile.predictor or "")
        if column and len(column.levels) > MOST_LEVELS:
            sentences.append(f"Only the {MOST_LEVELS} commonest levels of {self.predictor} are shown.")
        if held:
            sentences.append(f"Other predictors are at their mean or commonest value: {listing(held, 12)}.")
        return sentences

    def _row(self, contrast: Contrast) -> blocks.Row:
        pair = f"{self._case(contrast.value)} minus {self._case(contrast.reference)}"
        names = {
            "difference": f"Difference{self._when(contrast)}: {pair}",
            "difference in change": f"Difference in change {self.span}: {pair}",
            "change": f"Change {self.span}"
            + ("" if contrast.value is None else f": {self._case(contrast.value)}"),
        }
        numbers = estimate_and_interval(contrast.estimate, contrast.lower, contrast.upper)
        return blocks.Row((names[contrast.kind], *numbers, p_value(contrast.p)))

    def table(self, name: str, method: str) -> blocks.Table:
        return blocks.Table(
            name,
            f"Differences in {self.outcome} under model {self.model} ({method.upper()})",
            ("Comparison", "Estimate", "95% CI", "p"),
            tuple(map(self._row, self.contrasts)),
            (
                *self.conditions(),
                "Satterthwaite's degrees of freedom; no adjustment for multiple comparisons.",
            ),
        )

    def figure(self, folder: Path, name: str) -> blocks.Figure:
        curves, over_time = self.profile.curves, self.profile.time is not None
        lines = (
            [line for _, line in curves.groupby("value", sort=False, dropna=False)] if over_time else [curves]
        )
        legend = (
            legend_of(self.predictor, list(map(_value, curves["value"].unique()))) if len(lines) > 1 else []
        )
        figure, grid = new_figure(height=2.3, titles=False, legend=legend)
        axes = grid[0, 0]
        if over_time or not self.profile.discrete:
            for index, line in enumerate(lines):
                x, style = line["time" if over_time else "value"].to_numpy(), series_style(index)
                axes.fill_between(
                    x,
                    line["lower"],
                    line["upper"],
                    color=style["color"],
                    alpha=0.3 / max(2, len(lines)),
                    linewidth=0,
                )
                axes.plot(x, line["estimate"].to_numpy(), linewidth=2, **style)
            mark_times(axes, x)
        else:
            draw_intervals(axes, range(len(curves)), curves, "estimate", color=BLUE, marker=MARKERS[0])
            label_levels(axes, list(map(_value, curves["value"])))
        axes.set(xlabel=self.time or self.predictor, ylabel=f"Predicted {self.outcome}")
        along = listing(filter(None, [self.time, self.predictor]))
        title = "Prototypical trajectories" if over_time else "Predictions"
        caption = (
            f"{title} of {self.outcome} under model {self.model}, with 95% confidence intervals for the mean."
        )
        if self.profile.time in self.sample.relative_within:
            caption += (
                " The outcome is relative standing, so read the gaps between lines and not their slopes."
            )
        low, high = (number(value) for value in curves["estimate"].agg(["min", "max"]))
        description = f"Predicted {self.outcome} by {along}, between {low} and {high}."
        return save_figure(figure, folder, name, " ".join([caption, *self.conditions()]), description)


def findings_sections(
    profiles: list[Profile], model: str, fit: Fit, sample: Sample, folder: Path
) -> list[blocks.Section]:
    """The headline, with the first figure, and a section on each predictor."""
    response = fit.parsed.response
    outcome = column_label(response.name, sample) if isinstance(response, Name) else str(response)
    headline: list[blocks.Block] = []
    figures: list[blocks.Block] = []
    sections = []
    for position, profile in enumerate(profiles, 1):
        wording = _Wording(profile, model, outcome, sample)
        headline += map(
            blocks.Paragraph, wording.differences() + (wording.changes() if position == 1 else [])
        )
        figures.append(wording.figure(folder, f"{model}_predictions_{position}"))
        details = figures[-1:] if position > 1 else []
        if wording.contrasts:
            details.append(wording.table(f"differences_{position}", fit.method))
        if details:
            title = f"{outcome} by {wording.predictor or wording.time}"
            sections.append(blocks.Section("findings", f"Model {model}: {title}", tuple(details), model))
    if not profiles:
        headline.append(
            blocks.Paragraph("It has no predictors, and only divides the variance between levels.")
        )
    return [
        blocks.Section("summary", f"What model {model} finds", (*headline, *figures[:1]), model),
        *sections,
    ]
