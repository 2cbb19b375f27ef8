"""The steps of bayes."""

from mixladder.pipeline.jobs import Step

STEPS: tuple[Step, ...] = ()
