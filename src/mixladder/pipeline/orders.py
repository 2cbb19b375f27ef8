"""A job's settings file: all that it needs to know, so that it can be run again by hand."""

from typing import Any

from msgspec import Struct


class Made(Struct, frozen=True):
    """A job, and what it leaves."""

    key: str  # its analysis: "" or such as "outcomes/math"
    name: str
    part: str
    identity: str  # a hash of its settings, its source and the identities of the jobs that it reads
    outputs: dict[str, str]  # paths in its analysis's folder

    @property
    def settings_file(self) -> str:
        return f"settings/{self.name}/{self.identity}.json"


class Order(Struct, frozen=True):
    job: Made
    function: str
    optional: bool
    settings: Any
    reads: tuple[Made, ...]
