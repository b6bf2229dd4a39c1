"""Labels that carry keys in their index, where scikit-learn would match them by position."""

from typing import Any

import numpy as np
import pandas as pd

_OUT_OF_ORDER = "y is indexed by key, in another order than the rows."
_ALIGNED = "It was aligned here, but splitters and pipelines go by position."
_NOT_ALIGNED = "It does not hold each of their keys once, so it was matched by position."
_ADVICE = "Pass y.loc[keys], with the rows' keys."


def _keys_found(keys: pd.Index, index: pd.Index) -> np.ndarray:
    """Whether each key is in the index."""
    if index.nlevels != keys.nlevels:
        return np.zeros(len(keys), bool)
    return keys.isin(index)


def _is_indexed_by(keys: pd.Index, index: pd.Index, found: np.ndarray) -> bool:
    """Whether an index surely holds keys: it has their names, or it has some of their values and is not numeric.

    Numbers may be mere row numbers, which equal some keys by chance.
    """
    if list(index.names) == list(keys.names) and None not in keys.names:
        return True
    return index.dtype.kind not in "iuf" and bool(found.any())


def by_key(y: Any, keys: pd.Index | None) -> tuple[Any, str | None]:
    """The labels in the order of `keys`, if their index surely holds those; and a warning, if the orders differ."""
    if keys is None or not isinstance(y, pd.Series | pd.DataFrame) or y.index.equals(keys):
        return y, None
    found = _keys_found(keys, y.index)
    if not _is_indexed_by(keys, y.index, found):
        return y, None
    if y.index.is_unique and found.all():
        return y.loc[keys], f"{_OUT_OF_ORDER} {_ALIGNED} {_ADVICE}"
    return y, f"{_OUT_OF_ORDER} {_NOT_ALIGNED} {_ADVICE}"
