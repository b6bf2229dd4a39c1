import functools

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from thesis.data import generated
from thesis.evaluation import baselines, cfs, judge, svm
from thesis.studies.curves.units import redundancy

DATA = generated.parity(400, 4, 2)
X, Y, TRAIN, TEST = DATA["X"], DATA["y"], np.arange(250), np.arange(250, 400)


def test_distances_and_kernel_agree_with_numpy():
    distances, gram = np.empty((2, 400, 400), np.float32)
    svm.squared_distances(np.ascontiguousarray(X.T, np.float32), distances)
    svm.gaussian(distances.ravel(), 3.0, gram.ravel())
    np.testing.assert_allclose(distances, euclidean_distances(X, squared=True), atol=1e-4)
    np.testing.assert_allclose(gram, rbf_kernel(X, gamma=3.0), atol=1e-6)


@pytest.mark.parametrize("gamma", [0.02, 0.5, 5])
def test_solver_agrees_with_scikit_learn_on_held_out_rows(gamma):
    gram = rbf_kernel(X, gamma=gamma).astype(np.float32)
    path = judge._path(gram, Y.astype(np.float32), TEST, judge.COSTS)
    for cost, (_, decision, _) in zip(judge.COSTS, path, strict=True):
        expected = SVC(C=cost, gamma=gamma).fit(X[TRAIN], Y[TRAIN]).decision_function(X[TEST])
        np.testing.assert_allclose(decision[TEST], expected, atol=0.08)


def test_judge_agrees_with_a_grid_search():
    ours = judge.Judge(X, Y, TRAIN, TEST)
    Z = (X - X[TRAIN].mean(axis=0)) / X[TRAIN].std(axis=0)
    grid = {"C": judge.COSTS, "gamma": [g / 4 for g in judge.GAMMAS]}
    folds = [(np.setdiff1d(TRAIN, held), held) for held in ours.folds]
    theirs = GridSearchCV(SVC(), grid, cv=folds).fit(Z[TRAIN], Y[TRAIN]).predict(Z[TEST])
    assert np.mean(ours.predict(range(4)) == theirs) > 0.96


def test_judge_learns_nothing_from_test_rows_and_judges_a_subset_once():
    first = judge.Judge(X, Y, TRAIN, TEST)
    other_X, other_y = X.copy(), Y.copy()
    other_X[TEST[1:]] *= 100
    other_y[TEST] *= -1
    assert np.array_equal(first._scaled([0, 1])[:251], judge.Judge(other_X, Y, TRAIN, TEST)._scaled([0, 1])[:251])
    assert np.array_equal(first.predict([0, 1]), judge.Judge(X, other_y, TRAIN, TEST).predict([0, 1]))
    assert first.predict([1, 0]) is first.predict([0, 1])


def test_bins_follow_the_classes_and_noise_gets_none():
    y = np.repeat([-1, 1, -1], 40)
    bins = cfs.binned(np.c_[np.arange(120), np.random.default_rng(0).random(120), np.ones(120)], y)
    assert bins.T.tolist() == [np.repeat([0, 1, 2], 40).tolist(), [0] * 120, [0] * 120]
    assert sorted(cfs.cfs(X, Y, 4)) == [0, 1, 2, 3]  # XOR: no column has a cut


def test_cfs_follows_halls_merit():
    data = generated.redundant(200, 45)
    bins = cfs.binned(data["X"], data["y"])
    columns = [*bins.T, data["y"]]
    r = functools.cache(lambda a, b: normalized_mutual_info_score(columns[a], columns[b]))

    def merit(F):
        k = len(F)
        r_ff = sum(r(a, b) for a in F for b in F if a < b) / max(k * (k - 1) / 2, 1)
        return k * np.mean([r(-1, f) for f in F]) / np.sqrt(k + k * (k - 1) * r_ff)

    chosen = []
    for _ in range(6):
        chosen.append(max(set(np.flatnonzero(bins.any(axis=0))) - set(chosen), key=lambda f: merit([*chosen, f])))
    assert cfs.cfs(data["X"], data["y"], 6).tolist() == chosen


def test_lasso_starts_like_the_lasso_and_goes_on_when_the_path_ends():
    data = generated.linear(30, 100)
    order = baselines.lasso(data["X"], data["y"], 100)
    assert sorted(order) == list(range(100))
    active = np.flatnonzero(Lasso(alpha=0.3).fit(data["X"] / data["X"].std(axis=0), data["y"]).coef_)
    assert len(active) > 1
    assert set(order[: len(active)]) == set(active)


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_column_do_not_change_the_lassos_order(seed):
    rng = np.random.default_rng(seed)
    plain, target = rng.standard_normal((40, 100)), rng.standard_normal(40)
    copied = np.c_[plain, plain, -3 * plain + 1]
    assert baselines.lasso(copied, target, 35).tolist() == baselines.lasso(plain, target, 35).tolist()


def test_redundancy_is_one_for_copies_and_near_zero_for_independent_columns():
    assert redundancy(X[:, [0, 0, 1, 1]]) == pytest.approx(1)
    assert redundancy(X) < 0.15
