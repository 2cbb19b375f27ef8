"""The `bayes` block."""

from msgspec import Struct


class Bayes(Struct, frozen=True):
    pass
