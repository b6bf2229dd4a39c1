"""The small compiled routines, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis.compute import simd, simd_numpy
from thesis.compute.argmax import argmax
from thesis.compute.exponential import exponential
from thesis.compute.scaling import standardise


@given(st.lists(st.sampled_from([-1, 0, 0.25, 0.5, 3]), min_size=1, max_size=70), st.integers(0, 69))
def test_argmax_takes_the_first_largest_from_its_start(values, start):
    values, start = np.array(values, np.float32), start % len(values)
    twin = (start + np.argmax(np.roll(values, -start))) % len(values) if values.max() >= 0 else -1
    assert argmax(values, start) == twin


@given(st.floats(-30, 0))
def test_exponential_agrees_with_numpys(x):
    assert exponential(x, 12, 6) == pytest.approx(np.exp(x), rel=1e-11)
    assert exponential(x, 6, 6) == pytest.approx(np.exp(x), rel=2e-4)


def operations(backend):
    load, store, load_pairs, load_splat, splat = (
        getattr(backend, name) for name in ("load", "store", "load_pairs", "load_splat", "splat")
    )
    add, minimum, maximum, dot_pairs = backend.add, backend.minimum, backend.maximum, backend.dot_pairs
    at_most, lowest_bit = backend.at_most, backend.lowest_bit

    def run(words, halves, out):
        a, b = load(words, 1), load(words, 17)
        store(out, 0, add(minimum(a, b), load_splat(words, 5)))
        store(out, 16, maximum(a, splat(np.int32(7))))
        store(out, 32, dot_pairs(load_pairs(halves, 0, 16), load_pairs(halves, 3, 20)))
        return at_most(a, b), lowest_bit(at_most(a, b))

    return run


def test_the_vector_instructions_agree_with_numpy():
    import numba

    fast, twin = numba.njit(operations(simd)), operations(simd_numpy)
    for seed in range(20):
        rng, out = np.random.default_rng(seed), np.zeros((2, 48), np.int32)
        words, halves = rng.integers(-9, 9, 40, np.int32), rng.integers(-9000, 9000, 40, np.int16)
        assert fast(words, halves, out[0]) == twin(words, halves, out[1])
        assert np.array_equal(*out)


def test_a_column_that_is_constant_in_the_reference_becomes_zero():
    Z = standardise(np.array([[1, 0.1], [3, 0.1], [5, 9]]), np.array([[1, 0.1], [3, 0.1]]))
    assert Z.tolist() == [[-1, 0], [1, 0], [3, 0]]
