"""Thresholds that a person can read."""

import numpy as np

_DIGITS = 17  # that a float can hold, at most
_SLACK = 1e-9  # so that the rounding error of a product does not lift a whole number to the next


def _round_up(values: np.ndarray, exponent: int) -> np.ndarray:
    """The values rounded up to multiples of ten to the `exponent`."""
    power = float(f"1e{abs(exponent)}")
    if exponent >= 0:
        return np.ceil(values / power) * power
    return np.ceil(values * power - _SLACK) / power  # dividing by 10 is exact where multiplying by 0.1 is not


def roundest(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each pair, a number with the fewest digits from `low` up to, but not including, `high`.

    It rounds `low` up to ever finer powers of ten, until the result is below `high`. Failing that, it keeps `low`.
    """
    result = low.astype(float)
    unsettled = np.ones(len(low), bool)
    largest = max(np.abs(low).max(), np.abs(high).max())
    coarsest = int(np.ceil(np.log10(largest))) + 1
    for exponent in range(coarsest, coarsest - _DIGITS, -1):
        rounded = _round_up(low, exponent)
        fits = unsettled & (low <= rounded) & (rounded < high)
        result[fits] = rounded[fits]
        unsettled &= ~fits
        if not unsettled.any():
            break
    return result + 0.0  # which turns -0.0 into 0.0


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    number = float(value) + 0.0  # which turns -0.0 into 0.0
    return repr(number).removesuffix(".0")
