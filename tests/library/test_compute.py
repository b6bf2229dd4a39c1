"""The small compiled routines, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis.compute import peaks, simd, simd_numpy
from thesis.compute.argmax import first_best, no_leaders, overtake
from thesis.compute.exponential import exponential
from thesis.compute.jit import compiled
from thesis.compute.scaling import standardise

VALUES = st.lists(st.sampled_from([-1, 0, 0.25, 0.5, 3]), min_size=1, max_size=70)


def in_whole_vectors(values, filler):
    return np.pad(np.array(values, np.float32), (0, -len(values) % 16), constant_values=filler)


@compiled
def first_largest(values):
    leaders = no_leaders()
    for start in range(0, len(values), 16):
        leaders = overtake(leaders, simd.load(values, start), start)
    return first_best(leaders)


@given(VALUES)
def test_the_leaders_give_the_first_largest_above_zero(values):
    assert first_largest(in_whole_vectors(values, 0)) == (np.argmax(values) if max(values) > 0 else -1)


@compiled
def best_from_peaks(record, at_basis, exact, length, drift, start):
    for block in peaks.marked(record.stale):
        peaks.note_peak(record, block, simd.load(at_basis, 16 * block), length)
    best, top = -1, np.float32(-1)
    for block in peaks.contenders(record, length, drift):
        best, top = peaks.contend(best, top, block, simd.load(exact, 16 * block), length, start)
    return best


@given(VALUES, st.sampled_from([1, 9]), st.sampled_from([0, 0.2]), st.integers(0, 99))
def test_the_peaks_give_the_first_largest_from_the_start_as_scores_change_and_drift(values, copies, drift, seed):
    rng, length = np.random.default_rng(seed), len(values) * copies
    scores, blocks = in_whole_vectors(values * copies, 99), -(-length // 16)
    stale = peaks.Marks(np.full(simd.padded(blocks), -1, np.int32), np.zeros(blocks + 2, np.int32))
    record = peaks.Peaks(stale, np.zeros(1, np.float32), np.zeros(1, np.int64))
    peaks.mark_all(stale, blocks)
    for _ in range(6):
        exact = scores + (scores >= 0) * rng.choice(np.float32([0, drift]), len(scores))
        start = rng.integers(length)
        twin = (start + np.argmax(np.roll(exact[:length], -start))) % length if exact[:length].max() >= 0 else -1
        assert best_from_peaks(record, scores, exact, length, drift, start) == twin
        changed = np.r_[max(twin, 0), rng.integers(length, size=2)]
        scores[changed] = rng.choice([-1, 0, 0.25, 0.5], 3)
        peaks.mark_positions(stale, changed, blocks)


@given(st.floats(-30, 0))
def test_exponential_agrees_with_numpys(x):
    assert exponential(x, 12, 6) == pytest.approx(np.exp(x), rel=1e-11)
    assert exponential(x, 6, 6) == pytest.approx(np.exp(x), rel=2e-4)


def on_integers(v):
    def run(words, halves, offsets, out):
        a, b = v.load(words, 1), v.load(words, 17)
        v.prefetch(words, 1000)
        v.store(out, 0, v.minimum(a, b) + v.load_splat(words, 5))
        v.store(out, 16, v.maximum(a, v.splat(np.int32(7))))
        v.store(out, 32, v.dot_pairs(v.load_pairs(halves, 0, 16), v.load_pairs(halves, 3, 20)))
        v.store(out, 48, v.where(a == b, 3, 5 - 2 * v.gather(words, offsets, 2) * v.lane_numbers()))
        v.store(out, 64, v.where(a < b, a, v.where(a > 2, b, -1)))
        return v.at_most(a, b), v.lowest_bit(v.at_most(a, b)), v.greatest(a), b[3]

    return run


def test_the_instructions_on_integers_agree_with_numpy():
    fast, twin = compiled(on_integers(simd)), on_integers(simd_numpy)
    for seed in range(20):
        rng, out = np.random.default_rng(seed), np.zeros((2, 80), np.int32)
        given = (
            rng.integers(-9, 9, 40, np.int32),
            rng.integers(-9000, 9000, 40, np.int16),
            rng.integers(0, 40, 18, np.int32),
        )
        assert fast(*given, out[0]) == twin(*given, out[1])
        assert np.array_equal(*out)


def on_floats(v):
    def run(x, bits, wide, out):
        a, b = v.load(x, 0), v.load(x, 16)
        v.store(bits, 0, v.as_bits(v.where(a > b, v.sqrt(a / b) - 0.1, v.minimum(a * b + a, 0.3))))
        w = v.load_wide(wide, 1)
        v.store(out, 0, v.times_power_of_two(v.multiply_add(v.fraction(w), w, 99), v.maximum(w, -5)))

    return run


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_instructions_on_floats_agree_with_numpy(dtype):
    rng, bits, out = np.random.default_rng(0), np.zeros((2, 16), np.int32), np.zeros((2, simd.wide_lanes(dtype)), dtype)
    x, wide = rng.random(32, np.float32), rng.uniform(-20, 20, 40).astype(dtype)
    compiled(on_floats(simd))(x, bits[0], wide, out[0])
    on_floats(simd_numpy)(x, bits[1], wide, out[1])
    assert np.array_equal(*bits)
    np.testing.assert_allclose(*out, rtol=4 * np.finfo(dtype).eps)


def test_a_column_that_is_constant_in_the_reference_becomes_zero():
    Z = standardise(np.array([[1, 0.1], [3, 0.1], [5, 9]]), np.array([[1, 0.1], [3, 0.1]]))
    assert Z.tolist() == [[-1, 0], [1, 0], [3, 0]]
