"""The steps of means."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
