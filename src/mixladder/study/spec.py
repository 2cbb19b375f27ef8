"""The study as frozen objects. The schema in workflow/schemas states each key's default and meaning."""

from math import prod

from msgspec import Struct, field

from mixladder.study.document import expression_columns
from mixladder.study.model_spec import PARTS, Censoring, ModelSpec

ROW, ROWS = "row", "rows"  # in a simulation, what is no group
MOST_ROWS = 5_000_000


class SimulatedColumn(Struct, frozen=True):
    per: str = ROW
    mean: float = 0.0
    sd: float | None = None
    uniform: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    values: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    expression: str | None = None


class Spread(Struct, frozen=True):
    """Of one grouping's random effects."""

    sd: tuple[float, ...] | dict[str, float]
    correlation: tuple[float, ...]


class SimulatedPart(Struct, frozen=True):
    """The true model of the zeros or of the dispersion."""

    formula: str
    fixed: dict[str, float]
    random: dict[str, Spread] = {}


class Simulation(Struct, frozen=True):
    """The `data.simulate` block: a design and a true model."""

    groups: dict[str, int]  # outermost first, each counted within the one before
    crossed: dict[str, int]
    waves: dict[str, tuple[float, ...]]  # one column at most
    rows: int
    dropout: float
    predictors: dict[str, SimulatedColumn]
    formula: str
    family: str
    fixed: dict[str, float]
    random: dict[str, Spread]
    sigma: tuple[float, ...]
    correlation: tuple[float, ...]
    sigma_ratios: tuple[float, ...]
    size: float | None = None
    trials: str | None = None
    residuals: str | None = None
    time: str | None = None
    variance_by: str | None = None
    link: str | None = None
    thresholds: tuple[float, ...] = ()
    censored: Censoring | None = None
    zero_inflation: float | SimulatedPart | None = None  # a number is a probability
    hurdle: float | SimulatedPart | None = None
    dispersion: float | SimulatedPart | None = None

    @property
    def spec(self) -> ModelSpec:
        """That of the true model."""
        parts = {key: "~ 1" for key in ("zero_inflation", "hurdle") if getattr(self, key)}
        parts |= {key: part.formula for key in PARTS if isinstance(part := getattr(self, key), SimulatedPart)}
        return ModelSpec(
            family=self.family,
            link=self.link,
            censored=self.censored,
            residuals=self.residuals,
            variance_by=self.variance_by,
            subject=tuple(self.groups)[-1:],
            time=self.time or self.wave,
            visit=self.wave if self.time else None,
            zero_inflation=parts.get("zero_inflation"),
            hurdle=parts.get("hurdle"),
            dispersion=parts.get("dispersion"),
        )

    @property
    def wave(self) -> str | None:
        return next(iter(self.waves), None)

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows before any dropout are all combinations of these: groups, waves, crossed groups, repeats."""
        return (*self.groups.values(), *map(len, self.waves.values()), *self.crossed.values(), self.rows)

    @property
    def length(self) -> int:
        return prod(self.shape)


class Reading(Struct, frozen=True, omit_defaults=True):
    """What the study says of a file's form. Whatever is None is found from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # from 1
    label_rows: int | None = None
    footer_rows: int | None = None
    catalogue: str | None = None  # absolute


class Join(Struct, frozen=True):
    path: str  # absolute
    by: tuple[str, ...]
    reading: Reading = Reading()


class Wide(Struct, frozen=True):
    time: str
    stubs: tuple[str, ...]
    columns: dict[str, dict[str, float]]  # for each measure, the time of each of its columns
    subject: str | None = None  # a column to make of the rows' numbers

    @property
    def made(self) -> tuple[str, ...]:
        measures = dict.fromkeys([*self.stubs, *self.columns])
        return (*measures, self.time, *([self.subject] if self.subject else []))


class Source(Struct, frozen=True):
    """The `data` block."""

    path: str | None  # absolute
    url: str | None
    sha256: str | None
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] | None  # codes as typed; None when not stated
    categorical: dict[str, tuple[str, ...]]  # levels as typed, reference first; empty when not stated
    keep: str | None
    join: tuple[Join, ...]
    simulate: Simulation | None = None
    reading: Reading = Reading()
    wide: Wide | None = None
    numeric: tuple[str, ...] = ()
    fill: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def files(self) -> tuple[str, ...]:
        """Every local file that the data may come from."""
        entries: tuple[Source | Join, ...] = (self, *self.join)
        return tuple(path for entry in entries for path in (entry.path, entry.reading.catalogue) if path)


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
    is_scale: bool = False  # whether the expression was written as a `scale`

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that its values come from, its groups aside."""
        return expression_columns((), self.source) if self.kind == "expression" else (self.source,)


class Design(ModelSpec, frozen=True, kw_only=True):
    """The columns' roles, and the spec that models A to G share."""

    outcome: str | None = None
    time_origin: float | None = None
    focal: tuple[str, ...]
    controls: tuple[str, ...]
    context: tuple[str, ...]
    clusters: tuple[tuple[str, ...], ...]  # school/class is ("school", "class")
    crossed: bool
    repeats: bool
    ladder: bool
    time_as: str | None = None
    knots: tuple[float, ...] = ()
    event: str | None = None  # the column of each subject's time of it
    event_as: str | None = None
    moderators: tuple[str, ...] = ()  # those with no other role are also in `controls`
    split: bool
    cohort: bool | None = None
    offset: str | None = None  # an expression
    trials: str | None = None
    margin: float | None = None
    randomised: bool

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.focal + self.controls + self.context

    @property
    def over_time(self) -> bool:
        """Whether subjects are followed, by `time` or by `visit` alone."""
        by_visit = self.visit and self.subject and not self.context and self.visit not in self.predictors
        return bool(self.time or by_visit)

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """The columns under each key that gives them a role."""
        return {
            "outcome": (self.outcome,) if self.outcome else (),
            "subject": self.subject,
            "time": (self.time,) if self.time else (),
            "focal": self.focal,
            "controls": self.controls,
            "context": self.context,
            "clusters": tuple(dict.fromkeys(column for cluster in self.clusters for column in cluster)),
        }

    @property
    def supporting(self) -> dict[str, tuple[str, ...]]:
        """The columns under the keys that may name one which also has a role."""
        named = {"trials": self.trials, "variance_by": self.variance_by, "visit": self.visit}
        return {
            **{key: (name,) for key, name in named.items() if name},
            **{key: (*part.predictors, *part.groups) for key, part in self.parts.items()},
            "offset": expression_columns(("design", "offset"), self.offset),
            "censored": self.censored.columns if self.censored else (),
        }


class Model(ModelSpec, frozen=True, kw_only=True):
    """One of the user's own models, with the study's settings where it has none of its own."""

    name: str
    formula: str
    method: str


class Resampling(Struct, frozen=True):
    replicates: int
    tests: tuple[tuple[str, ...], ...]  # pairs of models, the smaller first
    jobs: int
    models: tuple[str, ...] | None = None  # None: the primary model


class Inference(Struct, frozen=True):
    robust: bool = False
    profile: bool = False
    bootstrap: Resampling | None = None


class MeansRequest(Struct, frozen=True, kw_only=True):
    """Which marginal means are wanted, and which comparisons of them. The schema describes each key."""

    compare: str | None = None
    by: tuple[str, ...] = ()
    at: dict[str, tuple[str, ...]] = {}
    change_from: dict[str, str] = {}
    slope: str | None = None
    pairs: str = "all"
    adjust: str | None = None
    adjust_over: str = "each"
    weights: str = "equal"
    margin: float | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that tell the means apart: the compared one last, and before it that of the change."""
        last = [*self.change_from, *filter(None, [self.compare])]
        return (*(name for name in dict.fromkeys([*self.by, *self.at]) if name not in last), *last)


class MeansEntry(Struct, frozen=True):
    name: str
    model: str | None  # None for the primary model
    question: MeansRequest


class Means(Struct, frozen=True):
    entries: tuple[MeansEntry, ...] = ()


class Sampling(Struct, frozen=True):
    chains: int
    draws: int
    tune: int
    target_accept: float


class Bayes(Struct, frozen=True):
    """The `bayes` block, with `priors` and `hypotheses`."""

    models: tuple[str, ...]  # empty for all
    sampling: Sampling
    refits: int
    folds: int  # 0 for no K-fold
    priors: dict[str, str]
    own_priors: dict[str, dict[str, str]]  # by model
    hypotheses: tuple[str, ...]


class Power(Struct, frozen=True):
    sizes: tuple[int, ...]  # ascending
    fixed: dict[str, float]
    terms: tuple[str, ...]
    replicates: int
    alpha: float
    target: float
    of: str | None = None
    model: str | None = None
    formula: str | None = None
    jobs: int | None = None


class Impute(Struct, frozen=True):
    auxiliary: tuple[str, ...]
    datasets: int | None = None
    column: str | None = None


class Dropout(Struct, frozen=True):
    assume: tuple[str, ...]
    delta: tuple[float, ...]
    by: str | None = None
    since: str | None = None


class Classes(Struct, frozen=True):
    up_to: int
    starts: int
    replicates: int
    variances: str
    model: str | None = None
    predictors: tuple[str, ...] | None = None  # None: the design's


class Report(Struct, frozen=True):
    links: dict[str, tuple[str, ...]] = {}  # each assumed cause, with what it affects
    unmeasured: tuple[str, ...] = ()
    uncertainty: str = "intervals"
    subjects: str | None = None

    def downstream(self, name: str) -> set[str]:
        """All that the links lead to from it."""
        found, waiting = set[str](), [name]
        while waiting:
            new = set(self.links.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return found


class Study(Struct, frozen=True):
    name: str
    title: str
    output: str
    data: Source
    variables: tuple[Variable, ...]
    design: Design
    models: tuple[Model, ...]
    primary: str | None
    method: str
    degrees_of_freedom: str
    level: float
    seed: int
    bayes: Bayes | None
    inference: Inference
    means: Means
    power: Power | None
    report: Report
    impute: Impute | None
    dropout: Dropout | None
    classes: Classes | None
    parallel: tuple[str, ...]
    gaussian_only: bool = False  # whether it may have a rating, and asks for what only a Gaussian model has
    outcomes: tuple[Variation, ...] = ()  # with any, the rest of this study is that of the first
    sensitivity: tuple[Variation, ...] = ()


class Variation(Struct, frozen=True):
    """An entry of `outcomes` or `sensitivity`."""

    name: str  # of its folder
    study: Study
