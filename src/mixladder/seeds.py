"""Random numbers that depend on what they are for, and not on which job or process draws them."""

import hashlib

import numpy as np


def generator(seed: int, *keys: str | int) -> np.random.Generator:
    """A stream of its own for each sequence of keys, such as an analysis, a model and a replicate's number."""
    digest = hashlib.sha256(repr([str(key) for key in keys]).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:16])])
