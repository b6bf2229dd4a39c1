"""The kernels of the guided search, against plain NumPy."""

from types import SimpleNamespace

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from thesis.compute import neighbours
from thesis.fuse.parameters import make_parameters
from thesis.selection import encoding, guide, prepare
from thesis.selection.guided import GuidedSearch, Options
from thesis.selection.sample import make_sample


def problem_of(X, y, seed):
    encoded = encoding.encode(X)._replace(row_hashes=np.arange(len(X)))  # so that no rows are merged
    sample = make_sample(X, encoded, y, None, None, seed)
    problem, guide = prepare.prepare(sample, np.arange(X.shape[1]), sample.target)
    return SimpleNamespace(problem=problem, guide=guide)


def prepared(seed, classes, levels):
    random = np.random.default_rng(seed)
    X = random.integers(0, levels, (90, 6))
    y = random.permutation(np.minimum(np.arange(90) % 5, classes - 1)) if classes else random.random(90)
    return problem_of(X, y, seed)


def assessed(data, subset):
    problem, found = data.problem, guide.new_assessment(data.problem, 32)
    pairs = guide.assess(
        problem, data.guide, neighbours.make_workspace(problem.points), found, subset, np.arange(32), 0, 6
    )
    near = [naive.neighbours(problem.points.columns[subset, :90].T, query, problem.points.k) for query in range(32)]
    return found, pairs, near


@given(seed=st.integers(0, 99), classes=st.sampled_from([0, 2, 4]), levels=st.sampled_from([2, 3, 10**6]))
def test_predictions_and_their_correlation(seed, classes, levels):
    data = prepared(seed, classes, levels)
    found, _, near = assessed(data, np.array([4, 1]))
    label, value = data.problem.label, data.problem.value
    T = np.eye(classes)[label] - 1 / classes if classes else value[:, None]
    weight = 1 / np.bincount(label)[label]
    P = np.array([np.average(T[list(n)], 0, [float(s) * weight[r] for r, s in n.items()]) for n in near])
    T = T[:32]
    np.testing.assert_allclose(found.terms, np.c_[(T * P).sum(1), (P * P).sum(1), (T * T).sum(1)], atol=1e-12)
    r = max((T * P).sum() / np.sqrt((T * T).sum() * (P * P).sum()), 0)
    assert guide.correlation(found.terms) == pytest.approx(r, abs=1e-6)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_contrasts(classes):
    data = prepared(0, classes, 10**6)
    found, pairs, near = assessed(data, np.array([0, 1, 2]))
    coarse, target = data.guide.coarse.astype(int), data.problem.label if classes else data.problem.value
    terms = []
    for query, shares in enumerate(near):
        rows = np.array(sorted(shares))
        distance = (
            (data.problem.points.columns[:3, rows].T.astype(int) - data.problem.points.columns[:3, query]) ** 2
        ).sum(1)
        rows = rows[np.argsort(distance == distance.max(), kind="stable")]  # the k-th comes last
        gap = target[rows] != target[query] if classes else np.abs(target[rows] - target[query])
        apart = np.minimum(np.abs(coarse[rows] - coarse[query]), data.guide.cap)
        terms += [far - close for far, close in zip(apart[gap > gap.mean()], apart[gap <= gap.mean()], strict=False)]
    assert pairs == len(terms) > 20
    assert found.contrast.tolist() == np.sum(terms, axis=0).tolist()


@given(seed=st.integers(0, 99), power=st.sampled_from([1, 15]), levels=st.sampled_from([2, 5, 1000]))
def test_standardising(seed, power, levels):
    x = np.r_[0, 1, np.random.default_rng(seed).integers(0, levels, 60)].astype(float) ** power
    encoded, ranks = encoding.encode(np.c_[np.r_[x, np.nan], np.ones(63)]), rankdata(x)
    z = x if np.corrcoef(x, ranks)[0, 1] > 0.9 else ranks
    np.testing.assert_allclose(encoded.codes[0], np.r_[256 * ((z - z.mean()) / z.std()).clip(-3, 3), 0], atol=0.501)
    np.testing.assert_allclose(encoded.coarse[0], np.r_[(ranks - 0.5) * 128 / 62, 255], atol=1)
    assert encoded.cap.tolist() == [50 if len(set(x)) > 3 else 1, 0]
    assert not encoded.codes[1].any()


def test_scouts_try_small_subsets_and_leave_the_tree_alone():
    data = problem_of(np.random.default_rng(0).standard_normal((100, 200)), np.arange(100) % 2, 0)
    search = GuidedSearch(data.problem, data.guide, make_parameters(), Options(lookahead=0, scouts=1.0), 48, 0)
    subsets = [search.run(200).tree.subset(i).tolist() for i in range(200)]
    assert {len(set(subset)) for subset in subsets} == {len(subset) for subset in subsets} == set(range(2, 8))
    assert search.path == []
