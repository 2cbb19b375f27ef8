"""The slice of a study that a model's checks need."""

from msgspec import Struct


class ExamineSettings(Struct, frozen=True):
    name: str
    seed: int
    primary: str | None  # if this is the primary model, or a rung that the primary may prove to repeat
    earlier: tuple[str, ...]  # the rungs that it may be another way of writing
