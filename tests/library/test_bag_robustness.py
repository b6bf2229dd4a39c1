"""Bag estimators under their defaults: wild values, totals, missing labels, masks, indexes and many bags."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from thesis.bags import BagClassifier, BagRegressor, averaging_kernel, held_out, machine, to_bags
from thesis.bags.kernels import KERNELS
from thesis.tools.construction.instances import INSTANCES, as_tables

ESTIMATORS = [BagClassifier, BagRegressor]
SIGNALS = {
    "normal": lambda rng, size, label: rng.normal(1.2 * label, size=size),
    "sparse": lambda rng, size, label: rng.random(size) < 0.005 + 0.25 * label,
    "heavy": lambda rng, size, label: rng.lognormal(2 * label, 1.5, size),
}


def draw(count, seed, signal="normal"):
    """The first column tells the label. Two are noise, and the last is constant."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    sizes = rng.integers(5, 15, count)
    return [
        np.c_[SIGNALS[signal](rng, size, label), rng.normal(size=(size, 2)), np.ones(size)]
        for size, label in zip(sizes, y, strict=True)
    ], y


def with_cell(bags, value, column=0):
    first = bags[0].copy()
    first[0, column] = value
    return [first, *bags[1:]]


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_one_wild_cell_or_bag_does_no_harm(kernel, signal):
    (bags, y), test = draw(120, 0, signal), draw(300, 1, signal)
    clean = BagClassifier(kernel).fit(bags, y).score(*test)
    assert clean > 0.75
    large = np.random.default_rng(2).normal(size=(1500, 4))
    spoilt = [with_cell(bags, -9999), with_cell(bags, 1e200), with_cell(bags, 9999, column=3)]
    spoilt += [[odd, *bags[1:]] for odd in (large * [300, 1, 1, 1], large + 50)]
    for train in spoilt:
        assert BagClassifier(kernel).fit(train, y).score(*test) > clean - 0.05


def test_rare_classes_far_from_the_rest_are_not_taken_for_wild():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [120, 12, 12])
    train, test = ([rng.normal(100 * label, size=(4, 1)) for label in y] for _ in range(2))
    assert BagClassifier().fit(train, y).score(test, y) == 1


def test_a_class_of_one_bag_may_have_a_weight():
    bags, y = draw(40, 0)
    y[-1] = 2
    assert len(BagClassifier(class_weight={2: 3.0}).fit(with_cell(bags, 999), y).classes_) == 3
    with pytest.raises(ValueError, match="class_weight"):
        BagClassifier(class_weight={7: 3.0}).fit(bags, y)


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_gamma_follows_the_scale_of_values_that_are_not_standardised(unit):
    bags, y = draw(60, 0)
    scaled = [unit * bag for bag in bags]
    expected = BagClassifier(standardize=False).fit(bags, y).decision_function(bags)
    found = BagClassifier(standardize=False).fit(scaled, y).decision_function(scaled)
    np.testing.assert_allclose(found, expected, atol=1e-2)


@pytest.mark.parametrize("wild", [None, 999, -1e18])
@pytest.mark.parametrize(("pool", "norm"), [(np.mean, "size"), (np.sum, None)])
def test_a_mean_and_a_total_are_learnt_despite_a_wild_target(pool, norm, wild):
    bags, test = draw(150, 0)[0], draw(150, 1)[0]
    y, y_test = ([pool(bag[:, 1] + 3) for bag in side] for side in (bags, test))
    model = BagRegressor().fit(bags, [wild or y[0], *y[1:]])
    assert model.norm_ == norm
    assert model.score(test, y_test) > 0.9


def test_a_total_is_learnt_beside_one_huge_bag_and_from_a_sample_of_the_bags(monkeypatch):
    monkeypatch.setattr(held_out, "_MOST_BAGS", 60)
    bags, test = [np.random.default_rng(2).normal(size=(2000, 4)), *draw(150, 0)[0]], draw(150, 1)[0]
    y, y_test = ([np.sum(bag[:, 1] + 3) for bag in side] for side in (bags, test))
    assert BagRegressor().fit(bags, y).score(test, y_test) > 0.9


@pytest.mark.parametrize(
    "labels",
    [
        [np.nan, "a", "b", "a"],
        [None, "a", "b", "a"],
        [None, 0, 1, 0],
        np.array([np.nan, "a", "b", "a"]),
        pd.Series([None, "a", "b", "a"], dtype="string"),
        pd.Categorical([None, "a", "b", "a"]),
        pd.array([None, 0, 1, 0], dtype="Int64"),
        np.ma.masked_equal([-1, 0, 1, 0], -1),
        list(np.ma.masked_equal([-1, 0, 1, 0], -1)),
    ],
)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_missing_label_is_refused(estimator, labels):
    bags, y = draw(4, 0)
    with pytest.raises(ValueError, match="missing label"):
        estimator().fit(bags, labels)
    with pytest.raises(ValueError, match="missing label"):
        estimator().fit(bags, y).score(bags, labels)


def padded_in_front(bags):
    padded = np.ma.array(np.zeros((len(bags), 15, 4)), mask=True)
    for rows, bag in zip(padded, bags, strict=True):
        rows[-len(bag) :] = bag
    return padded


@pytest.mark.parametrize("form", [np.ma.array, list, lambda padded: [list(bag) for bag in padded]])
def test_masked_rows_are_no_instances(form):
    bags, y = draw(30, 0)
    padded = form(padded_in_front(bags))
    np.testing.assert_array_equal(averaging_kernel(padded), averaging_kernel(bags))
    pd.testing.assert_frame_equal(as_tables(padded).related[INSTANCES], as_tables(bags).related[INSTANCES])
    for estimator in ESTIMATORS:
        model, expected = estimator().fit(padded, y), estimator().fit(bags, y)
        np.testing.assert_array_equal(model.predict(padded), expected.predict(bags))
        scores = model.instance_scores(padded)[0]
        assert (len(scores), scores.count()) == (15, len(bags[0]))
        np.testing.assert_array_equal(scores[-len(bags[0]) :], expected.instance_scores(bags)[0])


@pytest.mark.parametrize("dtype", [int, float])
def test_a_masked_value_is_missing(dtype):
    bags = [np.ma.masked_equal(np.array(bag, dtype), 0) for bag in ([[1, 0], [0, 0]], [[2, 3]])]
    assert as_tables(bags).related[INSTANCES].x1.isna().tolist() == [True, False]
    with pytest.raises(ValueError, match=r"Bag 0 .* partly masked"):
        BagClassifier().fit(bags, [0, 1])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_labels_and_weights_are_aligned_by_key_in_a_score(estimator):
    arrays, labels = draw(40, 0)
    table = pd.DataFrame(np.concatenate(arrays)).assign(bag=np.repeat(np.arange(40), list(map(len, arrays))))
    bags, sizes = to_bags(table, "bag")
    y = pd.Series(labels, sizes.index)
    model = estimator().fit(bags, y)
    with pytest.warns(UserWarning, match="aligned"):
        assert model.score(bags, y[::-1], sizes.sort_values()) == model.score(bags, y, sizes)
    with pytest.raises(ValueError, match="does not hold each"):
        model.score(bags[:20], y[20:])
    with pytest.raises(ValueError, match="same index in another order"):
        model.score(bags, y, sizes.rename_axis(None)[::-1])
    with pytest.raises(ValueError, match="same index in another order"):
        model.fit(pd.Series(arrays)[::-1], pd.Series(labels))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_fitted_model_holds_no_gram_matrix(estimator):
    model = estimator("min-max").fit(*draw(600, 0))
    assert "gram" not in vars(model.kernel_)
    assert model.kernel_.gram.shape == (600, 600)
    assert len(pickle.dumps(model)) < model.kernel_.gram.nbytes / 4


def test_too_many_bags_are_refused():
    bags, y = np.zeros((50_000, 1, 1)), np.arange(50_000) % 2
    for call in (BagClassifier().fit, BagRegressor().fit, lambda bags, _: averaging_kernel(bags)):
        with pytest.raises(ValueError, match="limit is 20,000"):
            call(bags, y)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_many_bags_are_predicted_a_few_at_a_time(estimator, monkeypatch):
    model, bags = estimator().fit(*draw(500, 0)), [bag[:1] for bag in draw(2000, 1)[0]]
    expected = model.predict(bags)
    monkeypatch.setattr(machine, "_CHUNK", 64)
    tracemalloc.start()
    found, peak = model.predict(bags), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert peak < 8 * 500 * 2000 / 2
