"""Checks of a numeric argument. scikit-learn's `check_scalar` does the work, and takes True and NaN for numbers."""

import math
from numbers import Integral, Real
from typing import Any, Literal


def _is_valid(value: Any, kind: type, low: float, high: float | None, closed: str) -> bool:
    from sklearn.utils import check_scalar  # it takes a second to load, which `thesis --help` must not

    try:
        check_scalar(value, "value", kind, min_val=low, max_val=high, include_boundaries=closed)
    except (TypeError, ValueError):
        return False
    return not isinstance(value, bool) and not math.isnan(value)


def check_count(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, or a ValueError that names it unless it is a whole number from `least` to `most`."""
    if not _is_valid(value, Integral, least, most, "left" if most is None else "both"):
        span = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def check_number(
    value: Any,
    name: str,
    low: float = 0,
    high: float = math.inf,
    closed: Literal["neither", "left", "right", "both"] = "neither",
) -> float:
    """`value` as a float, or a ValueError that names it unless it lies between `low` and `high`.

    `closed` says which of the two it may equal. By default it must be positive and finite.
    """
    if not _is_valid(value, Real, low, high, closed):
        span = f"of at least {low:g}" if closed in ("left", "both") else f"above {low:g}"
        if high < math.inf:
            span += f" and at most {high:g}" if closed in ("right", "both") else f" and below {high:g}"
        raise ValueError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)
