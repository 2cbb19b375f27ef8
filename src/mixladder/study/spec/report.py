"""The `report` block."""

from msgspec import Struct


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
