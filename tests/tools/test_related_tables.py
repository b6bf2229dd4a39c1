"""Keys, joins and cut-offs: what must be exact, and what must be named if it gives the target away."""

import copy
import pickle
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

from thesis import BagClassifier, ChanceWarning, FuseConstructor, SelectionWarning, read_table
from thesis.bags import to_bags
from thesis.common.schema import CATEGORY, NUMBER, ColumnType
from thesis.construction import RelatedTables, UnmatchedKeysWarning
from thesis.tools.construction import arrays, column_types, joined, keys, pipeline
from thesis.tools.construction.records import ASIDE, Categories
from thesis.tools.construction.relations import joined_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

CUT = pd.Timestamp("2024-06-01")


def fit(X, y, *args, groups=None, **options):
    return FuseConstructor(*args, **{"max_iter": 12, "random_state": 0, **options}).fit(X, y, groups)


def names(X, y, *args, **options):
    return fit(X, y, *args, **options).features_.feature.tolist()


@pytest.fixture
def coin():
    """The main table, past orders, and a target that they say nothing of."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    past = pd.DataFrame({"id": random.integers(0, 300, 1800)})
    past["on"] = CUT - pd.to_timedelta(random.integers(2, 90, 1800), "D")
    return pd.DataFrame({"id": range(300), "at": CUT}), past, y


def cut(main, related, **options):
    return RelatedTables(main, related, "id", **{"time": "on", "cutoff": "at", **options})


@pytest.mark.parametrize("covered", [300, 120])
def test_the_target_copied_into_the_records_is_named(coin, covered):
    main, past, y = coin
    orders = past[past.id < covered].drop(columns="on").assign(left=lambda orders: y[orders.id])
    with pytest.warns(SelectionWarning, match="Column 'left' of 'orders' alone explains 100%"):
        fit(RelatedTables(main[["id"]], {"orders": orders}, "id"), y)


@pytest.mark.parametrize("include", [None, ["a", "b", "c"]])
def test_a_feature_that_foretells_the_target_is_named_whatever_is_included(coin, include):
    main, past, y = coin
    main[["a", "b", "c"]] = np.random.default_rng(1).normal(size=(300, 3))
    closures = pd.DataFrame({"id": np.flatnonzero(y), "on": CUT - pd.Timedelta(days=30), "kind": "closure"})
    with pytest.warns(SelectionWarning, match="The feature .*orders.* alone explains"):
        fit(cut(main, {"orders": pd.concat([past.assign(kind="sale"), closures])}), y, include=include)


@pytest.mark.parametrize("seed", range(3))
def test_copies_of_a_bag_are_held_out_together(seed):
    random = np.random.default_rng(seed)
    bags = [pd.DataFrame({"amount": random.lognormal(size=5), "kind": random.choice([*"abcd"], 5)}) for _ in range(80)]
    with pytest.warns(ChanceWarning), pytest.warns(SelectionWarning, match="Duplicate rows: 40 "):
        fit(bags + bags[:20] * 2, [1] * 20 + [0] * 60 + [1] * 40)


@pytest.mark.slow
def test_the_p_value_keeps_its_level():
    p_values = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        bags = [random.normal(size=(size, 2)) for size in random.integers(1, 6, 60)]
        with warnings.catch_warnings(action="ignore", category=ChanceWarning):
            p_values.append(fit(bags, random.random(60) < 0.3, max_iter=3).p_value_)
    assert np.sum(np.array(p_values) < 0.05) <= 2
    assert min(p_values) > 0.005


@pytest.fixture
def refunds():
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"id": random.integers(0, 300, 1800)})
    orders["kind"] = random.choice(["sale", "refund"], 1800, p=[0.88, 0.12])
    main = pd.DataFrame({"id": range(300)})
    return main, orders, main.id.isin(orders.id[orders.kind == "refund"])


def test_long_keys_are_exact_beside_a_null_or_refused(refunds):
    main, orders, y = refunds
    main, orders = (pl.from_pandas(table.assign(id=table.id + 15 * 10**17)) for table in (main, orders))
    orders = pl.concat([orders, pl.DataFrame({"id": [None], "kind": ["sale"]}, orders.schema)])
    with pytest.warns(UnmatchedKeysWarning, match="^1 of the"):
        X = RelatedTables(main, {"orders": orders}, "id")
    assert fit(X, y).transform(X)[:, 0].tolist() == y.tolist()
    with pytest.raises(ValueError, match="'id' of 'orders' holds keys too long for its floats"):
        RelatedTables(main, {"orders": orders.to_pandas()}, "id")


def test_a_key_of_two_columns_matches_as_a_whole(refunds):
    main, orders, y = refunds
    main, orders = (table.assign(shop=(table.id // 20).astype(str), id=table.id % 20) for table in (main, orders))
    X = RelatedTables(
        main, {"orders": orders.rename(columns={"id": "who"})}, ["shop", "id"], foreign_key=["shop", "who"]
    )
    assert fit(X, y).transform(X)[:, 0].tolist() == y.tolist()


def test_the_output_keeps_the_main_table_s_index(refunds):
    main, orders, y = refunds
    order = np.random.default_rng(0).permutation(300)
    X = RelatedTables(main.iloc[order], {"orders": orders}, "id")
    out = FuseConstructor(random_state=0).set_output(transform="pandas").fit_transform(X, y.iloc[order])
    assert out.iloc[:, 0].sort_index().tolist() == y.tolist()


def test_labels_indexed_by_key_are_not_matched_by_position(refunds):
    main, orders, y = refunds
    X, by_key = RelatedTables(main[::-1].reset_index(drop=True), {"orders": orders}, "id"), y.set_axis(main.id)
    with pytest.warns(SelectionWarning, match="indexed by key, in another order.*aligned"):
        assert fit(X, by_key).beats_chance_
    with pytest.raises(ValueError, match="next step goes by position"):
        FuseConstructor().fit_transform(X, by_key)
    table = orders.assign(kind=orders.kind == "refund")
    bags, sizes = to_bags(table, "id")
    with pytest.warns(SelectionWarning, match="aligned"):
        classifier = BagClassifier().fit(bags, by_key.loc[sorted(sizes.index)])
    assert classifier.score(bags, by_key.loc[sizes.index]) > 0.9
    with pytest.raises(ValueError, match="does not hold each of the rows' keys"):  # as a splitter would hand them over
        BagClassifier().fit(bags[:100], by_key[:100])


@pytest.mark.parametrize("dtype", [object, "category", pd.CategoricalDtype(["sale", "refund"], ordered=True)])
def test_codes_in_the_place_of_text_are_refused(refunds, dtype):
    main, orders, y = refunds
    constructor = fit(RelatedTables(main, {"orders": orders.astype({"kind": dtype})}, "id"), y)
    with pytest.raises(ValueError, match="'kind' of 'orders' held values such as"):
        constructor.transform(RelatedTables(main, {"orders": orders.assign(kind=orders.kind.factorize()[0])}, "id"))


def test_a_negation_says_that_it_leaves_out_missing_values(refunds):
    main, orders, y = refunds
    others = np.random.default_rng(0).choice(["fee", None, None], 1800)
    codes = np.where(orders.kind == "refund", orders.index.map(lambda i: "abc"[i % 3]), others)
    found = fit(RelatedTables(main, {"orders": orders[["id"]].assign(code=codes)}, "id"), y).features_
    assert found.feature.tolist() == ['exists(orders where code is present and not "fee")']
    assert (found.rows[0], found.records[0]) == (y.sum(), sum(orders.kind == "refund"))


@pytest.mark.parametrize("rows", [100, 400])
@pytest.mark.parametrize("seed", range(2))
def test_the_size_of_a_bag_is_its_count_alone(rows, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 12, rows)
    bags = [random.lognormal(size=(size, 3)) for size in sizes]
    assert names(bags, sizes > 6) == names(bags, sizes + 0.0, task="regression") == ["count(instances)"]


@pytest.fixture
def store():
    """Customers in towns, their orders, the orders' lines, and products."""
    random = np.random.default_rng(0)
    main = pd.DataFrame({"id": range(500), "town": random.integers(0, 40, 500), "income": random.lognormal(3, 1, 500)})
    related = {
        "orders": pd.DataFrame({"id": random.integers(0, 500, 2000), "order": range(2000)}),
        "lines": pd.DataFrame({"order": random.integers(0, 2000, 4000), "product": random.integers(0, 200, 4000)}),
        "products": pd.DataFrame({"product": range(200), "aisle": random.choice([*"abcdefgh"], 200)}),
        "towns": pd.DataFrame({"code": range(40), "size": random.lognormal(size=40)}),
    }
    related["orders"]["web"] = random.random(2000) < 0.5
    related["orders"]["account"] = random.integers(0, 10**8, 2000)
    related["lines"]["price"] = random.lognormal(3, 1, 4000)
    joins = {
        "links": {"lines": ("orders", "order")},
        "lookups": {"products": ("lines", "product"), "towns": (None, "town")},
        "foreign_key": {"towns": "code"},
    }
    return main, related, joins, related["lines"].merge(related["orders"]).merge(related["products"])


def test_a_query_reaches_two_joins_away_and_into_look_up_tables(store):
    main, related, joins, flat = store
    X = RelatedTables(main, related, "id", **joins)
    y = main.id.isin(flat.id[flat.web & (flat.aisle == "a")])
    assert names(X, y) == ['exists(lines where orders.web = true and products.aisle = "a")']
    y = main.town.map(related["towns"]["size"]) + np.random.default_rng(0).normal(size=500)
    assert names(X, y)[0] == "towns.size"
    types = joined_of(X).types
    assert types["orders"]["account"].kind == types["lines"]["product"].kind == "category"


def test_a_ratio_with_a_column_of_the_main_table_is_found(store):
    main, related, joins, flat = store
    y = main.id.map(flat.groupby("id").price.sum()).fillna(0) > 10 * main.income
    assert names(RelatedTables(main, related, "id", **joins), y) == ["sum(price of lines) / income"]


def test_included_columns_come_first_and_are_searched_beyond(store):
    main, related, joins, flat = store
    main["group"] = np.random.default_rng(0).choice(["x", "y", "z"], 500)
    X, y = RelatedTables(main, related, "id", **joins), main.id.isin(flat.id[flat.aisle == "b"])
    found = names(X, y, 1, include=["income", "group"])
    assert found[0] == "income"
    assert sorted(found[1:]) == ['exists(lines where products.aisle = "b")', *(f'group = "{level}"' for level in "xyz")]
    with pytest.raises(ValueError, match=r"include names 'incom'.*'income'"):
        fit(X, y, include=["incom"])


def test_in_order_of_time_a_relation_that_reversed_does_not_pass(refunds):
    main, orders, y = refunds
    X, drifting = RelatedTables(main, {"orders": orders}, "id"), np.where(main.id < 180, y, ~y)
    steady = fit(X, y, time_order=True).explain(X, y, compare=False).features
    assert steady.gain[0] > 0.9
    main["period"] = main.id // 60
    X = RelatedTables(main, {"orders": orders}, "id")
    assert fit(X, drifting).sizes_.explained.max() > 0.9
    with warnings.catch_warnings(action="ignore", category=ChanceWarning):
        assert fit(X, drifting, time_order=True).sizes_.explained.max() < 0.6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"links": {"lines": ("order", "order")}}, "joined to 'order', which is not in"),
        ({"links": {"lines": "orders"}}, "needs one pair"),
        ({"links": {"lines": ("orders", "order"), "orders": ("lines", "order")}}, "in a circle"),
        ({"links": {"lines": ("orders", ["order", "id"])}}, "'lines' has no column 'id'"),
        ({"lookups": {"lines": ("orders", "order")}}, "needs one pair"),
        (
            {
                "links": {},
                "lookups": {"lines": ("orders", "order"), "products": ("lines", "product"), "towns": (None, "town")},
            },
            "one row for each key",
        ),
        (
            {
                "links": {"lines": ("orders", "order"), "products": ("lines", "product")},
                "lookups": {"towns": (None, "town")},
            },
            "would count twice",
        ),
        ({"timeless": ["town s"]}, "timeless names 'town s'"),
        ({"types": {"town": {}}}, "types names 'town'"),
        ({"types": {"towns": {"size": "number"}}}, "types must hold a ColumnType"),
    ],
)
def test_a_wrong_join_is_named(store, change, cause):
    main, related, joins, _ = store
    with pytest.raises(ValueError, match=cause):
        RelatedTables(main, related, "id", **joins | change)


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of the steps that prepare tables, by what each call was about."""
    counts = {step: Counter() for step in ("joined", "cut", "typed", "times read", "converted")}

    def watch(owner, name, step, subject):
        function = getattr(owner, name)

        def counted(*args):
            counts[step][subject(*args)] += 1
            return function(*args)

        monkeypatch.setattr(owner, name, counted)

    watch(keys, "join", "joined", lambda frames, table, link: table)
    watch(joined.JoinedTables, "_cut", "cut", lambda self, table, *_: table)
    watch(column_types, "type_of", "typed", lambda column: column.name)
    watch(joined, "read_times", "times read", lambda column, *_: column.name)
    watch(arrays, "_read_column", "converted", lambda tables, table, name, *_: (table, name))
    return counts


def dated_store(store):
    """The store with a cut-off, and with more columns than the search for copies reads."""
    main, related, joins, _ = store
    random = np.random.default_rng(1)
    orders = related["orders"].assign(on=CUT - pd.to_timedelta(random.integers(-200, 2000, 2000) + 0.5, "h"))
    lines = related["lines"].assign(**{f"tag {i}": random.choice([*"abc", " a", None], 4000) for i in range(16)})
    related = related | {"orders": orders, "lines": lines}
    return cut(main.assign(at=CUT), related, timeless=["lines", "products", "towns"], **joins)


@pytest.mark.parametrize("searched", [500, 200])
def test_a_fit_joins_and_cuts_each_table_once_and_types_and_converts_each_column_once(
    store, calls, searched, monkeypatch
):
    """A column that other tables' records gain is converted for each of them, as a column of theirs."""
    monkeypatch.setattr(pipeline, "search_rows", lambda *_: np.arange(searched))
    X = dated_store(store)
    with warnings.catch_warnings(action="ignore", category=SelectionWarning):
        constructor = fit(X, store[0].income > 20, max_iter=1, max_tests=1)
    assert constructor.n_rows_searched_ == searched
    for step, counts in calls.items():
        assert set(counts.values()) == {1}, step
    assert calls["joined"].keys() == calls["cut"].keys() == X.related.keys()
    assert calls["times read"].keys() == {"at", "on"}
    assert calls["typed"].keys() >= {"town", "income", "size", "web", "account", "price", "aisle", "tag 15"}
    assert calls["converted"].keys() >= {("", "towns.size"), ("orders", "on"), ("lines", "orders.on")}


def test_parts_and_copies_of_tables_share_their_joins_and_types(store, calls):
    X = dated_store(store)
    for part in (X[::2], X[[3, 3, 1]][1:], copy.copy(X)):
        assert joined_of(part).types == joined_of(X).types
    assert {*calls["joined"].values(), *calls["cut"].values(), *calls["typed"].values()} == {1}


def test_a_fit_on_bags_types_and_converts_each_column_once(calls):
    bags = list(np.random.default_rng(0).normal(size=(60, 4, 2)))
    fit(bags, [bag[:, 0].max() for bag in bags], max_iter=1)
    assert calls["joined"] == calls["cut"] == {"instances": 1}
    assert calls["typed"] == {"x0": 1, "x1": 1}
    assert calls["converted"] == {("instances", "x0"): 1, ("instances", "x1"): 1}


def test_a_sample_has_the_same_arrays_whether_or_not_all_rows_are_read_for_copies(store):
    tables, sample = joined_of(dated_store(store)[::-1]), np.arange(7, 500, 9)
    alone, among_all = (arrays.to_arrays(tables, sample, find_copies) for find_copies in (False, True))
    for table, records in alone.records.items():
        other = among_all.records[table]
        assert list(other.columns) == list(records.columns) == list(alone.types[table])
        np.testing.assert_array_equal(other.owner, records.owner)
        for name, column in records.columns.items():
            if isinstance(column, Categories):
                assert other.columns[name].levels == column.levels
                np.testing.assert_array_equal(other.columns[name].codes, column.codes)
            else:
                np.testing.assert_array_equal(other.columns[name], column)


def test_a_column_that_comes_with_its_type_is_not_typed_again(store, calls):
    main, related, joins, _ = store
    given = {None: {"income": ColumnType(NUMBER, unit="$")}, "orders": {"account": ColumnType(NUMBER)}}
    given["products"] = {"aisle": ColumnType(CATEGORY, missing=("h",))}
    X = RelatedTables(main, related, "id", types=given, **joins)
    types = joined_of(X).types
    assert calls["typed"].keys() == {"town", "size", "web", "product", "price"}
    assert types[""]["income"] == given[None]["income"]
    assert types["orders"]["account"].kind == NUMBER
    assert types["products"]["aisle"].missing == ("", "h")
    assert joined_of(pickle.loads(pickle.dumps(X))).types == types


def test_tables_are_unpickled_with_their_rows_and_without_their_warnings(refunds):
    main, orders, y = refunds
    with pytest.warns(UnmatchedKeysWarning):
        X = RelatedTables(main[:250], {"orders": orders}, "id")
    part = pickle.loads(pickle.dumps(X[[9, 2, 2]]))
    pd.testing.assert_frame_equal(part.main, main.iloc[[9, 2, 2]])
    assert repr(part) == repr(X[[9, 2, 2]])
    assert fit(X, y[:250]).transform(part)[:, 0].tolist() == y[[9, 2, 2]].tolist()


class Annotated(RelatedTables):
    pass


def test_a_subclass_keeps_its_attributes_in_a_part_a_copy_and_a_pickle(store):
    main, related, joins, _ = store
    X = Annotated(main, related, "id", **joins)
    X.note = "mine"
    for other in (X[:5], copy.copy(X), copy.deepcopy(X), pickle.loads(pickle.dumps(X[:5]))):
        assert type(other) is Annotated and other.note == "mine"


def test_the_readers_types_give_what_the_values_alone_do(tmp_path):
    random = np.random.default_rng(0)
    main = pd.DataFrame({"id": range(60), "account": random.integers(10**8, 10**9, 60), "age": np.arange(60) % 7})
    main.to_csv(tmp_path / "main.csv", index=False)
    table = read_table(tmp_path / "main.csv", keep="id")
    for given in (None, {None: table.types}):
        X = RelatedTables(table.X, {"orders": table.X[["id"]]}, "id", types=given)
        kinds = {name: one.kind for name, one in joined_of(X).types[""].items()}
        key = {"id": ASIDE} if given else {}  # its record says how it is written, and no query reads it
        assert kinds == {**key, "account": CATEGORY, "age": NUMBER}
    with pytest.raises(ValueError, match="kind of 'age' must be one of"):
        RelatedTables(table.X, {"orders": table.X[["id"]]}, "id", types={None: {"age": ColumnType("categorical")}})
