"""The numba kernels behind the sampler and cross-validation: arrays in, arrays out."""
