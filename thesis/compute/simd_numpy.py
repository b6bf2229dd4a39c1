"""The vector operations in plain NumPy. Offsets count elements from the start of a C-contiguous array."""

import numpy as np
from numpy.typing import DTypeLike

from thesis.compute.processor import FLOAT_BYTES

LANES = 16  # 32-bit integers in a vector: one AVX-512 register, or two of AVX2

add = np.add
minimum = np.fmin  # where the first is NaN, both give the second
maximum = np.fmax


def lanes_of(dtype: DTypeLike) -> int:
    """How many numbers of this type a vector holds."""
    return FLOAT_BYTES // np.dtype(dtype).itemsize if np.dtype(dtype).kind == "f" else LANES


def load(array: np.ndarray, offset: int) -> np.ndarray:
    return array.reshape(-1)[offset : offset + lanes_of(array.dtype)].copy()


def store(array: np.ndarray, offset: int, vector: np.ndarray) -> None:
    array.reshape(-1)[offset : offset + len(vector)] = vector


def load_pairs(array: np.ndarray, first: int, second: int) -> np.ndarray:
    """Sixteen int16 from each of two offsets, interleaved: one pair in each lane."""
    return np.column_stack([load(array, first), load(array, second)]).ravel().view(np.int32)


def splat(value: np.number) -> np.ndarray:
    """One value in every lane."""
    return np.full(lanes_of(value.dtype), value)


def load_splat(array: np.ndarray, offset: int) -> np.ndarray:
    return splat(array.flat[offset])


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
