"""Posteriors of the same models: priors, sampling, checks, cross-validation and answers."""
