"""The likelihood of any family, with the random effects integrated out numerically. Arrays in, arrays out."""

from mixladder.engines.integrated.problem import Estimate, Predictor, Problem, Values
from mixladder.engines.integrated.solving import conditional_effects, solve

__all__ = ["Estimate", "Predictor", "Problem", "Values", "conditional_effects", "solve"]
