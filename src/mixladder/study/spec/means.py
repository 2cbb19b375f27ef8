"""The `means` block."""

from msgspec import Struct

TABLES = ("means", "contrasts", "joint_tests")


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


Question, Entry = MeansRequest, MeansEntry
