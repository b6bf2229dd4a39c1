"""Whether a target of whole numbers counts something or names classes. The columns are asked first."""

import numpy as np
from scipy import sparse

_MOST_CLASSES = 100  # more whole numbers than this are always a quantity
_USUAL_CLASSES = 10  # where the columns say nothing, more than this are a quantity
_ROWS_PER_CLASS = 5  # on average; with fewer, so many levels are a quantity
_CELLS_READ = 4_000_000  # bounds the time to a few hundredths of a second
_WITNESSES = 20  # columns that differ most between the levels
_CURVED_FROM = 7  # levels, from which a trend may bend; through fewer, a parabola fits too easily
_TREND_SHARE = 0.7  # of the differences between levels. In a random order, a trend explains a third at most
_UNEVEN = 5  # times as many rows in the commonest level as in the rarest, as in the tail of a count


def _trend_share(level: np.ndarray, ranks: np.ndarray) -> float | None:
    """The share of the columns' differences between levels that follows the levels' order. None if they have none."""
    counts = np.bincount(level)
    ranks = ranks[:: -(-ranks.size // _CELLS_READ)]
    x = ranks.T.astype(float)
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)
    members = sparse.csr_array((np.ones(len(level)), (level, np.arange(len(level)))))
    means = members @ x / np.sqrt(counts)[:, None]  # each is a standard normal deviate for a column of noise
    between, degrees = (means**2).sum(axis=0), len(counts) - 1
    surprise = np.log(100 * len(between))  # Laurent and Massart's bound, which noise passes once in 100 tables
    witnesses = np.argsort(-between, kind="stable")[:_WITNESSES]
    witnesses = witnesses[between[witnesses] > degrees + 2 * np.sqrt(degrees * surprise) + 2 * surprise]
    if not len(witnesses):
        return None
    powers = 2 if len(counts) >= _CURVED_FROM else 1
    position = (np.cumsum(counts) - counts / 2) / len(level)
    trends = np.linalg.qr(np.vander(position, powers + 1) * np.sqrt(counts)[:, None])[0]
    along = ((trends.T @ means[:, witnesses]) ** 2).sum() - powers * len(witnesses)
    return float(along / (between[witnesses] - degrees).sum())


def is_quantity(y: np.ndarray, ranks: np.ndarray | None = None) -> bool:
    """For a numeric target. `ranks` (d, n) are those of the columns, if they are at hand."""
    values, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) <= 2 or (values % 1 != 0).any():
        return len(values) > 2
    if len(values) > min(_MOST_CLASSES, max(2, len(y) // 2)):
        return True
    if len(values) == 3:  # three classes lose nothing, even if they have an order
        return False
    if len(values) > _USUAL_CLASSES and len(y) < _ROWS_PER_CLASS * len(values):
        return True
    if len(values) > 2 * _USUAL_CLASSES and counts.max() >= _UNEVEN * counts.min():
        return True
    share = None if ranks is None else _trend_share(level, ranks)
    if share is not None:
        return share > _TREND_SHARE
    tails_off = counts[-1] * _UNEVEN <= counts.max() and counts[-2] * 2 <= counts.max()
    return bool(len(values) > _USUAL_CLASSES or tails_off)
