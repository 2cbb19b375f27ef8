"""The `bayes` block, with `priors` and `hypotheses`."""

from msgspec import Struct


class Sampling(Struct, frozen=True):
    chains: int
    draws: int
    tune: int
    target_accept: float


class Bayes(Struct, frozen=True):
    models: tuple[str, ...]  # empty for all
    sampling: Sampling
    refits: int
    folds: int  # 0 for no K-fold
    priors: dict[str, str]
    own_priors: dict[str, dict[str, str]]  # by model
    hypotheses: tuple[str, ...]
