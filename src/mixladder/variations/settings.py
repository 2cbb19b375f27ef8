"""What the jobs that look across analyses are given."""

from msgspec import Struct


class Compared(Struct, frozen=True):
    name: str
    folder: str  # from the study's folder, and empty for the main analysis
    primary: str
    recipes: dict[str, str]  # how each derived variable is made from the file's own columns
    sampled: tuple[str, ...] | None = None  # its sampled models, if a posterior is to be shown


class AcrossSettings(Struct, frozen=True):
    analyses: tuple[Compared, ...]  # `Layout.key` reads their folders
