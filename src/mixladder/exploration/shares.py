"""How well a share of independent trials is known."""

import pandas as pd
from scipy.special import ndtri


def wilson(share: pd.Series, count: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Wilson's 95% interval, which keeps its width at 0 and 1."""
    pull = ndtri(0.975) ** 2 / count
    middle, margin = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return ((middle - margin) / (1 + pull)).clip(0, share), ((middle + margin) / (1 + pull)).clip(share, 1)
