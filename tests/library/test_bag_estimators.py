"""Bags with named columns or symbols, instance scores, and regression."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from thesis.bags import BagClassifier, BagRegressor, Concept, Controls, averaging_kernel, to_bags
from thesis.bags.kernels import KERNELS


def with_witnesses(count=60, seed=0):
    """Bags with the columns a, b and c. A positive one has one instance far out along a, at a known place."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % 2
    bags = [pd.DataFrame(random.normal(size=(4, 3)), columns=list("abc")) for _ in y]
    places = random.integers(4, size=count)
    for bag, label, place in zip(bags, y, places, strict=True):
        bag.iloc[place, 0] += 8 * label
    return bags, y, places


def through_a_table(bags):
    return to_bags(pd.concat(bags, keys=range(len(bags)), names=["bag"]).reset_index(0), "bag")[0]


@pytest.mark.parametrize(
    "form", [list, through_a_table, lambda bags: pickle.loads(pickle.dumps(through_a_table(bags)))]
)
@pytest.mark.parametrize("estimator", [BagClassifier, BagRegressor])
def test_columns_are_matched_by_name(estimator, form):
    bags, y, _ = with_witnesses()
    model = estimator().fit(form(bags), y)
    assert model.feature_names_in_.tolist() == list("abc")
    expected = model.propositionalize([bag.to_numpy() for bag in bags])
    np.testing.assert_array_equal(model.propositionalize(form([bag[list("cba")] for bag in bags])), expected)
    with pytest.raises(ValueError, match=r"in only one: \['z', 'c'\]"):
        model.predict(form([bag.rename(columns={"c": "z"}) for bag in bags]))


def test_bags_of_one_call_are_matched_by_name():
    bags, y, _ = with_witnesses(10)
    mixed = [bag[list("bca")] if label else bag for bag, label in zip(bags, y, strict=True)]
    np.testing.assert_array_equal(averaging_kernel(mixed), averaging_kernel(bags))
    np.testing.assert_array_equal(averaging_kernel(bags, mixed[1:]), averaging_kernel(bags, bags[1:]))


def test_an_array_derived_from_a_named_bag_claims_no_names():
    bag = through_a_table(with_witnesses(2)[0])[0]
    assert copy.deepcopy(bag).feature_names == bag.feature_names == tuple("abc")
    assert bag[:, ::-1].feature_names is None
    assert type(bag + 1) is np.ndarray
    assert isinstance(bag.sum(), float)


def test_the_generators_bags_are_accepted_with_their_symbols():
    concept = Concept(Controls(m_pos=90, m_neg=10))
    (train, y), (test, y_test) = concept.sample(20), concept.sample(20)
    model = BagClassifier(standardize=False, gamma=0.2).fit(train, y)
    assert model.score(test, y_test) == 1
    np.testing.assert_allclose(model.propositionalize(test), averaging_kernel(test, train, gamma=0.2))
    assert cross_val_score(model, train.unpacked(), y, cv=2).min() == 1
    bare = [np.array(bag) for bag in test.unpacked()]
    with pytest.raises(ValueError, match="had symbols"):
        model.predict(bare)
    model.fit(bare, y_test)
    np.testing.assert_array_equal(model.decision_function(test), model.decision_function(bare))


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_highest_score_marks_the_instance_that_decided(kernel):
    model = BagClassifier(kernel).fit(*with_witnesses()[:2])
    bags, y, places = with_witnesses(seed=1)
    found = np.argmax(model.instance_scores(bags), axis=1)
    assert np.mean((found == places)[y == 1]) >= 0.9


def test_a_bags_output_is_the_mean_of_its_scores():
    bags, y, _ = with_witnesses()
    classifier, regressor = BagClassifier().fit(bags, y), BagRegressor().fit(bags, 100 * y)
    np.testing.assert_allclose(np.mean(classifier.instance_scores(bags), axis=1), classifier.decision_function(bags))
    np.testing.assert_allclose(np.mean(regressor.instance_scores(bags), axis=1), regressor.predict(bags))
    assert BagClassifier().fit(bags, np.arange(60) % 3).instance_scores(bags)[0].shape == (4, 3)


def test_regression_learns_a_mean_in_any_unit():
    bags = with_witnesses(120)[0]
    y = np.array([np.sin(bag.b).mean() for bag in bags])
    scores = cross_val_score(BagRegressor(), bags, y, cv=3)
    assert scores.min() > 0.8
    np.testing.assert_allclose(cross_val_score(BagRegressor(), bags, 1e6 * y + 1e9, cv=3), scores, atol=1e-3)
    with pytest.raises(ValueError, match="y contains NaN"):
        BagRegressor().fit(bags, np.r_[y[1:], np.nan])
