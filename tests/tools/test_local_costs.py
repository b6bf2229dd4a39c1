"""LocalSelector under a limit: it buys what helps, buys no noise, and quotes a score that holds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from thesis import LocalSelector

ASSAYS = {"tsh": 22.78, "t3": 11.41, "tt4": 14.51, "t4u": 11.41}


def fit(X, y, **options):
    return LocalSelector(random_state=0, **options).fit(X, y)


def columns_read(local):
    return set().union(*local.regions_.features)


def screening(rows, seed):
    """A rare disease, four dear assays and 16 cheap questions. q0 clears a false alarm, and q1 is a symptom."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame((random.random((rows, 16)) < 0.12).astype(int)).add_prefix("q")
    X["tsh"] = random.normal(size=rows)
    for name in ("t3", "tt4", "t4u"):
        X[name] = -0.4 * X.tsh + random.normal(size=rows)
    y = np.where(X.tsh < 1.3, 0, np.where(X.tt4 < -1.2, 2, np.where(X.q0 == 1, 0, 1)))
    X["q1"] = (random.random(rows) < np.where(y > 0, 0.25, 0.05)).astype(int)
    return X, y


@pytest.mark.parametrize(
    ("limit", "best_subset"),
    [(2, ["q1"]), (10, ["q1", "q0"]), (23.8, ["tsh", "q0"]), (30, ["tsh", "q0"]), (38.3, ["tsh", "tt4", "q0"])],
)
def test_it_is_not_behind_the_best_affordable_subset_and_buys_no_noise(limit, best_subset):
    X, y = screening(4000, 0)
    fresh, truth = screening(10_000, 1)
    local = fit(X, y, costs=ASSAYS, max_cost=limit)
    rival = fit(X[best_subset], y, include=best_subset)

    def auc(model, table):
        return roc_auc_score(truth, model.predict_proba(table), multi_class="ovr")

    assert local.mean_cost_ <= limit
    assert auc(local, fresh) > auc(rival, fresh[best_subset]) - 0.005
    assert local.score(fresh, truth) > rival.score(fresh[best_subset], truth) - 0.002
    assert columns_read(local) <= {"q0", "q1", *ASSAYS}


@pytest.mark.parametrize("options", [{"costs": ASSAYS}, {"max_cost": 3}])
def test_a_column_that_only_clears_false_alarms_is_read_if_it_can_be_afforded(options):
    assert columns_read(fit(*screening(4000, 2), **options)) == {"tsh", "tt4", "q0"}


def test_a_limit_that_no_useful_column_fits_is_left_unspent():
    X, y = screening(2000, 0)
    assert columns_read(fit(X.drop(columns=["q0", "q1"]), y, costs=ASSAYS, max_cost=10)) == set()


@pytest.mark.parametrize("n_levels", [40, 700])
def test_no_rule_learns_the_levels_of_a_noise_category_by_heart(n_levels):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(5000, 5))).add_prefix("x")
    y = X @ np.array([1.2, 1, 0.8, 0.6, 0.5]) + random.logistic(size=5000) > 0
    X["ticket"] = [f"T{number}" for number in random.integers(0, n_levels, 5000)]
    local = fit(X[:900], y[:900], max_cost=3)
    assert "ticket" not in columns_read(local)
    quoted = local.curve_.query("cost <= 3").score.max()
    assert r2_score(y[900:], local.predict_proba(X[900:])[:, 1]) > quoted - 0.1
    assert local.masks(X[900:]).sum(axis=1).mean() < 3.15


def test_a_category_that_matters_gets_no_rule_if_its_levels_are_too_small_to_place():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(4000, 4))).add_prefix("x")
    family = random.integers(0, 400, 4000)
    y = X.sum(axis=1) / 2 + 2 * random.normal(size=400)[family] + random.logistic(size=4000) > 0
    X["family"] = [f"F{number}" for number in family]
    local = fit(X[:1200], y[:1200], max_cost=2.5)
    assert not local.regions_.rule.str.contains("family").any()
    quoted = local.curve_.query("cost <= 2.5").score.max()
    assert r2_score(y[1200:], local.predict_proba(X[1200:])[:, 1]) > quoted - 0.1


@pytest.mark.parametrize("seed", range(3))
def test_a_dear_column_does_not_hide_an_affordable_pair(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(3000, 8)), columns=list("abcdefgh"))
    signal = 2 * np.sign(X.a * X.b) + rng.normal(size=3000)
    X["c"] = signal + 0.6 * X.c
    local = fit(X[:1200], signal[:1200] > 0, costs={"c": 20}, max_cost=3)
    assert roc_auc_score(signal[1200:] > 0, local.predict_proba(X[1200:])[:, 1]) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_half_of_a_pair_is_not_bought(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1200, 8)), columns=list("abcdefgh"))
    assert columns_read(fit(X, 2 * X.a * X.b + 0.8 * X.c + 0.5 * rng.normal(size=1200), max_cost=1)) == {"c"}
