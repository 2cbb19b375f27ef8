"""The derived variables, the design and the user's own models."""

from msgspec import Struct

from mixladder.study.model_spec import ModelSpec


class Variable(Struct, frozen=True):
    """`english_z: {normalise: english, within: year}` has the kind "normalise" and the source "english"."""

    name: str
    kind: str
    source: str  # a column, or the text of an expression
    within: tuple[str, ...]
    clock: str | None = None  # for a lag or a baseline, the column that orders the rows
    to: tuple[tuple[str, str], ...] = ()  # for a recode, each value and what it becomes
    unit: str = "days"  # of elapsed time
    format: str | None = None  # of the dates behind elapsed time
    label: str | None = None


class Design(ModelSpec, frozen=True, kw_only=True):
    """The columns' roles, and the spec that models A to G share."""

    outcome: str | None = None
    time_origin: float | None = None
    focal: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    clusters: tuple[tuple[str, ...], ...] = ()  # school/class is ("school", "class")
    crossed: bool = False
    repeats: bool = False
    ladder: bool = True
    time_as: str = "linear"
    split: bool = True
    cohort: bool | None = None
    offset: str | None = None  # an expression
    trials: str | None = None
    margin: float | None = None
    randomised: bool = False

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.focal + self.controls + self.context

    @property
    def over_time(self) -> bool:
        """Whether subjects are followed, by `time` or by `visit` alone."""
        by_visit = self.visit and self.subject and not self.context and self.visit not in self.predictors
        return bool(self.time or by_visit)


class Model(ModelSpec, frozen=True, kw_only=True):
    """One of the user's own models, with the study's settings where it has none of its own."""

    name: str
    formula: str
    method: str
