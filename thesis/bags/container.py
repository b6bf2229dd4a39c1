"""Ragged bags in flat arrays, and users' bags turned into them."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


class BagList(list[np.ndarray]):
    """Bags as a kernel function gets them: a list of 2-D arrays. `symbols` has an array for each bag."""

    symbols: list[np.ndarray]


class Bags(NamedTuple):
    """The instances of all bags, one after another."""

    z: np.ndarray  # (instances, d)
    symbol: np.ndarray  # (instances,) instances of different symbols have no similarity
    start: np.ndarray  # bag b holds the instances from start[b] to start[b + 1]

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.start)

    @property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def unpacked(self) -> BagList:
        bags = BagList(np.split(self.z, self.start[1:-1]))
        bags.symbols = np.split(self.symbol, self.start[1:-1])
        return bags


def packed(bags: Iterable[ArrayLike], symbols: Iterable[ArrayLike] | None = None, width: int = 0) -> Bags:
    """Check a list of 2-D arrays, each `width` columns wide if that is given."""
    if isinstance(bags, pd.DataFrame):
        raise ValueError("Expected a list of bags, not one table. thesis.bags.to_bags splits a table into bags.")
    if symbols is None and isinstance(bags, BagList):
        symbols = bags.symbols
    arrays = []
    for number, bag in enumerate(bags):
        try:
            array = np.asarray(bag, np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Bag {number} is not an array of numbers: {error}") from error
        if array.size == 0:
            raise ValueError(f"Bag {number} is empty.")
        if array.ndim != 2:
            raise ValueError(f"Bag {number} must be 2-D (instances, features), but has shape {array.shape}.")
        width = width or array.shape[1]
        if array.shape[1] != width:
            raise ValueError(f"Unequal widths: bag {number} has {array.shape[1]} features, not {width}.")
        if not np.isfinite(array).all():
            raise ValueError(f"Bag {number} holds infinity or NaN.")
        arrays.append(array)
    if not arrays:
        raise ValueError("There are no bags.")
    sizes = [len(array) for array in arrays]
    marks = [np.zeros(size, int) for size in sizes] if symbols is None else list(map(np.ravel, symbols))
    if list(map(len, marks)) != sizes:
        raise ValueError("symbols must hold one array for each bag, with one symbol for each instance.")
    return Bags(np.concatenate(arrays), np.concatenate(marks), np.r_[0, np.cumsum(sizes)])


def to_bags(table: pd.DataFrame, bag: Hashable, label: Hashable | None = None) -> tuple[list[np.ndarray], pd.Series]:
    """Split a table with one row for each instance by its column `bag`, in order of first appearance.

    Returns the bags, and a Series indexed by bag name: their labels, or their sizes if `label` is None.
    """
    keys = [bag] if label is None else [bag, label]
    for key in keys:
        if key not in table.columns:
            raise ValueError(f"The table has no column {key!r}.")
        if table[key].isna().any():
            raise ValueError(f"The column {key!r} has missing values.")
    features = table.drop(columns=keys)
    if text := [name for name, kind in features.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
        raise ValueError(f"These columns are not numeric; encode or drop them: {text}.")
    groups = table.groupby(bag, sort=False, observed=True)
    sizes, values = groups.size(), features.to_numpy(np.float64, na_value=np.nan)
    bags = [values[groups.indices[name]] for name in sizes.index]
    if label is None:
        return bags, sizes
    if (mixed := groups[label].nunique() > 1).any():
        raise ValueError(f"The bag {mixed.idxmax()!r} has more than one value of {label!r}.")
    return bags, groups[label].first()
