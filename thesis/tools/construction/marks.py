"""Whether a column tells the records that have ended from those that have not, as if it was filled in at their end."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, mannwhitneyu

from thesis.tools.construction.records import Categories

LEAST_RECORDS = 10  # that show what the records of one side hold
LIFT = 10  # a value is a mark if it is so many times as frequent on one side as on the other
_MOST_VALUES = 64  # of a column, which are examined one by one
_LEVEL = 1e-3  # the chance that any value of a column is a mark by luck
_SEPARATED = 0.45  # from 0.5: the AUC of a number that all but tells the sides apart


def marks_the_end(column: Categories | np.ndarray, n_ended: int) -> bool:
    """The first `n_ended` values are of the records that have ended. If the others never vary, nothing clears it."""
    codes = _codes(column)
    is_constant_before = len(np.unique(codes[n_ended:])) == 1 < len(np.unique(codes))
    is_apart = not isinstance(column, Categories) and _lie_apart(column[:n_ended], column[n_ended:])
    return is_constant_before or is_apart or has_mark(column, n_ended)


def _codes(column: Categories | np.ndarray) -> np.ndarray:
    """A number from 0 for each value. To be missing is a value too."""
    return 1 + (column.codes if isinstance(column, Categories) else pd.factorize(column)[0])


def _lie_apart(first: np.ndarray, second: np.ndarray) -> bool:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if min(len(first), len(second)) < LEAST_RECORDS:
        return False
    return bool(abs(mannwhitneyu(first, second).statistic / len(first) / len(second) - 0.5) > _SEPARATED)


def has_mark(column: Categories | np.ndarray, n_ended: int, lift: float = LIFT) -> bool:
    """Whether some value is `lift` times as frequent among the first `n_ended` as among the others, or the reverse."""
    codes = _codes(column)
    totals = np.bincount(codes)
    in_ended = np.bincount(codes[:n_ended], minlength=len(totals))
    frequent = np.argsort(-totals, kind="stable")[:_MOST_VALUES]
    # A column that is filled in with many different values is marked by not having the usual one.
    totals = np.r_[totals[frequent], len(codes) - totals[frequent]]
    in_ended = np.r_[in_ended[frequent], n_ended - in_ended[frequent]]
    for counts, size in ((in_ended, n_ended), (totals - in_ended, len(codes) - n_ended)):
        is_lifted = counts / size > lift * (totals - counts) / (len(codes) - size)
        chances = hypergeom.sf(counts[is_lifted] - 1, len(codes), totals[is_lifted], size)
        if (chances < _LEVEL / len(totals)).any():
            return True
    return False
