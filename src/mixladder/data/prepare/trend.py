"""Each subject's mean departure from the average trajectory of a predictor.

A plain mean would also say how long the subject stayed, if the predictor drifts with time, and so would take
credit for whatever made it leave.
"""

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups

_MOST_VISITS = 20  # up to which the trajectory has a value of its own at each time
_KNOTS = 8  # of the broken line that it otherwise follows
_POOLED = 1e-4  # the weight of differences between subjects, which settle what no subject's change can


class Trend:
    """The least-squares fit of x = a[subject] + m(time), where m is a broken line.

    With B the line's basis, and M its means by subject, the heights of m at its knots solve
    (B'B - M'NM) h = B'x - M'N mean(x), where N holds the subjects' sizes.
    """

    def __init__(self, subjects: Groups, times: np.ndarray) -> None:
        knots = np.sort(pd.unique(times))
        if len(knots) > _MOST_VISITS:
            knots = knots[np.linspace(0, len(knots) - 1, _KNOTS).round().astype(int)]
        count, codes = len(knots), subjects.codes
        self._subjects, self._times, self._count = subjects, times, count
        self._left = left = np.searchsorted(knots[1:-1], times, side="right")
        self._share = share = (times - knots[left]) / np.diff(knots)[left]
        cells, size = codes * count + left, subjects.count * count
        sums = (np.bincount(cells, 1 - share, size) + np.bincount(cells + 1, share, size)).reshape(-1, count)
        self._means = sums / subjects.sizes[:, None]
        beside = np.bincount(left, share * (1 - share), count - 1)
        gram = np.diag(beside, 1) + np.diag(beside, -1)
        gram += np.diag(sums.sum(axis=0) - gram.sum(axis=0))
        self._normal = gram - (1 - _POOLED) * sums.T @ self._means

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._subjects.codes, values) / self._subjects.sizes

    def usual(self, values: np.ndarray) -> np.ndarray:
        """By subject, and on the predictor's scale: where all are seen at the same times, the plain means."""
        means = self.means(values)
        departures = values - ((1 - _POOLED) * means + _POOLED * means.mean())[self._subjects.codes]
        upper = departures * self._share
        right = np.bincount(self._left, departures - upper, self._count)
        right += np.bincount(self._left + 1, upper, self._count)
        drift = self._means @ np.linalg.solve(self._normal, right)
        return means - (drift - drift.mean())

    def share_of_time(self, values: np.ndarray) -> float:
        """Of the variance within subjects, the share that one straight line in time accounts for."""
        codes = self._subjects.codes
        own, times = values - self.means(values)[codes], self._times - self.means(self._times)[codes]
        return float((own @ times) ** 2 / ((own @ own) * (times @ times)))
