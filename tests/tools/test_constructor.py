"""FuseConstructor as a user meets it. Data are small, and most fits run few iterations."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from engines import run_sql
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from thesis import ChanceWarning, FuseConstructor, SelectionWarning
from thesis.bags import Concept, Controls, to_bags
from thesis.construction import RelatedTables, UnmatchedKeysWarning
from thesis.data.related import RULES

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def quick(*args, **options):
    return FuseConstructor(*args, **{"max_iter": 12, "random_state": 0, **options})


def shop(count=600, seed=0):
    """Customers, some without orders, and the values of two queries."""
    random = np.random.default_rng(seed)
    owner = random.permutation(np.repeat(np.arange(count), random.poisson(5, count)))
    orders = pd.DataFrame({"id": owner, "kind": random.choice(["gift", "refund", "sale"], len(owner))})
    orders = orders.assign(amount=random.integers(0, 100, len(owner)), weight=random.normal(size=len(owner)))
    orders.loc[random.random(len(owner)) < 0.1, "weight"] = np.nan
    main = pd.DataFrame({"id": range(count), "age": random.integers(18, 80, count)})
    refunds = np.bincount(owner, (orders.kind == "refund") & (orders.amount > 60), count)
    return main, orders, refunds, np.bincount(owner, orders.weight.fillna(0), count)


def related(main, orders):
    return RelatedTables(main, {"orders": orders}, "id")


def as_bags(main, orders):
    columns = orders.drop(columns="id")
    return [columns[orders.id == key] for key in main.id]


@pytest.mark.parametrize("rule", RULES)
def test_two_queries_are_found_under_each_rule(rule):
    main, orders, refunds, weight = shop(1800)
    X, y = related(main, orders), RULES[rule](refunds > 0, weight > 0)
    constructor = quick().fit(X[:1200], y[:1200])
    assert len(constructor.features_) <= 4
    assert constructor.features_.set.tolist()[:2] == [1, 1]
    Z = constructor.transform(X)
    assert DecisionTreeClassifier(random_state=0).fit(Z[:1200], y[:1200]).score(Z[1200:], y[1200:]) > 0.97


def test_the_tree_grows_a_query_that_the_screens_do_not_hold():
    main, orders, *_ = shop(1200)
    y = np.bincount(orders.id, (orders.kind == "sale") & (orders.amount > 30) & (orders.weight <= 0), 1200) > 0
    grown, screened = (quick(1, max_iter=count).fit(related(main, orders), y) for count in (12, 0))
    assert grown.features_.feature[0].startswith('exists(orders where kind = "sale" and ')
    assert np.mean(grown.transform(related(main, orders))[:, 0] == y) > 0.99
    assert screened.features_.feature[0].count(" and ") < 2


def test_a_number_is_explained_by_a_query_and_a_column_of_the_main_table():
    main, orders, refunds, _ = shop()
    constructor = quick(2).fit(related(main, orders), refunds + main.age / 20)
    assert constructor.task_ == "regression"
    assert set(constructor.features_.feature) == {"age", 'count(orders where kind = "refund" and amount > 60)'}


def test_each_of_several_classes_gets_its_feature():
    main, orders, refunds, weight = shop()
    y = np.where(refunds > 0, "refunds", np.where(weight > 0, "heavy", "light"))
    pipeline = make_pipeline(quick(), DecisionTreeClassifier(random_state=0))
    assert cross_val_score(pipeline, related(main, orders), y, cv=2).min() > 0.93


def test_a_second_related_table_is_searched():
    main, orders, *_ = shop(300)
    visits = pd.DataFrame({"visitor": np.repeat(main.id, main.id % 4)})
    X = RelatedTables(main, {"orders": orders, "visits": visits}, "id", foreign_key={"visits": "visitor"})
    constructor = quick().fit(X, main.id % 4 > 1)
    assert constructor.features_.feature.tolist() == ["count(visits)"]
    with pytest.raises(ValueError, match="'visits', which was given to fit, is missing"):
        constructor.transform(related(main, orders))


@pytest.fixture(scope="module")
def fitted():
    main, orders, refunds, weight = shop(150)
    bags, y = as_bags(main, orders), refunds + weight
    return quick(8).fit(bags, y), bags, y


def test_a_row_transforms_the_same_alone_reordered_or_pickled(fitted):
    constructor, bags, _ = fitted
    bags = [*bags[:20], bags[0][:0]]
    Z = constructor.transform(bags)
    assert Z.shape == (21, 8)
    assert np.isfinite(Z).all()
    np.testing.assert_array_equal(np.vstack([constructor.transform([bag]) for bag in bags]), Z)
    np.testing.assert_array_equal(constructor.transform([bag.iloc[:, ::-1] for bag in bags]), Z)
    np.testing.assert_array_equal(constructor.transform([bag.to_numpy().tolist() for bag in bags]), Z)
    np.testing.assert_array_equal(constructor.transform([pl.from_pandas(bag) for bag in bags]), Z)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(constructor)).transform(bags), Z)


def test_one_seed_gives_one_result(fitted, capsys):
    constructor, bags, y = fitted
    frame = clone(constructor).set_params(verbose=True).set_output(transform="pandas").fit_transform(bags, y)
    assert frame.columns.tolist() == constructor.features_.feature.tolist()
    np.testing.assert_array_equal(frame, constructor.transform(bags))
    assert "searching" in capsys.readouterr().err


def test_without_filling_the_mean_of_nothing_is_missing():
    main, orders, *_ = shop(200)
    y = orders.groupby("id").amount.mean().reindex(main.id).fillna(50)
    constructor = quick(1, fill_missing=False).fit(related(main, orders), y)
    expected = orders.groupby("id").amount.mean().reindex(main.id)
    assert expected.isna().any()
    np.testing.assert_allclose(constructor.transform(related(main, orders))[:, 0], expected)


def test_nearness_to_a_prototype_finds_a_ball():
    random = np.random.default_rng(0)
    bags, y = random.uniform(-1, 1, (160, 6, 8)), np.arange(160) % 2
    bags[y == 1, 0] = random.normal(0.2, 0.1, (80, 8))
    constructor = quick().fit(list(bags[:80]), y[:80])
    assert constructor.features_.feature[0] == "distance(instances to prototype 1)"
    assert np.abs(constructor.prototypes_.loc[1] - 0.2).max() < 0.4
    Z = constructor.transform(bags)
    assert DecisionTreeClassifier(random_state=0).fit(Z[:80], y[:80]).score(Z[80:], y[80:]) > 0.9


def test_bags_of_the_generator_and_of_a_long_table_are_accepted():
    concept = Concept(Controls(m_pos=6, m_neg=6, M_pos=10, M_neg=10, P=4, P_m=2, d=5, alphabet=3))
    (train, y), (test, y_test) = concept.sample(80), concept.sample(80)
    assert make_pipeline(quick(), DecisionTreeClassifier(random_state=0)).fit(train, y).score(test, y_test) > 0.8
    table = shop(100)[1].drop(columns="kind")
    bags = to_bags(table, "id")[0]
    constructor = quick(1).fit(bags, [bag[:, 0].max() for bag in bags])
    assert constructor.features_.feature.tolist() == ["max(amount of instances)"]
    swapped = to_bags(table[["weight", "id", "amount"]], "id")[0]
    np.testing.assert_array_equal(constructor.transform(swapped), constructor.transform(bags))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_a_warning_even_if_groups_repeat_it(seed):
    main, orders, *_ = shop(60, seed)
    y = np.random.default_rng(seed).integers(2, size=60)
    with pytest.warns(ChanceWarning):
        constructor = quick().fit(as_bags(main, orders) * 3, np.tile(y, 3), groups=np.tile(main.id, 3))
    assert not constructor.beats_chance_


def test_a_target_left_in_the_main_table_gets_a_warning_and_one_out_of_order_is_refused():
    main, orders, refunds, _ = shop(100)
    y = pd.Series(refunds > 0)
    with pytest.warns(SelectionWarning, match="Column 'left' alone explains 100%"):
        quick(max_iter=0).fit(related(main.assign(left=y), orders), y)
    with pytest.raises(ValueError, match="The rows and y have the same index in another order"):
        quick(max_iter=0).fit(related(main, orders), y[::-1])
    with pytest.raises(ValueError, match="The rows and groups have the same index in another order"):
        quick(max_iter=0).fit(related(main, orders), y, groups=pd.Series(np.arange(100) // 2)[::-1])


def test_the_rounding_errors_of_a_constant_sum_are_no_feature():
    random = np.random.default_rng(0)
    bags = [charges - charges.mean() for charges in random.normal(size=(60, 5, 1))]
    y = [np.cumsum(bag.astype(np.float32))[-1] > 0 for bag in bags]  # as the search adds them
    with warnings.catch_warnings(action="ignore", category=ChanceWarning):
        names = set(quick(4, max_iter=1).fit(bags, y).features_.feature)
    assert not names & {"sum(x0 of instances)", "mean(x0 of instances)"}


def test_a_spent_budget_still_gives_features_and_says_so():
    main, orders, refunds, _ = shop(200)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        constructor = quick(max_time=1e-6, max_iter=10**7).fit(related(main, orders), refunds > 0)
    assert "cut the search short" in str(caught[0].message)
    assert len(constructor.features_) >= 1


def dated_shop(dated):
    """Each customer twice, with two cut-offs. The target counts the orders of the 30 days up to the cut-off."""
    random = np.random.default_rng(0)
    main = pd.DataFrame({"id": np.arange(400) // 2, "until": np.tile([60, 90], 200)})
    orders = pd.DataFrame({"id": random.integers(200, size=3000), "day": random.integers(120, size=3000)})
    ages = main.reset_index().merge(orders, on="id").eval("age = until - day")
    y = np.bincount(ages["index"], ages.age.between(0, 30), 400)
    if dated:
        main["until"], orders["day"] = (pd.to_datetime(days, unit="D") for days in (main.until, orders.day))
    return main, orders, y


@pytest.mark.parametrize("dated", [False, True])
def test_records_after_the_cut_off_are_never_seen(dated):
    main, orders, y = dated_shop(dated)
    X = RelatedTables(main, {"orders": orders}, "id", time="day", cutoff="until", same_day=True)
    with pytest.warns(SelectionWarning, match="alone explains"):  # which a forecast seldom does
        constructor = quick(1, task="regression").fit(X, y)
    assert constructor.features_.feature.tolist() == ["count(orders where age(day) <= 30)"]
    np.testing.assert_array_equal(constructor.transform(X)[:, 0], y)
    np.testing.assert_array_equal(
        run_sql(constructor.to_sql(), {"main": main, "orders": orders}).iloc[:, 2].astype(float), y
    )
    with pytest.raises(ValueError, match="time columns"):
        constructor.transform(related(main[::2], orders))


def test_sql_gives_the_values_of_transform(fitted):
    constructor, bags, _ = fitted
    instances = pd.concat(bags, keys=range(len(bags)), names=["bag"]).reset_index(0)
    result = run_sql(
        constructor.to_sql(), {"main": pd.DataFrame({"bag": range(len(bags))}), "instances": instances}
    ).to_numpy()
    np.testing.assert_allclose(result[:, 1:].astype(float), constructor.transform(bags), rtol=1e-12, atol=1e-12)


def test_keys_that_repeat_or_do_not_match_are_named():
    main, orders, *_ = shop(20)
    with pytest.raises(ValueError, match="repeats a key in 1 of its rows: 3"):
        related(main.iloc[[*range(20), 3]], orders)
    with pytest.raises(ValueError, match="Give both the same type"):
        related(main, orders.astype({"id": str}))
    with pytest.raises(ValueError, match=r"no column 'id'.*'ID'"):
        related(main, orders.rename(columns={"id": "ID"}))
    with pytest.warns(UnmatchedKeysWarning, match=f"{sum(orders.id == 19)} of the {len(orders)} records.*: 19"):
        related(main[:19], orders)


BAGS = [np.full((2, 2), float(i)) for i in range(10)]


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (pd.DataFrame({"a": range(10)}), {}, "must be a list of bags"),
        (np.zeros((10, 3)), {}, "Bag 0 must be 2-D"),
        ([*BAGS[:9], None], {}, "Bag 9 must be a DataFrame"),
        ([*BAGS[:9], np.zeros((1, 3))], {}, "Unequal widths: bag 9"),
        ([*BAGS[:9], np.full((1, 2), np.inf)], {}, "'x0' of 'instances' holds infinity"),
        ([pd.DataFrame({"a": [1]})] * 9 + [pd.DataFrame({"b": [1]})], {}, r"only one: \['a', 'b'\]"),
        ([[]] * 10, {}, "the bags are empty"),
        ([BAGS[0]] * 10, {}, "nothing to construct"),
        (BAGS[:9], {}, "9 rows"),
        (BAGS, {"max_tests": 4}, "max_tests must be a whole number from 0 to 3"),
        (BAGS, {"n_features": 0}, "n_features must be"),
        (BAGS, {"max_time": -1}, "max_time must be"),
    ],
)
def test_bad_input_names_its_cause(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**options).fit(X, [0, 1] * 5)
