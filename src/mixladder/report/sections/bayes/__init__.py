"""The report's sections on Bayesian fits."""
