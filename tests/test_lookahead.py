"""The kernels of the tree search's look-ahead, against plain NumPy."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis.compute import neighbours
from thesis.core.dataset import plain_dataset
from thesis.selection.proposers.tree import lookahead
from thesis.selection.proposers.tree.problem import make_problem


def prepared(seed, classes, levels):
    random = np.random.default_rng(seed)
    X = random.integers(0, levels, (90, 6))
    y = random.permutation(np.minimum(np.arange(90) % 5, classes - 1)) if classes else random.random(90)
    return make_problem(plain_dataset(X, y), np.arange(6), y.astype(float))


def assessed(problem, subset):
    found, work = lookahead.new_assessment(problem, 32), neighbours.make_workspace(problem.points)
    pairs = lookahead.assess(problem, work, found, subset, np.arange(32), 0, 6)
    near = [naive.neighbours(problem.points.columns[subset, :90].T, query, problem.points.k) for query in range(32)]
    return found, pairs, near


@given(seed=st.integers(0, 99), classes=st.sampled_from([0, 2, 4]), levels=st.sampled_from([2, 3, 10**6]))
def test_predictions_and_their_correlation(seed, classes, levels):
    problem = prepared(seed, classes, levels)
    found, _, near = assessed(problem, np.array([4, 1]))
    T = problem.value[:32]
    P = np.array([np.average(problem.value[list(n)], weights=[float(s) for s in n.values()]) for n in near])
    np.testing.assert_allclose(found.products, np.c_[T * P, P * P, T * T], atol=1e-12)
    assert lookahead.correlation(found.products) == pytest.approx(max(T @ P / np.sqrt(T @ T * (P @ P)), 0), abs=1e-6)


@pytest.mark.parametrize("classes", [0, 2])
def test_contrasts(classes):
    problem = prepared(0, classes, 10**6)
    found, pairs, near = assessed(problem, np.array([0, 1, 2]))
    ranks, target = problem.ranks.astype(int), problem.value
    terms = []
    for query, shares in enumerate(near):
        rows = np.array(sorted(shares))
        distance = ((problem.points.columns[:3, rows].T.astype(int) - problem.points.columns[:3, query]) ** 2).sum(1)
        rows = rows[np.argsort(distance == distance.max(), kind="stable")]  # the k-th comes last
        gap, apart = np.abs(target[rows] - target[query]), np.minimum(np.abs(ranks[rows] - ranks[query]), problem.cap)
        terms += [far - close for far, close in zip(apart[gap > gap.mean()], apart[gap <= gap.mean()], strict=False)]
    assert pairs == len(terms) > 20
    assert found.contrast.tolist() == np.sum(terms, axis=0).tolist()
