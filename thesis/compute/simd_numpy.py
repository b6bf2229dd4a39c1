"""The vector operations in plain NumPy. Offsets count elements from the start of a C-contiguous array."""

import numpy as np
from numpy.typing import DTypeLike

from thesis.compute.processor import WIDE_BYTES

LANES = 16  # 32-bit numbers in a vector: one AVX-512 register, or two of AVX2

minimum = np.fmin  # where the first is NaN, both give the second
maximum = np.fmax
greatest = np.max  # of the lanes of one vector of integers
sqrt = np.sqrt
where = np.where


def wide_lanes(dtype: DTypeLike) -> int:
    """How many floats of this type a wide vector holds."""
    return WIDE_BYTES // np.dtype(dtype).itemsize


def load(array: np.ndarray, offset: int) -> np.ndarray:
    return array.reshape(-1)[offset : offset + LANES].copy()


def load_wide(array: np.ndarray, offset: int) -> np.ndarray:
    return array.reshape(-1)[offset : offset + wide_lanes(array.dtype)].copy()


def gather(array: np.ndarray, offsets: np.ndarray, first: int) -> np.ndarray:
    """The entries at sixteen of the int32 `offsets`, from the `first` on."""
    return array.reshape(-1)[load(offsets, first)]


def prefetch(array: np.ndarray, offset: int) -> None:
    """A hint that this entry, which need not exist, is about to be read."""


def store(array: np.ndarray, offset: int, vector: np.ndarray) -> None:
    array.reshape(-1)[offset : offset + len(vector)] = vector


def load_pairs(array: np.ndarray, first: int, second: int) -> np.ndarray:
    """Sixteen int16 from each of two offsets, interleaved: one pair in each lane."""
    return np.column_stack([load(array, first), load(array, second)]).ravel().view(np.int32)


def splat(value: np.number) -> np.ndarray:
    """One value in every lane."""
    return np.full(LANES, value)


def load_splat(array: np.ndarray, offset: int) -> np.ndarray:
    return splat(array.flat[offset])


def lane_numbers() -> np.ndarray:
    return np.arange(LANES, dtype=np.int32)


def as_bits(x: np.ndarray) -> np.ndarray:
    """Of float32, as int32. Floats that are not negative are ordered as their bits are."""
    return x.view(np.int32)


def at_most(a: np.ndarray, b: np.ndarray) -> int:
    """An integer whose bit i says whether a[i] <= b[i]."""
    return int((a <= b) @ (1 << np.arange(LANES)))


def dot_pairs(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In each lane, the dot product of two pairs of int16."""
    products = a.view(np.int16).astype(np.int32) * b.view(np.int16)
    return products[::2] + products[1::2]


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return int(bits & -bits).bit_length() - 1


def multiply_add(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Of floats. The instruction, where the CPU has it, rounds only once."""
    return a * b + c


def fraction(x: np.ndarray) -> np.ndarray:
    """Each float less the nearest whole number, for floats below a million in size."""
    return x - np.rint(x)


def times_power_of_two(value: np.ndarray, x: np.ndarray) -> np.ndarray:
    """value · 2^n, where n is the whole number nearest to x. The value and the result must be normal floats."""
    return np.ldexp(value, np.rint(x).astype(int))
