"""A list of bags as related tables: a main table of bag numbers, and a table of their instances."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from thesis.bags.container import column_names, listed
from thesis.tools.construction.relations import RelatedTables, as_frame

INSTANCES = "instances"
_SYMBOL = "symbol"  # the column that holds the symbols of bags from the generator


def as_tables(X: Any, names: list[str] | None = None) -> RelatedTables:
    return X if isinstance(X, RelatedTables) else from_bags(X, names)


def from_bags(bags: Any, names: list[str] | None = None) -> RelatedTables:
    """Bags with named columns are matched by name, and others by position. `names` are the columns that fit saw."""
    if hasattr(bags, "columns") or isinstance(bags, str | Mapping) or not isinstance(bags, Iterable):
        raise ValueError(
            "X must be a list of bags, each a DataFrame or a 2-D array, or a thesis.construction.RelatedTables; "
            f"not a {type(bags).__name__}."
        )
    bags = listed(bags)
    if not bags:
        raise ValueError("There are no bags.")
    for number, bag in enumerate(bags):
        if not hasattr(bag, "__len__") or isinstance(bag, Mapping):
            raise ValueError(f"Bag {number} must be a DataFrame or a 2-D array, not a {type(bag).__name__}.")
    full = {number: bag for number, bag in enumerate(bags) if len(bag)}
    if full and all(getattr(bag, "symbols", None) is not None for bag in full.values()):
        symbols = pd.Categorical(np.concatenate([bag.symbols for bag in full.values()]).astype(str))
        instances = _stacked(full, names and [name for name in names if name != _SYMBOL]).assign(**{_SYMBOL: symbols})
    else:
        instances = _stacked(full, names)
    key = "bag"
    while key in instances.columns:
        key += "_"
    owner = pd.Series(np.repeat(np.arange(len(bags)), [len(bag) for bag in bags]), name=key)
    main = pd.DataFrame({key: np.arange(len(bags))})
    return RelatedTables(main, {INSTANCES: pd.concat([instances, owner], axis=1)}, key)


def _stacked(bags: dict[int, Any], names: list[str] | None) -> pd.DataFrame:
    parts = []
    for number, bag in bags.items():
        part, names = _matched(bag, number, names)
        parts.append(part)
    if not parts:
        return pd.DataFrame(columns=names, dtype=float)
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "iuf" for part in parts):  # far quicker than frames
        return pd.DataFrame(np.concatenate(parts), columns=names)
    frames = [pd.DataFrame(part, columns=names) if isinstance(part, np.ndarray) else part for part in parts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pandas 2, of a bag in which a column is all missing
        instances = pd.concat(frames, ignore_index=True)[names]
    # Bags that each list their own levels lose the type, and whole-number codes would then pass for quantities.
    declared = [name for name, kind in frames[0].dtypes.items() if isinstance(kind, pd.CategoricalDtype)]
    return instances.astype(dict.fromkeys(declared, "category"))


def _matched(bag: Any, number: int, names: list[str] | None) -> tuple[pd.DataFrame | np.ndarray, list[str]]:
    """A bag as a DataFrame with the columns `names`, or an array in their order; and those names."""
    if hasattr(bag, "columns"):
        bag = as_frame(bag, f"Bag {number}")
    elif not isinstance(bag, np.ndarray):
        bag = np.array(bag, dtype=object)
    if bag.ndim != 2:
        raise ValueError(f"Bag {number} must be 2-D (instances, columns), but has shape {bag.shape}.")
    positional = [f"x{column}" for column in range(bag.shape[1])]
    own = [str(name) for name in column_names(bag) or []]
    names = names or own or positional
    if own and set(own) == set(names):
        in_order = own == names or isinstance(bag, pd.DataFrame)
        return (bag if in_order else np.asarray(bag)[:, [own.index(name) for name in names]]), names
    if own and names != positional:
        odd = sorted(set(own) ^ set(names))
        raise ValueError(f"Bag {number} does not have the columns of the others; these are in only one: {odd[:5]}.")
    if bag.shape[1] != len(names):
        raise ValueError(f"Unequal widths: bag {number} has {bag.shape[1]} columns, not {len(names)}.")
    return np.asarray(bag), names
