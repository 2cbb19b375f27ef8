"""The steps of inference."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
