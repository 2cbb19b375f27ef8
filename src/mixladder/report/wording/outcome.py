"""How the report names a model's outcome, the scales of its predictions, and its kind of test."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.inference.prediction.predictions import normalising
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.inference.prediction.scales import SCALES
from mixladder.model.families import FAMILIES
from mixladder.wording.labels import column_label, outcome_label
from mixladder.wording.numbers import estimate_and_interval, number, value_text

_NEGLIGIBLE = 0.005  # in standard deviations
_TESTS = {
    "satterthwaite": "Satterthwaite's degrees of freedom",
    "kenward_roger": "Kenward and Roger's method",
    "wald": "Wald's tests and intervals",
}


def mean_label(fit: Fit, sample: Sample) -> str:
    event = f" = {fit.event}" if fit.event else ""
    return f"{'probability of' if fit.family == 'binomial' else 'mean'} {outcome_label(fit, sample)}{event}"


def link_label(fit: Fit, sample: Sample) -> str:
    if fit.family == "gaussian":
        return outcome_label(fit, sample)
    mean = mean_label(fit, sample)
    return mean.replace("probability", "log odds", 1) if fit.family == "binomial" else f"log {mean}"


class Outcome:
    def __init__(self, fit: Fit, prototypes: Prototypes) -> None:
        self.fit, self.sample = fit, prototypes.sample
        self.prototypes = prototypes
        self.name = outcome_label(fit, self.sample)
        self.ratio = FAMILIES[fit.family].ratio  # empty for the Gaussian
        event = self.name if fit.event is None else f"{self.name} = {fit.event}"
        if not self.ratio:
            self.quantity, self.predicted = f"mean {self.name}", f"Predicted {self.name}"
        elif fit.family == "binomial":
            self.quantity, self.predicted = f"the odds of {event}", f"Probability of {event}"
        else:
            self.quantity, self.predicted = f"the rate of {self.name}", f"Expected {self.name}"
        self.gap = f"{self.ratio} of {event}" if self.ratio else f"difference in {self.quantity}"
        transform = normalising(fit, prototypes)
        self.original = self.label(transform.source) if transform else None
        self._within = transform.within if transform else ()
        self.tests = _TESTS[fit.test_method]
        subject = self.sample.subject
        has_subject = subject and any({*each.columns} == {*subject.columns} for each in fit.groupings)
        self.unit = "subject" if has_subject else "group"

    def label(self, column: str) -> str:
        return column_label(column, self.sample)

    def cases(self, name: str, values: Sequence[Value]) -> tuple[str, list[str]]:
        """A predictor's label and these values of it. The within part of a yes/no predictor goes by the yes or no."""
        if (source := self.prototypes.two_valued(name)) and "" not in values:
            own = dict(zip(self.prototypes.contrasted(name), self.prototypes.contrasted(source), strict=True))
            name, values = source, [own[value] for value in values]
        return self.label(name), list(map(value_text, values))

    def extremes(self, name: str) -> set[Value]:
        return set(self.prototypes.data[name].agg(["min", "max"]))

    def stating(self, values: dict[str, Value]) -> list[str]:
        return [f"{self.label(name)} = {value_text(value)}" for name, value in values.items()]

    def holding(self, values: dict[str, Value]) -> list[str]:
        """As `stating`, for means: one that is nothing beside its column's spread is about zero."""
        return [
            f"{self.label(name)} ≈ 0" if self._is_negligible(name, value) else text
            for (name, value), text in zip(values.items(), self.stating(values), strict=True)
        ]

    def _is_negligible(self, name: str, value: Value) -> bool:
        return not isinstance(value, str) and 0 < abs(value) < _NEGLIGIBLE * self.prototypes.data[name].std()

    def scales(self, means: pd.DataFrame) -> dict[str, str]:
        """The scales of these predictions that a reader is shown, each with its heading."""
        headings = {
            "typical": f"For a typical {self.unit}" if self.fit.groupings else self.predicted,
            "averaged": f"Averaged over {self.unit}s",
            "median": f"Median {self.original}",
        }
        own = {} if self.ratio else {"estimate": f"Mean {self.name}"}
        return own | {scale: headings[scale] for scale in SCALES if scale in means}

    def scale_notes(self, means: pd.DataFrame) -> list[str]:
        if "averaged" in means:
            return [
                f"A typical {self.unit} has random effects of zero. The average is over the random effects' "
                "fitted distribution, and its interval takes their variances as known."
            ]
        within = " and ".join(map(self.label, self._within))
        if "median" in means:
            own = f", by the transform of each {within}" * bool(within)
            return [f"Mapped back to {self.original}{own}, the predictions are medians and not means."]
        if self.original:
            return [f"There are no medians of {self.original}, since each {within} has its own transform."]
        return []

    def ratio_notes(self) -> list[str]:
        """What a ratio compares. With random effects, that is not two whole populations."""
        text = f"Each {self.ratio} compares {self.unit}s with the same random effects"
        if self.fit.family == "binomial":
            text += "; that of whole populations is usually nearer to 1"
        return [f"{text}."] if self.ratio and self.fit.groupings else []

    def effect(self, estimate: float, lower: float, upper: float) -> tuple[str, str]:
        """A difference in the linear predictor and its interval, as text: a ratio where there is one."""
        if not self.ratio:
            return estimate_and_interval(estimate, lower, upper)
        with np.errstate(over="ignore"):
            return ratio_and_interval(*np.exp([estimate, lower, upper]))


def ratio_and_interval(estimate: float, lower: float, upper: float) -> tuple[str, str]:
    """Ends that are far apart each get their own digits, or the lower would be shown as 0."""
    if math.isnan(upper) or upper < 3 * lower:
        return estimate_and_interval(estimate, lower, upper)
    return number(estimate), f"{number(lower)} to {number(upper)}"
