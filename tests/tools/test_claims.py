"""A claim must stand beside a rich model of the other columns."""

import numpy as np
import pandas as pd
import pytest

from thesis import FuseSelector

pytestmark = pytest.mark.filterwarnings("ignore::thesis.ChanceWarning", "ignore::thesis.SelectionWarning")

TARGETS = {
    "a sum of log-normal columns": lambda X: np.exp(X[:, :3]).sum(axis=1),
    "a product and a line": lambda X: X[:, 0] * X[:, 1] + X[:, 2],
    "the largest of three": lambda X: 2 * X[:, :3].max(axis=1),
    "a wave in a sum": lambda X: np.sin(X[:, :3].sum(axis=1)) + X[:, :3].sum(axis=1) / 3,
}


def correlated(rng, rows=2000, columns=16):
    return np.sqrt(0.7) * rng.normal(size=(rows, 1)) + np.sqrt(0.3) * rng.normal(size=(rows, columns))


def claimed(X, y, **options):
    return set(FuseSelector(fdr=0.1, random_state=0, **options).fit(X, y).get_support(indices=True).tolist())


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_neighbours_do_not_pick_up_the_remainder(target):
    false_shares = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = correlated(rng)
        found = claimed(np.exp(X) if "log" in target else X, TARGETS[target](X) + 0.3 * rng.normal(size=len(X)))
        assert found >= {0, 1, 2}
        false_shares.append(1 - 3 / len(found))
    assert np.mean(false_shares) <= 0.1


def test_nor_do_the_neighbours_of_included_columns():
    rng = np.random.default_rng(0)
    X = correlated(rng)
    assert claimed(X, X[:, 0] * X[:, 1] + np.exp(X[:, 0]) + 0.3 * rng.normal(size=len(X)), include=[0, 1]) == {0, 1}


def test_a_column_that_is_a_curve_in_a_cause_is_not_claimed():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    X[:, 2] += X[:, 0] ** 2
    X[:, 3] += X[:, 0] * X[:, 1]
    assert claimed(X, (X[:, 0] + X[:, 1]) ** 2 + 0.3 * rng.normal(size=3000)) == {0, 1}


@pytest.mark.slow
def test_nor_are_columns_that_follow_a_cause_with_a_slope_for_each_level():
    false_shares = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, level = pd.DataFrame(rng.normal(size=(3000, 12))), rng.integers(6, size=3000)
        X[0] = pd.Categorical(level)
        for column in range(3, 9):
            X[column] += rng.normal(size=6)[level] * X[1]
        found = claimed(X, np.array([2, -1, 1, 0, 3, -2])[level] * X[1] + 0.5 * X[2] + rng.normal(size=3000))
        false_shares.append(len(found - {0, 1, 2}) / len(found))
    assert np.mean(false_shares) <= 0.1


def test_parities_categories_and_families_of_copies_are_still_claimed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 10)))
    X[3] = pd.Categorical(rng.choice(list("abcde"), 1500))
    X[5] = X[4] + 0.05 * X[5]
    y = np.sign(X[0] * X[1] * X[2]) + X[3].isin(["b", "d"]) + X[4] + 0.5 * rng.normal(size=1500)
    X.loc[::7, 4:5] = np.nan
    assert claimed(X, y) in ({0, 1, 2, 3, 4}, {0, 1, 2, 3, 5})


@pytest.mark.parametrize("order", [3, 4])
def test_every_member_of_a_parity_of_flags_is_claimed(order):
    X = np.random.default_rng(0).integers(2, size=(800, 12))
    assert claimed(X, X[:, :order].sum(axis=1) % 2) == set(range(order))


def test_noisy_measures_of_one_cause_keep_a_claim():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        cause, X = rng.normal(size=200), rng.normal(size=(200, 12))
        X[:, :4] = cause[:, None] + 0.4 * X[:, :4]
        assert claimed(X, cause + rng.normal(size=200)) & {0, 1, 2, 3}


def test_so_do_many_strong_markers_in_a_short_table():
    n_found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(60, 500)), np.arange(60) % 2
        X[:, :40] += 2.5 * y[:, None]
        selector = FuseSelector(fdr=0.1, max_iter=8, random_state=0).fit(X, y)
        n_found += selector.support_[:40].any()
    assert n_found == 10


def test_a_table_of_categories_alone_has_claims_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcd"), (400, 5)))
    assert claimed(X, (X[1] == "a") + 0.7 * (X[3] > "b") + 0.5 * rng.normal(size=400)) == {1, 3}
