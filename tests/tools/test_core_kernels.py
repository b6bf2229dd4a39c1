"""The kernels of the core: bins, screens and boosted trees, against plain NumPy."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from thesis.tools.core import binning, bitcount, ordering, screen, trees
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import plain_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.terms import Residuals
from thesis.tools.selection.proposers import parity

seeds = st.integers(0, 99)


def residuals_of(X, y):
    dataset = plain_dataset(X, y)
    return Residuals(dataset, dataset.outputs - dataset.outputs.mean(axis=0))


def naive_bins(values, most):
    """The bin in which the middle of each run of equal values falls."""
    return ((stats.rankdata(values) - 0.5) * (most / len(values))).astype(int)


def naive_merged(values, most):
    return np.unique(values if len(set(values)) <= most else naive_bins(values, most), return_inverse=True)[1]


@given(seed=seeds, levels=st.sampled_from([1, 3, 9, 1000]), most=st.sampled_from([2, 32, 128]))
def test_ranks(seed, levels, most):
    values = np.random.default_rng(seed).integers(0, levels, 90) * (1.0, -0.3)[seed % 2]
    assert binning.ranks_of(values[None], most)[0].tolist() == (1 + naive_bins(values, most)).tolist()
    assert binning.ranks_of(np.r_[np.nan, values][None], most)[0].tolist() == [0, *(1 + naive_bins(values, most))]


@given(seed=seeds, levels=st.sampled_from([1, 3, 9, 1000]), missing=st.sampled_from([0, 0.3, 1]))
def test_quick_ranks_of_short_rows_are_the_ranks(seed, levels, missing):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((3, 90)) < missing, np.nan, rng.integers(0, levels, (3, 90)) * -0.3).astype(np.float32)
    assert (binning.quick_ranks_of(values) == binning.ranks_of(values, binning.MOST_BINS)).all()


@given(seed=seeds, levels=st.sampled_from([1, 3, 1000]))
def test_a_value_outside_the_sample_gets_the_bin_of_the_next_sampled_value(seed, levels):
    values = np.random.default_rng(seed).integers(0, levels, (1, 300)).astype(float)
    sample = values[:, :90].copy()
    sample_ranks = binning.ranks_of(sample, binning.MOST_BINS)
    ranks = np.empty(values.shape, np.uint8)
    binning._rank_by_sample(values, sample, sample_ranks, np.empty(binning.MOST_BINS + 1), ranks)
    expected = [sample_ranks[sample >= value].min(initial=binning.MOST_BINS) for value in values[0]]
    assert ranks[0].tolist() == expected


@given(counts=st.lists(st.integers(0, 30), min_size=1, max_size=32).filter(any), most=st.integers(2, 8))
def test_merged_bins(counts, most):
    bins = np.repeat(np.arange(len(counts)), counts)
    assert binning.merge_bins(np.array(counts), most)[bins].tolist() == naive_merged(bins, most).tolist()


def test_quick_ranks_of_long_rows_keep_the_order_and_a_rare_count():
    values = np.float32([np.arange(10_000), np.arange(10_000) == 9_999])
    (ranks, rare), exact = binning.quick_ranks_of(values).astype(int), binning.ranks_of(values, binning.MOST_BINS)[0]
    assert (np.diff(ranks) >= 0).all() and np.abs(ranks - exact).max() <= 2
    assert rare[-1] > rare[:-1].max()


@given(seed=seeds, levels=st.sampled_from([1, 3, 9, 128]), rows=st.sampled_from([9, 100, 400]))
def test_bins_and_tertiles(seed, levels, rows):
    random = np.random.default_rng(seed)
    ranks = random.choice([*(1 + random.permutation(128)[:levels]), 0], (3, rows)).astype(np.uint8)
    ranks[:, 0], order = ranks.max(), random.permutation(rows)
    binned, most = binning.make_bins(ranks, np.array([2, 0]), order), np.clip(rows // 8, 8, 31)
    for bins, counts, count, tertiles, column in zip(*binned, ranks[[2, 0]][:, order], strict=True):
        expected = np.zeros(rows, int)
        expected[column > 0] = naive_merged(column[column > 0], most) + (column == 0).any()
        assert (bins.tolist(), count) == (expected.tolist(), expected.max() + 1)
        assert counts.tolist() == np.bincount(expected, minlength=binning.MOST_BINS).tolist()
        assert tertiles[bins].tolist() == naive_merged(expected, 3).tolist()


@given(seed=seeds, power=st.sampled_from([1, 15]), levels=st.sampled_from([2, 5, 1000]))
def test_standardising(seed, power, levels):
    x = np.r_[0, 1, np.random.default_rng(seed).integers(0, levels, 60)].astype(float) ** power
    encoded, ranks = encode(np.c_[np.r_[x, np.nan], np.ones(63)]), naive_bins(x, binning.RANKS)
    z = x if np.corrcoef(x, ranks)[0, 1] > 0.9 else ranks
    np.testing.assert_allclose(encoded.codes[0], np.r_[256 * ((z - z.mean()) / z.std()).clip(-3, 3), 0], atol=0.501)
    assert not encoded.codes[1].any()


def naive_scramble(z):
    """The last steps of SplitMix64."""
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def test_hashes():
    ranks = np.arange(6, dtype=np.uint8).reshape(2, 3)
    rows = np.uint64([5, 9, 2])
    columns = np.uint64([7, 1])

    expected = rows + naive_scramble(ranks + columns[:, None]).sum(axis=0)
    ordering.hash_rows(ranks, columns, rows)
    assert rows.tolist() == expected.tolist()

    expected = columns + naive_scramble(ranks + rows).sum(axis=1)
    ordering.hash_columns(ranks, rows, columns)
    assert columns.tolist() == expected.tolist()


@given(seed=seeds, n_parts=st.sampled_from([2, 3]))
def test_a_words_bits_are_its_rows_in_each_part(seed, n_parts):
    random = np.random.default_rng(seed)
    bins = random.integers(0, 5, (3, 100), np.uint8)
    parts = random.integers(0, n_parts, (3, 5), np.uint8)
    columns = np.array([2, 0])
    rows = random.permutation(100)
    starts = np.array([0, 64, 65, 90])
    bits = np.empty((n_parts, 3, 2), np.uint64)
    bitcount.pack_bits(bins, parts, columns, rows, starts, bits)
    for part, word, place in np.ndindex(bits.shape):
        column = columns[place]
        word_rows = rows[starts[word] : starts[word + 1]]
        in_part = parts[column, bins[column, word_rows]] == part
        assert int(bits[part, word, place]) == int("".join(map(str, in_part.astype(int))), 2)


@given(seed=seeds, size=st.sampled_from([1, 2]), levels=st.sampled_from([2, 3, 1000]), count=st.sampled_from([2, 3]))
def test_the_screen_finds_each_groups_best_partner(seed, size, levels, count):
    random = np.random.default_rng(seed)
    residuals = residuals_of(random.integers(0, levels, (150, 6)), random.permutation(150) % 3 // 2)
    binned, values = residuals.dataset.binned, residuals.weighted[:, 0]
    parts = np.array([binning.merge_bins(counts, count) for counts in binned.counts])
    part_of_row = np.take_along_axis(parts, binned.bins.astype(int), axis=1)
    values = values * (bitcount.OFFSET - 1) / np.abs(values).max()

    def explained(group):
        cells = np.ravel_multi_index(part_of_row[list(group)], (3,) * len(group))
        return (np.bincount(cells, values) ** 2 / (np.bincount(cells) + bitcount.PRIOR_ROWS)).sum()

    groups = np.array(list(combinations(range(5), size)))
    best, partner = screen.Screen(binned.bins, parts, range(6), values)._partners(groups, groups[:, -1] + 1)
    for group, gain, f in zip(groups, best, partner, strict=True):
        gains = {g: explained([*group, g]) - explained(group) - explained([g]) for g in range(group[-1] + 1, 6)}
        assert gain == pytest.approx(max(0, *gains.values()), rel=1e-3, abs=1e5)
        assert gain == 0 or gains[f] == pytest.approx(gain, rel=1e-3, abs=1e5)


def test_the_screen_crosses_blocks_of_columns_and_takes_a_quantity():
    X = np.random.default_rng(0).standard_normal((300, 2 * bitcount.BLOCK_COLUMNS + 9))
    residuals, d = residuals_of(X, X[:, 3] * X[:, -1]), X.shape[1]
    pairs = screen.best_groups(residuals.dataset, residuals.weighted[:, 0], list(range(d)), (d,), Budget())
    assert pairs[0] == (3, d - 1)


def test_a_terms_statistic_is_chi_square_on_noise_whatever_the_columns_own_effects():
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (900, 25))
    residuals = residuals_of(X, (X == 1) @ np.full(25, 0.3) + random.standard_normal(900))
    bins = residuals.dataset.binned.bins.astype(int)
    found = [residuals._chi_square(3 * bins[f] + bins[g], (3, 3)) for f, g in combinations(range(25), 2)]
    statistics, degrees = np.transpose(found)
    assert set(degrees) == {4}
    assert 3 < statistics.mean() < 4.3
    assert np.mean(statistics > stats.chi2.isf(0.05, 4)) < 0.07


@given(seed=seeds)
def test_a_packed_row_holds_its_weight_and_its_weighted_residual(seed):
    random = np.random.default_rng(seed)
    targets, predictions = random.standard_normal((2, 40, 3))
    weight = random.integers(1, 99, 40)
    mixture = random.choice([-1.0, 1.0], 3)
    packed = np.empty(40, np.int64)
    noise = trees.pack_residuals(targets, predictions, weight, mixture, trees.Settings(3, 1.0, 0.0, 1.0), packed)

    mixed = ((targets - predictions.clip(0, 1)) * mixture).sum(axis=1)
    expected = np.trunc(mixed * weight * trees.RESOLUTION)
    residuals, weights = np.divmod(packed, 2**trees.WEIGHT_BITS)
    assert residuals.tolist() == expected.tolist()
    assert weights.tolist() == weight.tolist()
    assert noise == pytest.approx((expected**2).sum() / weight.sum())


def naive_gain(column, residuals, weight, ridge):
    """What the best threshold gains, among those that leave a weight of at least `ridge` on each side."""

    def explained(rows):
        return residuals[rows].sum() ** 2 / (weight[rows].sum() + ridge)

    gains = [0]
    for threshold in np.unique(column):
        left = column <= threshold
        if min(weight[left].sum(), weight[~left].sum()) >= ridge:
            gains.append(explained(left) + explained(~left) - explained(left | ~left))
    return max(gains)


@given(seed=seeds, ridge=st.sampled_from([1.0, 400.0]))
def test_the_best_gain_of_each_node_and_of_each_column(seed, ridge):
    random = np.random.default_rng(seed)
    bins = random.integers(0, 6, (5, 60), np.uint8)
    residuals = random.integers(-999, 999, 60)
    weight = random.integers(1, 99, 60)
    node = random.integers(0, 2, 60)
    scratch = trees.new_scratch(columns=5, rows=60, training_rows=60, depth=1)
    scratch.packed[:] = residuals * 2**trees.WEIGHT_BITS + weight
    scratch.node_start[:] = node * binning.MOST_BINS
    trees.best_splits(bins, np.full(5, 6), 2, ridge, 0, 1, scratch)

    gains = np.empty((2, 5))
    for at, f in np.ndindex(gains.shape):
        rows = node == at
        gains[at, f] = naive_gain(bins[f, rows], residuals[rows], weight[rows], ridge)
    assert scratch.splits[:, trees.GAIN] == pytest.approx(gains.max(axis=1))
    assert scratch.column_gains == pytest.approx(gains.max(axis=0))
    assert not scratch.histogram.any()


def naive_trees(bins, targets, weight, mixtures, settings):
    """Level by level, each node takes the split that most reduces the ridged squared error."""
    n, predictions = len(targets), np.zeros((bins.shape[1], targets.shape[1]))
    stride = min(1 + len(bins) // 16, 4)
    for tree, mixture in enumerate(mixtures):
        left = targets - predictions[:n].clip(settings.low, settings.high)
        mixed, node = (
            np.trunc((left * mixture).sum(axis=1) * weight * trees.RESOLUTION),
            np.zeros(bins.shape[1], int),
        )

        def worth(rows, mixed=mixed):
            return mixed[rows].sum() ** 2 / (weight[rows].sum() + settings.ridge)

        for depth in range(settings.depth):
            right = np.zeros(len(node), bool)
            for at in set(node):
                here = node[:n] == at
                best = worth(here)
                for f, threshold in product(range((tree + depth) % stride, len(bins), stride), range(bins.max())):
                    sides = [here & (bins[f, :n] <= threshold), here & (bins[f, :n] > threshold)]
                    if min(weight[s].sum() for s in sides) >= settings.ridge and sum(map(worth, sides)) > best:
                        best, right[node == at] = sum(map(worth, sides)), bins[f, node == at] > threshold
            node = 2 * node + right
        for at in set(node):
            here = node[:n] == at
            predictions[node == at] += (
                trees.LEARNING_RATE * weight[here] @ left[here] / (weight[here].sum() + settings.ridge)
            )
    return predictions


@pytest.mark.parametrize(("columns", "outputs", "limit"), [(3, 1, np.inf), (17, 3, 0.3)])
def test_boosted_trees(columns, outputs, limit):
    random = np.random.default_rng(0)
    bins = random.integers(0, 4, (columns, 150)).astype(np.uint8)
    targets, weight = random.standard_normal((120, outputs)) + bins[1, :120, None], random.integers(1, 99, 120)
    mixtures, settings = random.choice([-1.0, 1.0], (4, outputs)), trees.Settings(3, 100.0, -limit, limit)
    predictions, gains = np.zeros((150, outputs)), np.zeros(columns)
    scratch, grown = trees.new_scratch(columns, 150, 120, 3), trees.new_trees(4, 3, outputs)
    trees.grow_trees(bins, np.full(columns, 4), targets, weight, mixtures, settings, grown, predictions, gains, scratch)
    np.testing.assert_allclose(predictions, naive_trees(bins, targets, weight, mixtures, settings), atol=1e-9)
    np.testing.assert_allclose(grown.predict(bins), predictions, atol=1e-9)
    assert gains.argmax() == 1


@given(seed=st.integers(0, 99), size=st.integers(3, 6))
def test_the_parts_of_a_parity_meet(seed, size):
    random = np.random.default_rng(seed)
    words, group = random.integers(0, 2**64, (9, 4), np.uint64), random.permutation(9)[:size]
    target = np.bitwise_xor.reduce(words[group]) ^ np.array([0, 5, 0, 1], np.uint64)
    parts, stems = parity._subsets(9, size // 2), parity._subsets(9, size - size // 2 - 1)
    best = np.array([999, 0, 0, 0])
    parity.meet(np.asfortranarray(words), target, parts, stems, np.zeros(1 << 12, np.uint64), best)
    wrong = {
        g: np.bitwise_count(np.bitwise_xor.reduce(words[[*g]]) ^ target).sum() for g in combinations(range(9), size)
    }
    assert parts.tolist() == [list(part) for part in combinations(range(9), size // 2)]
    assert (best[0], tuple(sorted([*parts[best[1]], *stems[best[2]], best[3]]))) == min(
        zip(wrong.values(), wrong, strict=True)
    )
