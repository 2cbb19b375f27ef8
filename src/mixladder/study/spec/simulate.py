"""The `data.simulate` block: a design and a true model."""

from math import prod

from msgspec import Struct

ROW, ROWS = "row", "rows"
MOST_ROWS = 5_000_000


class Predictor(Struct, frozen=True):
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


class Simulation(Struct, frozen=True):
    groups: dict[str, int]  # outermost first, each counted within the one before
    crossed: dict[str, int]
    waves: dict[str, tuple[float, ...]]  # one column at most
    rows: int
    dropout: float
    predictors: dict[str, Predictor]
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
