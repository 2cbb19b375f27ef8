"""What a model's checks are given and write. Planning imports this, so it stays light."""

from msgspec import Struct

TABLES = ("influence", "variance_inflation", "simulation_checks")  # of the model behind the headline


class ExamineSettings(Struct, frozen=True):
    name: str
    seed: int
    primary: str | None  # if this is the primary model, or a rung that the primary may prove to repeat
    earlier: tuple[str, ...]  # the rungs that it may be another way of writing
