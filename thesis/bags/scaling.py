"""The centre and the scale of each column, which neither a wild value nor a large bag can set."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from thesis.bags.container import Bags

_FAR = 4  # times the usual reach. For normal values, 4.6 standard deviations in bags of one, and 9 in bags of ten
_UNUSUAL = 4  # one bag in so many may be unusual
_FEW = 8  # among fewer bags than this, one that differs from all others is no sign of a fault


def fences(bags: Bags) -> np.ndarray:
    """The least and the greatest value of each column that is not wild, as two rows.

    A bag's *reach* is its greatest distance from the column's median. Each bag has one vote, whatever its size. Those
    that never leave the median have none, so the rare values of a sparse column are not wild.
    """
    n_bags = len(bags.sizes)
    median = pd.DataFrame(bags.z).groupby(bags.owner).median().median().to_numpy()
    reach = np.maximum.reduceat(np.abs(bags.z - median), bags.start[:-1])
    n_unusual = np.maximum(np.count_nonzero(reach, axis=0) // _UNUSUAL, n_bags >= _FEW)
    usual = np.sort(reach, axis=0)[n_bags - 1 - n_unusual, np.arange(len(median))]
    return np.array([median - _FAR * usual, median + _FAR * usual])


def fences_of_numbers(values: np.ndarray) -> np.ndarray:
    """The two fences of one number for each bag."""
    return fences(Bags(values[:, None], np.zeros(len(values), int), np.arange(len(values) + 1))).ravel()


def is_tame(values: np.ndarray) -> np.ndarray:
    low, high = fences_of_numbers(values)
    return (low <= values) & (values <= high)


def no_fences(n_columns: int) -> np.ndarray:
    return np.tile([[-np.inf], [np.inf]], n_columns)


def fitted_scaler(bags: Bags, limits: np.ndarray, standardize: bool) -> StandardScaler:
    """The mean and the variance of the values within `limits`. A bag of a wild size counts as the largest other one.

    They are measured in any case, but are applied only if `standardize` says so.
    """
    within = np.where((limits[0] <= bags.z) & (bags.z <= limits[1]), bags.z, np.nan)
    largest = bags.sizes[is_tame(bags.sizes)].max()
    weights = np.minimum(largest / bags.sizes, 1)[bags.owner]
    scaler = StandardScaler().fit(within, sample_weight=weights)
    return scaler.set_params(with_mean=standardize, with_std=standardize)
