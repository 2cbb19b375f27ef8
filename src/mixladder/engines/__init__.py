"""Likelihood kernels and the optimiser: arrays in, arrays out."""
