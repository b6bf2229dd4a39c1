"""The vector operations in plain NumPy. Offsets count elements from the start of a C-contiguous array."""

import numpy as np

LANES = 16  # 32-bit integers in a vector: one AVX-512 register, or two of AVX2

add = np.add
minimum = np.minimum
maximum = np.maximum


def load(array: np.ndarray, offset: int) -> np.ndarray:
    return array.reshape(-1)[offset : offset + LANES].copy()


def store(array: np.ndarray, offset: int, vector: np.ndarray) -> None:
    array.reshape(-1)[offset : offset + LANES] = vector


def load_pairs(array: np.ndarray, first: int, second: int) -> np.ndarray:
    """Sixteen int16 from each of two offsets, interleaved: one pair in each lane."""
    return np.column_stack([load(array, first), load(array, second)]).ravel().view(np.int32)


def splat(value: int) -> np.ndarray:
    """One value in every lane."""
    return np.full(LANES, value, np.int32)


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
