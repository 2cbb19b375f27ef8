"""The settings of the jobs that give tests and intervals for every model."""

from msgspec import Struct


class ModelsSettings(Struct, frozen=True):
    models: tuple[str, ...]
    primary: str
