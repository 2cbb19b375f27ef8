"""Fitting a model, and the fit that results."""
