"""The `report` block."""

from msgspec import Struct


class Report(Struct, frozen=True):
    pass
