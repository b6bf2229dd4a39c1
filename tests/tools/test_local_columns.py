"""LocalSelector reads levels, names, indices and many rows as the other estimators do."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from thesis import LocalSelector
from thesis.tools.core import dataset
from thesis.tools.local.rules import rule_on_levels

pytestmark = pytest.mark.filterwarnings("ignore::thesis.SelectionWarning")


def fit(X, y, **options):
    return LocalSelector(random_state=0, **options).fit(X, y)


def sites(n_sites, switched, rows=3000):
    """At the `switched` sites b matters, and elsewhere c does, with a sign that depends on the site."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 2)), columns=["b", "c"]).assign(site=random.integers(0, n_sites, rows))
    y = np.where(X.site.isin(switched), X.b, np.where(X.site == 1, -X.c, X.c)) > 0
    return X.astype({"site": "category"}), y


@pytest.fixture(scope="module")
def three_sites():
    X, y = sites(3, [0])
    return fit(X, y), X, y


def test_a_level_is_the_same_as_a_float_and_with_blanks_around_it(three_sites):
    local, X, y = three_sites
    assert local.score(X, y) > 0.98
    codes = X.site.astype(int)
    for site in (codes.astype(float), codes.astype(float).astype("category"), " " + codes.astype(str) + " "):
        np.testing.assert_array_equal(local.predict_proba(X.assign(site=site)), local.predict_proba(X))
    assert [local.measure_next({"site": site}) for site in (0, 0.0, "0 ", 1.0)] == ["b", "b", "b", "c"]


@pytest.mark.parametrize("switched", [range(2, 8), range(2, 16)])
def test_a_switch_on_twenty_sites_is_found_and_an_unseen_site_goes_with_the_larger_side(switched):
    X, y = sites(20, switched)
    local = fit(X, y)
    np.testing.assert_array_equal(local.masks(X)[:, 0], X.site.isin(switched))
    assert local.measure_next({"site": "new"}) == ("b" if len(switched) > 10 else "c")


def test_a_rare_level_goes_with_the_larger_side():
    values = pd.Series(["a"] * 10 + ["rare"] + ["b"] * 30)
    loss_if_left = np.where(values == "b", 1.0, -1.0)
    for sign in (1, -1):
        assert rule_on_levels(0, values, sign * loss_if_left).levels == ("a",)


def test_the_model_knows_the_effects_of_a_hundred_shops():
    random = np.random.default_rng(0)
    shop = random.integers(0, 100, 6000)
    X = pd.DataFrame({"shop": [f"S{number}" for number in shop], "a": random.normal(size=6000)})
    y = 2 * random.normal(size=100)[shop] + X.a + random.normal(0, 0.5, 6000)
    local = fit(X[:3000], y[:3000])
    assert local.score(X[3000:], y[3000:]) > max(0.9, local.curve_.score.max() - 0.03)
    assert np.isfinite(local.predict(X[:2].assign(shop=["new", None]))).all()


def test_whole_numbers_that_name_columns_are_names():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), columns=[1, 2, 3, 4])
    X[2] = X[1] + 0.2 * X[2]
    y = X[1] > 0
    local = fit(X, y, costs={1: 100}, max_cost=1)
    assert local.regions_.features.tolist() == [[2]]
    with pytest.raises(ValueError, match="another order"):
        local.predict(X[[4, 3, 2, 1]])


def test_text_that_is_no_plain_number_is_refused():
    crp = np.random.default_rng(0).lognormal(3.8, 1, 300).round(1)
    for column in (crp, crp.astype(str)):
        local = fit(pd.DataFrame({"crp": column}), np.log(crp))
        with pytest.raises(ValueError, match=">200"):
            local.predict(pd.DataFrame({"crp": ["12.5", ">200"]}))


def test_an_index_in_another_order_is_aligned_or_refused(three_sites):
    local, X, y = three_sites
    labels = pd.Series(y)
    shuffled = X.sort_values("b")
    with pytest.raises(ValueError, match="another order"):
        fit(shuffled, labels)
    with pytest.raises(ValueError, match="rows and y have the same index"):
        local.score(shuffled, labels)
    with pytest.raises(ValueError, match="rows and sample_weight have the same index"):
        local.score(shuffled, labels[shuffled.index], sample_weight=labels + 1.0)
    with pytest.warns(UserWarning, match="aligned here"):
        assert local.score(shuffled.rename(index=str), labels.rename(index=str)) == local.score(X, y)


def test_a_sample_of_many_rows_keeps_shares_costs_and_chances(monkeypatch):
    monkeypatch.setattr(dataset, "MOST_ROWS", 12_000)
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(60_000, 4)), columns=[*"abcd"])
    y = random.random(len(X)) < expit(1.5 * np.where(X.a > 0, X.b + 0.5, X.c - 1) - 3.3)
    local = fit(X, y, max_cost=1.7)
    assert len(local.regions_) > 1
    np.testing.assert_allclose(local.regions_.share, np.bincount(local.apply(X)) / len(X), atol=0.02)
    assert local.mean_cost_ == pytest.approx(local.masks(X).sum(axis=1).mean(), abs=0.03)
    assert local.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
