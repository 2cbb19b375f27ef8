"""The settings of the jobs that compare estimates with the truth, and of those that estimate power."""

from pathlib import Path

from msgspec import Struct

from mixladder.layout import Layout
from mixladder.study.spec.power import Power
from mixladder.study.spec.simulate import Simulation


class TruthSettings(Struct, frozen=True):
    simulation: Simulation
    seed: int
    models: tuple[str, ...]


class Plan(Struct, frozen=True):
    power: Power
    truth: Simulation | str  # a fitted model goes by its name
    method: str
    degrees_of_freedom: str


class ReplicateSettings(Struct, frozen=True):
    plan: Plan
    seed: int
    part: int  # from 0
    parts: int


class PowerSettings(Struct, frozen=True):
    plan: Plan
    parts: int


def part_name(part: int, parts: int) -> str:
    return f"{part + 1}-of-{parts}"


def replicates_file(layout: Layout, part: str) -> Path:
    return layout.folder / "power" / f"replicates_{part}.parquet"
