"""The steps of power."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
