"""A list of bags as related tables: a main table of bag numbers, and a table of their instances."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from thesis.bags.container import column_names, listed
from thesis.tools.construction.frames import as_frame
from thesis.tools.construction.relations import RelatedTables

INSTANCES = "instances"
_SYMBOL = "symbol"  # the column that holds the symbols of bags from the generator
_NAMES_SHOWN = 5  # in a message


def as_tables(X: Any, names: list[str] | None = None) -> RelatedTables:
    """Related tables as they are, and a list of bags as such tables.

    Bags with named columns are matched by name, and others by position. `names` are the columns that fit saw.
    """
    if isinstance(X, RelatedTables):
        return X
    bags = _checked_bags(X)
    instances = _instances(bags, names)
    key = "bag"
    while key in instances.columns:
        key += "_"
    numbers = np.arange(len(bags))
    owner = pd.Series(np.repeat(numbers, [len(bag) for bag in bags]), name=key)
    main = pd.DataFrame({key: numbers})
    return RelatedTables(main, {INSTANCES: pd.concat([instances, owner], axis=1)}, key)


def _checked_bags(X: Any) -> list[Any]:
    if hasattr(X, "columns") or isinstance(X, str | Mapping) or not isinstance(X, Iterable):
        raise ValueError(
            "X must be a list of bags, each a DataFrame or a 2-D array, "
            f"or a thesis.construction.RelatedTables; not a {type(X).__name__}."
        )
    bags = listed(X)
    if not bags:
        raise ValueError("There are no bags.")
    for number, bag in enumerate(bags):
        if not hasattr(bag, "__len__") or isinstance(bag, Mapping):
            raise ValueError(f"Bag {number} must be a DataFrame or a 2-D array, not a {type(bag).__name__}.")
    return bags


def _instances(bags: list[Any], names: list[str] | None) -> pd.DataFrame:
    """The instances of all bags in one table. The symbols of the generator's bags become a column."""
    filled = {number: bag for number, bag in enumerate(bags) if len(bag)}
    symbols: list[Any] = [getattr(bag, "symbols", None) for bag in filled.values()]
    if not filled or any(of_bag is None for of_bag in symbols):
        return _stacked(filled, names)
    if names:
        names = [name for name in names if name != _SYMBOL]
    instances = _stacked(filled, names)
    instances[_SYMBOL] = pd.Categorical(np.concatenate(symbols).astype(str))
    return instances


def _stacked(bags: dict[int, Any], names: list[str] | None) -> pd.DataFrame:
    """Bags, by their numbers, one under another. Without `names`, the first bag gives them."""
    parts = []
    for number, bag in bags.items():
        table = _as_table(bag, number)
        names = names or _given_names(table) or _positional_names(table)
        parts.append(_with_columns(table, number, names))
    if not parts:
        return pd.DataFrame(columns=names, dtype=float)
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "iuf" for part in parts):
        return pd.DataFrame(np.concatenate(parts), columns=names)  # far quicker than a frame for each bag

    frames = [pd.DataFrame(part, columns=names) if isinstance(part, np.ndarray) else part for part in parts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pandas 2 warns of a bag in which a column is all missing
        instances = pd.concat(frames, ignore_index=True)[names]
    # A category whose bags each list other levels has lost its dtype, and codes would pass for quantities.
    dtypes = frames[0].dtypes
    categories = [name for name, dtype in dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return instances.astype(dict.fromkeys(categories, "category"))


def _as_table(bag: Any, number: int) -> pd.DataFrame | np.ndarray:
    if hasattr(bag, "columns"):
        bag = as_frame(bag, f"Bag {number}")
    elif not isinstance(bag, np.ndarray):
        bag = np.array(bag, dtype=object)
    if bag.ndim != 2:
        raise ValueError(f"Bag {number} must be 2-D (instances, columns), but has shape {bag.shape}.")
    return bag


def _given_names(bag: pd.DataFrame | np.ndarray) -> list[str]:
    return [str(name) for name in column_names(bag) or []]


def _positional_names(bag: pd.DataFrame | np.ndarray) -> list[str]:
    return [f"x{column}" for column in range(bag.shape[1])]


def _with_columns(bag: pd.DataFrame | np.ndarray, number: int, names: list[str]) -> pd.DataFrame | np.ndarray:
    """A bag as a DataFrame that has the columns `names`, or as an array in their order."""
    given = _given_names(bag)
    if given and set(given) == set(names):
        if given == names or isinstance(bag, pd.DataFrame):
            return bag
        return np.asarray(bag)[:, [given.index(name) for name in names]]
    if given and names != _positional_names(bag):
        odd = sorted(set(given) ^ set(names))[:_NAMES_SHOWN]
        raise ValueError(f"Bag {number} does not have the columns of the others; these are in only one: {odd}.")
    if bag.shape[1] != len(names):
        raise ValueError(f"Unequal widths: bag {number} has {bag.shape[1]} columns, not {len(names)}.")
    return np.asarray(bag)
