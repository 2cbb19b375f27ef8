"""What `prepare` knows of the analysis sample, kept as `data/sample.json` beside the table.

In `data/analysis.parquet` numbers are float64, labels and identifiers are categoricals of text with
the reference level first, and the index is each row's number in the data as read, from 1.
"""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mixladder.study.model_spec import ModelSpec
from mixladder.study.plan import FitSettings
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import Call, Name, Node, quote

MOST_LEVELS_APART = 12  # of a predictor whose indicators are centred, split or given random slopes


def _is_logged(node: Node) -> bool:
    if isinstance(node, Call) and node.function in ("(", "+", "-"):
        return any(map(_is_logged, node.arguments))
    return isinstance(node, Call) and node.function == "log"


class Column(Struct, frozen=True):
    name: str
    label: str  # what a table or an axis calls it
    level: str  # "row", or the name of the coarsest grouping within which it is constant
    levels: tuple[str, ...] = ()  # empty for numbers and for identifiers
    source: str | None = None  # for a shifted or centred column: name = source - shift
    shift: float = 0.0
    source_level: str | None = None  # for a centred indicator: name = (source == source_level) - shift
    missing: float | None = None  # its share before complete cases were taken; None for a generated column
    counts: bool = False  # for an outcome: whether it holds whole numbers, none below zero
    rating: bool = False  # for an outcome: whether it is ordinal unless a family is stated

    def default_family(self, offset: Iterable[Node], spec: ModelSpec) -> str | None:
        """What a study makes of this outcome. None leaves it to `fit`: binomial for two values, else Gaussian."""
        is_exposure = any(map(_is_logged, offset))
        is_plain = not (spec.residuals or spec.variance_by or spec.censored or spec.link)
        if self.counts and is_exposure and is_plain:
            return "negative_binomial"
        return "ordinal" if self.rating else None


class Grouping(Struct, frozen=True):
    name: str  # as a fit spells it: "id", "class:school"
    columns: tuple[str, ...]
    count: int


def grouping_name(columns: tuple[str, ...]) -> str:
    return ":".join(map(quote, columns))


class Part(Struct, frozen=True):
    """A column that stands in the ladder for one level's share of a predictor. A row's parts sum to its value.

    `within` is the departure from the usual value of the row's `group`. `between` is the subject's usual value,
    less its cluster's if that is a part too, and `between_clusters` is the same for a cluster. Without time
    the ladder keeps the predictor whole, and its only parts are its clusters' means.
    """

    column: str
    kind: Literal["within", "between", "between_clusters"]
    group: str  # the grouping within which, or between whose members, it varies
    level: str | None = None  # the label that it is an indicator of


class Predictor(Struct, frozen=True):
    """A predictor of the ladder, with the columns made for it. Labels get one for each indicator."""

    name: str
    varies_within: tuple[str, ...]  # names of groupings
    centred: tuple[str, ...] = ()  # for a split predictor, its centred `between`
    parts: tuple[Part, ...] = ()
    mean_as: str | None = None  # the predictor that all but equals its cluster mean, and stands in for it
    lag_of: str | None = None  # the outcome or the predictor whose earlier value it is

    @property
    def within(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts if part.kind == "within")

    @property
    def between(self) -> tuple[str, ...]:
        """The parts that describe subjects or clusters."""
        return tuple(part.column for part in self.parts if part.kind != "within")


class Turn(Struct, frozen=True):
    """The columns that let a trajectory change at each subject's own event."""

    event: str  # its time
    jump: str | None
    slope: str | None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.jump, self.slope)))


class Note(Struct, frozen=True):
    """Something that the reader must know. Concerns and warnings go on the report's first screen.

    A concern has a remedy. A warning is what no study file can address, so its text says what to do.
    """

    text: str
    kind: Literal["note", "warning", "concern"] = "note"
    remedy: str | None = None  # the line of the study file that would address it
    without: tuple[str, ...] = ()  # columns to try the user's models without, for the report to spell out

    def __post_init__(self) -> None:
        if self.kind == "concern" and not self.remedy:
            raise TypeError(f"A concern needs a line of the study file: {self.text}")


class Origin(Struct, frozen=True):
    """A file that the ingested table came from."""

    file: str
    header: tuple[str, ...]  # all its columns, read or not
    labels: dict[str, str]  # what the file calls its columns, where it says
    notes: tuple[Note, ...]
    unmatched: int = 0  # for a joined file: the rows of the data that it has no row for
    telling_apart: tuple[str, ...] = ()  # where visits repeat, the columns with which none would
    codes: dict[str, tuple[str, ...]] = {}  # by column, the values that the study states to be missing


class Sample(Struct, frozen=True):
    rows: int
    outcome: str | None
    time: str | None  # as the user named it
    model_time: str | None  # as the ladder uses it: `age_t0`, or `age` when the origin is 0
    subject: Grouping | None
    clusters: tuple[Grouping, ...]  # innermost first
    focal: tuple[str, ...]
    controls: tuple[str, ...]
    columns: dict[str, Column]
    relative_within: tuple[str, ...]  # the outcome measures relative standing within these columns
    notes: tuple[Note, ...]
    predictors: dict[str, Predictor] = {}  # empty without a ladder
    subject_slopes: bool = True  # whether subjects have enough rows for random slopes
    most_rows: int = 0  # of a subject in the ladder, which gets no more random effects than that
    subject_intercepts: bool = True  # false where the residual structure expresses them, and slopes of time
    context: tuple[str, ...] = ()
    moderators: tuple[str, ...] = ()  # each is also among the other predictors
    time_as: str = "linear"
    knots: tuple[float, ...] = ()  # in the data's own units
    turn: Turn | None = None
    spec: ModelSpec = ModelSpec()  # the ladder's, with its family settled; without a ladder, the outcome's
    event: str | None = None  # for an outcome with two values, the one that counts as 1
    trials: str | None = None
    offset: str | None = None
    time_origin: float | None = None  # where the ladder's time is zero; without a ladder, the first time
    entry: str | None = None  # the column of each subject's time of entry, if the ladder adjusts for it
    first_outcome: str | None = None  # the column of each subject's first outcome, beside the outcome's lag
    occasions: Grouping | None = None  # with repeats, each subject's times, which get a random intercept
    periods: Grouping | None = None  # likewise each cluster's times, if a focal predictor is set for them
    identifying: tuple[str, ...] = ()  # besides the subject's, the columns whose labels all but name subjects
    arm: str | None = None  # the first focal predictor, if it puts subjects in a few groups
    schedules: dict[str, tuple[str, ...]] = {}  # by column of visits or times, as `ModelSpec.schedule`
    visit_names: dict[str, str] = {}  # by time, where each named visit has a time of its own

    @property
    def family(self) -> str:
        return self.spec.family or "gaussian"

    @property
    def over_time(self) -> bool:
        """Whether subjects are followed, by `time` or by visits that are labels."""
        return bool(self.time or self.model_time)

    @property
    def adjusts_for_baseline(self) -> bool:
        """Whether a control is named as the outcome's value before the study began."""
        named = re.compile(rf"(?i)({re.escape(str(self.outcome))})?[._]?(base(line)?|basval|pre(test)?)")
        return any(map(named.fullmatch, self.controls))

    @property
    def visit(self) -> str | None:
        return self.spec.visit

    @property
    def visits(self) -> tuple[str, ...]:
        """The design's visits or times in order, from before rows were dropped."""
        return self.schedules.get(self.spec.clock or "", ())

    def spec_of(self, settings: FitSettings) -> ModelSpec:
        """What a rung or one of the study's own models is fitted with."""
        spec = settings.model.spec if settings.model else self.spec
        if settings.model and not spec.family:
            formula = parse_formula(settings.model.formula)
            if isinstance(formula.response, Name) and (outcome := self.columns.get(formula.response.name)):
                spec = replace(spec, family=outcome.default_family(formula.offsets, spec))
        schedule = self.schedules.get(spec.clock or "", ()) if spec.residuals else ()
        return replace(spec, degrees_of_freedom=settings.degrees_of_freedom, schedule=schedule)

    @property
    def groupings(self) -> tuple[Grouping, ...]:
        return (self.subject, *self.clusters) if self.subject else self.clusters

    def source_of(self, name: str) -> str:
        """The user's column behind a shifted or centred one; any other is its own."""
        return self.columns[name].source or name

    def predictor_behind(self, name: str) -> str:
        """As `source_of`, and for a part of a split predictor, the predictor."""
        for predictor in self.predictors.values():
            if name in predictor.within + predictor.between + predictor.centred:
                return predictor.name
        return self.source_of(name)
