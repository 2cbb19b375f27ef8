"""The steps of assumptions."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
