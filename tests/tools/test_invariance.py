"""What must change no selection: the coding of classes, the target's unit, and the order of indexed rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from thesis import FuseConstructor, FuseSelector, LocalSelector, SelectionWarning
from thesis.construction import RelatedTables

pytestmark = pytest.mark.filterwarnings("ignore::thesis.ChanceWarning", "ignore::thesis.SelectionWarning")
seeded = settings(max_examples=5, derandomize=True, deadline=None)
seeds = st.integers(0, 10_000)


def ranking(X, y, **options):
    selector = FuseSelector(random_state=0, **options).fit(X, y)
    return selector.task_, selector.ranking_.tolist(), selector.support_.tolist()


def regions(X, y):
    local = LocalSelector(random_state=0).fit(X, y)
    return local.task_, local.regions_.rule.tolist(), local.regions_.features.tolist()


def classes(rng, n_classes, rows=160, columns=30):
    """Many columns part the lower codes from the higher, and one column each marks a class."""
    y = rng.permutation(np.arange(rows) % n_classes)
    X = rng.normal(size=(rows, columns))
    X[:, -10:] += 2 * (y >= n_classes / 2)[:, None]
    X[:, :n_classes] += 2 * (y[:, None] == np.arange(n_classes))
    return X, y


@seeded
@given(seeds, st.sampled_from([2, 3, 4, 6, 12]))
def test_recoding_the_classes(seed, n_classes):
    rng = np.random.default_rng(seed)
    X, y = classes(rng, n_classes)
    codes = rng.permutation(n_classes)
    expected = ranking(X, y)
    assert expected[0] == "classification"
    for labels in (codes, 10.0 * codes + 5, np.array([f"class {code}" for code in codes])):
        assert ranking(X, labels[y]) == expected


def test_recoding_the_classes_of_a_local_selection():
    X, y = classes(np.random.default_rng(0), 4, rows=400, columns=16)
    assert regions(X, y) == regions(X, np.array([2, 0, 3, 1])[y]) == regions(X, np.array(list("dbca"))[y])


@pytest.mark.slow
def test_the_constructor_reads_classes_and_counts_from_the_records():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(240) % 12)
    orders = pd.DataFrame({"id": np.repeat(np.arange(240), 3)})
    orders[list("abcd")] = rng.normal(0, 2, (12, 4))[y[orders.id]] + rng.normal(size=(720, 4))
    X = RelatedTables(pd.DataFrame({"id": range(240)}), {"orders": orders}, "id")
    fits = [
        FuseConstructor(max_features=3, random_state=0).fit(X, codes[y])
        for codes in (np.arange(12), rng.permutation(12))
    ]
    assert [fit.task_ for fit in fits] == ["classification"] * 2
    assert fits[0].get_feature_names_out().tolist() == fits[1].get_feature_names_out().tolist()
    rating = pd.qcut(orders.groupby("id").a.mean() + rng.normal(size=240), 5, labels=False).to_numpy()
    assert FuseConstructor(max_features=1, random_state=0).fit(X, rating).task_ == "regression"


@seeded
@given(seeds, st.sampled_from(["a measure", "a rating", "a count"]), st.sampled_from([1e-9, 0.1, 12, 1e9]))
def test_changing_the_targets_unit(seed, kind, unit):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 15))
    latent = X[:, 0] + 0.6 * X[:, 1] + 0.4 * X[:, 2] + 0.5 * rng.normal(size=300)
    y = {"a measure": latent, "a rating": pd.qcut(latent, 5, labels=False), "a count": rng.poisson(np.exp(latent / 2))}
    expected = ranking(X, y[kind])
    assert expected[0] == "regression"
    assert ranking(X, unit * y[kind] + 32 * unit) == expected


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_mean_absolute_error"])
def test_the_unit_does_not_matter_to_a_users_metric(scoring):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 10))
    y = X[:, 1] + X[:, 2] + 0.5 * X[:, 3] + 0.3 * rng.normal(size=300)
    for unit in (1e-12, 1, 1e12):
        selector = FuseSelector(estimator=Ridge(), scoring=scoring, random_state=0).fit(X, y * unit)
        assert selector.get_support(indices=True).tolist() == [1, 2, 3]


@seeded
@given(seeds, st.sampled_from(["independent", "replicates", "a series"]), st.booleans())
def test_reordering_rows_with_their_index(seed, dependence, is_dated):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(300, 21))
    if dependence == "replicates":
        values = values[np.arange(300) // 5] + 0.3 * rng.normal(size=(300, 21))
    if dependence == "a series":
        values = lfilter([1], [1, -0.9], values, axis=0)
    X = pd.DataFrame(values[:, 1:], pd.date_range("2020-01-01", periods=300) if is_dated else None).add_prefix("x")
    y = X.x0 + X.x1 + values[:, 0] > 0
    order = rng.permutation(300)
    assert ranking(X.iloc[order], y.iloc[order]) == ranking(X, y)
    assert regions(X.iloc[order], y.iloc[order]) == regions(X, y)


@pytest.mark.parametrize("estimator", [FuseSelector, LocalSelector])
@pytest.mark.parametrize("argument", ["y", "groups", "sample_weight"])
def test_an_index_in_another_order_is_aligned_if_it_holds_keys_and_otherwise_refused(estimator, argument):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 5))).add_prefix("x")
    given = {"y": X.x3 + rng.normal(size=200), "groups": X.x0.round(1), "sample_weight": X.x1.abs()}
    with pytest.raises(ValueError, match=f"The rows and {argument} have the same index in another order"):
        estimator().fit(X, **given | {argument: given[argument][::-1]})

    X = X.rename_axis("patient")
    given = {name: values.rename_axis("patient") for name, values in given.items()}
    expected = estimator(random_state=0).fit(X, **given)
    with pytest.warns(SelectionWarning, match=f"{argument} is indexed by key"):
        aligned = estimator(random_state=0).fit(X, **given | {argument: given[argument][::-1]})
    scores = "size_scores_" if estimator is FuseSelector else "curve_"
    pd.testing.assert_frame_equal(getattr(aligned, scores), getattr(expected, scores))


@pytest.mark.parametrize("estimator", [FuseSelector, LocalSelector])
def test_a_pipeline_refuses_keys_in_another_order(estimator):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3))).rename_axis("patient")
    with pytest.raises(ValueError, match="next step goes by position"):
        make_pipeline(estimator(), Ridge()).fit(X, X[0][::-1])
