"""The steps of clusters."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
