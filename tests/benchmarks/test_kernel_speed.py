"""The NumPy versions do the same work as the kernels, and the loops at the peak do all that they count."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from thesis.bags.container import packed
from thesis.bags.generator import Concept, Controls
from thesis.benchmarks.resources import careful, limits
from thesis.compute import simd
from thesis.compute.scaling import standardise
from thesis.evaluation import svm
from thesis.fuse import reward


def test_numpy_gram_is_the_averaging_kernel():
    rng = np.random.default_rng(0)
    bags = [rng.random((size, 3)) for size in rng.integers(1, 6, 25)]
    symbols = [rng.integers(3, size=len(bag)) for bag in bags]
    marked = list(zip(bags, symbols, strict=True))
    expected = np.array([[(rbf_kernel(a, b, 0.7) * np.equal.outer(s, t)).mean() for b, t in marked] for a, s in marked])
    assert careful.gram(packed(bags, symbols), None, 0.7) == pytest.approx(expected)
    between = careful.gram(packed(bags, symbols), packed(bags[:9], symbols[:9]), 0.7, np.float32)
    assert between == pytest.approx(expected[:, :9], rel=1e-5)


@pytest.mark.parametrize(
    "changes", [{}, {"d": 2, "alphabet": 1, "epsilon": 0.05}, {"d": 4, "alphabet": 70, "epsilon": 0.45}]
)
def test_the_compiled_generator_draws_the_bags_of_its_twin(changes):
    ours, twin = (kind(Controls(**changes), 3).sample(20)[0] for kind in (Concept, careful.NumpyConcept))
    assert all(map(np.array_equal, ours, twin))


def test_the_numpy_reward_is_ours_where_nothing_ties():
    rng = np.random.default_rng(0)
    X, y, subset, queries = rng.normal(size=(90, 9)), np.arange(90) % 2, np.array([1, 4, 7]), rng.permutation(90)[:48]
    scorer = reward.new_reward(reward.training_set(X, y))
    scorer.queries[:] = queries
    assert careful.reward(standardise(X).T, y, subset, queries, 5) == reward.auc(scorer, subset)


@pytest.mark.parametrize("cost", [0.5, 16])
def test_the_judges_kernels_agree_with_their_twins_and_its_solver_takes_the_same_steps(cost):
    rng = np.random.default_rng(0)
    columns = rng.integers(-3, 4, (3, 208)).astype(np.float32)  # with copies, so that ties must go the same way
    distances, gram = np.empty((2, 2, 208, 208), np.float32)
    svm.squared_distances(columns, distances[0])
    careful.squared_distances(columns, distances[1])
    assert np.array_equal(*distances)
    svm.gaussian(distances[0].ravel(), 0.2, gram[0].ravel())
    careful.gaussian(distances[0], 0.2, gram[1])
    np.testing.assert_allclose(*gram, atol=1e-6)
    sign, states = (
        np.where(columns[0] * columns[1] + rng.normal(size=208) > 0, 1, -1),
        np.zeros((2, 4, 208), np.float32),
    )
    box, states[:, 1] = (cost * sign * (np.arange(208) % 5 > 0)).astype(np.float32), sign
    for solve, state in zip((svm.solve, careful.solve), states, strict=True):
        solve(gram[0], np.minimum(box, 0), np.maximum(box, 0), state, 1e-2)
    assert np.count_nonzero(states[0, 0]) > 20
    assert np.array_equal(states[0, :2], states[1, :2])


def test_the_loops_at_the_peak_do_all_that_they_count():
    rng = np.random.default_rng(0)
    sums = rng.random((6, simd.wide_lanes(np.float64)))
    expected = ((sums * 0.5 + 0.5) * 0.5 + 0.5).sum(axis=0)
    limits.float_loop(sums, 0.5, 2)
    assert sums[0] == pytest.approx(expected)
    codes, out = rng.integers(-99, 99, (3, 256), np.int16), np.zeros(16, np.int32)
    limits.integer_loop(codes.view(np.int32), 5, out)
    assert out.tolist() == (5 * codes.astype(int) ** 2).reshape(-1, 16, 2).sum(axis=(0, 2)).tolist()
    matrix, out = rng.integers(999, size=(9, 48), dtype=np.int32), np.zeros(16, np.int32)
    limits.read_rows(matrix, np.array([7, 2]), out)
    assert out.tolist() == matrix[[7, 2]].reshape(-1, 16).max(axis=0).tolist()
