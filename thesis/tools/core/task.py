"""Whether a target of whole numbers counts something or names classes.

Where the number of levels does not settle it, the columns are asked. If the target is a quantity, the columns that
differ between its levels follow the levels' order. If it names classes, that order means nothing to them.
"""

import math

import numpy as np
from scipy import sparse

from thesis.tools.core.numerics import NEGLIGIBLE

_MOST_CLASSES = 100  # more whole numbers than this are always a quantity
_USUAL_CLASSES = 10  # where the columns say nothing, more than this are a quantity
_ROWS_PER_CLASS = 5  # on average; with fewer, so many levels are a quantity
_CELLS_READ = 4_000_000  # bounds the time to a few hundredths of a second
_WITNESSES = 20  # so many columns are asked, those that differ most between the levels
_TABLES_PER_FALSE_WITNESS = 100  # a column of noise passes for a witness once in so many tables
_CURVED_FROM = 7  # levels, from which a trend may bend; through fewer, a parabola fits too easily
_TREND_SHARE = 0.7  # of the differences between levels. In a random order, a trend explains a third at most
_UNEVEN = 5  # times as many rows in the commonest level as in the rarest, as in the tail of a count


def _level_deviates(level: np.ndarray, counts: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each level's mean in some of the columns, of shape (levels, columns). For noise, these are standard normal."""
    stride = math.ceil(ranks.size / _CELLS_READ)
    columns = ranks[::stride].T.astype(float)
    columns = (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), NEGLIGIBLE)
    rows = np.arange(len(level))
    membership = sparse.csr_array((np.ones(len(level)), (level, rows)))
    return membership @ columns / np.sqrt(counts)[:, None]


def _witnesses(chi_squares: np.ndarray, degrees: int) -> np.ndarray:
    """The columns that differ most between the levels, if they pass Laurent and Massart's bound on chi-square."""
    surprise = np.log(_TABLES_PER_FALSE_WITNESS * len(chi_squares))
    bound = degrees + 2 * np.sqrt(degrees * surprise) + 2 * surprise
    largest = np.argsort(-chi_squares, kind="stable")[:_WITNESSES]
    return largest[chi_squares[largest] > bound]


def _trend_share(level: np.ndarray, ranks: np.ndarray) -> float | None:
    """The share of the columns' differences between levels that follows the levels' order. None if they have none."""
    counts = np.bincount(level)
    deviates = _level_deviates(level, counts, ranks)
    chi_squares = (deviates**2).sum(axis=0)
    degrees = len(counts) - 1
    witnesses = _witnesses(chi_squares, degrees)
    if not len(witnesses):
        return None

    # A trend is a line or a parabola in each level's middle quantile.
    trend_degrees = 2 if len(counts) >= _CURVED_FROM else 1
    quantile = (np.cumsum(counts) - counts / 2) / len(level)
    polynomials = np.vander(quantile, trend_degrees + 1) * np.sqrt(counts)[:, None]
    trends, _ = np.linalg.qr(polynomials)

    # Noise adds its degrees of freedom to each sum of squares, so they are taken off.
    along_trends = ((trends.T @ deviates[:, witnesses]) ** 2).sum() - trend_degrees * len(witnesses)
    in_all = (chi_squares[witnesses] - degrees).sum()
    return float(along_trends / in_all)


def _too_many_for_classes(counts: np.ndarray) -> bool:
    """Whether levels with so many rows each are too many, too small or too uneven to be classes."""
    n_levels, n_rows = len(counts), counts.sum()
    if n_levels > min(_MOST_CLASSES, n_rows // 2):
        return True
    if n_levels > _USUAL_CLASSES and n_rows < _ROWS_PER_CLASS * n_levels:
        return True
    return n_levels > 2 * _USUAL_CLASSES and counts.max() >= _UNEVEN * counts.min()


def _tails_off(counts: np.ndarray) -> bool:
    """Whether the highest levels grow rarer and rarer, as those of a count do."""
    return bool(counts[-1] * _UNEVEN <= counts.max() and counts[-2] * 2 <= counts.max())


def is_quantity(y: np.ndarray, ranks: np.ndarray | None = None) -> bool:
    """Whether a numeric target is a quantity. `ranks` (d, n) are those of the columns, if they are at hand."""
    values, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) <= 2:
        return False
    has_fractions = (values % 1 != 0).any()
    if has_fractions or _too_many_for_classes(counts):
        return True
    if len(values) == 3:  # three classes lose nothing, even if they have an order
        return False
    if ranks is not None:
        share = _trend_share(level, ranks)
        if share is not None:
            return share > _TREND_SHARE
    return len(values) > _USUAL_CLASSES or _tails_off(counts)
