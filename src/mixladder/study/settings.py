"""Each job's slice of the study. A job reruns when its slice changes, so each holds no more than it needs."""

from msgspec import Struct

from mixladder.study.spec import Design, Model, Source, Variable


class PrepareSettings(Struct, frozen=True):
    data: Source
    variables: tuple[Variable, ...]
    design: Design
    required: tuple[str, ...]  # columns of the user's models that the sample must be complete for
    optional: tuple[str, ...]  # their other columns, carried along with any gaps
    groups: tuple[str, ...]  # those of both that they use as groupings
    hashes: dict[str, str]  # SHA-256 of each local file
    baselines: tuple[tuple[str, str | None], ...] = ()  # their outcomes' baselines as predictors, with `keep`
    outcomes: tuple[str, ...] = ()  # the design's and theirs, whose values may choose a family
    gaussian_only: bool = False  # whether the study asks for something that only a Gaussian model has
    clocks: tuple[tuple[str, str | None], ...] = ()  # each column of visits or times, with the time beside it
    codes: tuple[str, ...] = ()  # predictors that are named as codes are, such as SITEID
    listed: tuple[str, ...] = ()  # the columns whose labels would name estimates


class FitSettings(Struct, frozen=True):
    name: str
    method: str
    model: Model | None  # None for a rung of the ladder
    degrees_of_freedom: str = "satterthwaite"
    always_profile: bool = False  # even where the intervals are slow to find
