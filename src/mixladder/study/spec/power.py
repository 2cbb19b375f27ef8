"""The `power` block."""

from msgspec import Struct


class Power(Struct, frozen=True):
    pass
