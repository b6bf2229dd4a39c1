"""The whole grammar, on awkward tables: three engines against `transform`, and the cut-off against tampering."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from thesis import FuseConstructor, read_table
from thesis.cli import main as thesis
from thesis.construction import RelatedTables
from thesis.tools.construction import sql
from thesis.tools.construction.arrays import to_arrays
from thesis.tools.construction.features import Features, from_plain_data
from thesis.tools.construction.grammar.queries import AGGREGATES, Condition, Prototype, Query
from thesis.tools.construction.grammar.table import TableGrammar
from thesis.tools.construction.relations import joined_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

MAIN, ORDERS, LINES, GOODS, SHOPS = "m'ain", 'or"ders; --', "select", "gööds %s", "m"
KEY = ["the 'id'", "k0"]


def database(seed):
    """Rows with a key of two columns and two cut-offs, orders, their lines, and two look-up tables.

    Many times lie within a millisecond of a cut-off, and the seed says whether they are zoned, before 1970, or numbers.
    """
    random = np.random.default_rng(seed)
    start = pd.Timestamp("1969-11-20" if seed % 4 == 1 else "2024-02-01", tz="America/Lima" if seed % 4 == 2 else None)

    def times(count, missing=0.1):
        offsets = random.integers(0, 12, count) * 10 * 86400e6 + random.choice([0, 0, 300, -300, 999_700, 4e10], count)
        offsets = pd.Series(offsets).mask(random.random(count) < missing)
        return offsets / 1e9 if seed % 4 == 3 else start + pd.to_timedelta(offsets, "us")

    def columns(count):
        return {
            'ki"nd': pd.Series(
                random.choice(["it's", 'a "b"', "x'); --", "É\n%s\\", " it's ", "", None], count), dtype=object
            ),
            "group by": random.choice([np.nan, 0, *random.normal(3, 2, 9)], count),
            "tiny": random.choice([np.nan, *random.normal(0, 1e-7, 9)], count),
            "whole": pd.array(random.choice([0, 1, 2, 3, None], count), "Int64"),
            "paid?": pd.array(random.choice([True, False, None], count), "boolean"),
            "size": pd.Categorical(random.choice(["S", "M", "L", None], count), ["S", "M", "L"], ordered=True),
            "c1": times(count, 0.3),
        }

    def keys(count):
        return {KEY[0]: random.choice([*"abcde", None], count), KEY[1]: 2**60 + random.integers(0, 3, count)}

    main = pd.DataFrame([(a, 2**60 + b) for a in "abcdf" for b in range(3)] * 2, columns=KEY)
    main = main.assign(**columns(30), until=times(30, 0), shop=random.integers(0, 6, 30))
    main = main.drop_duplicates([*KEY, "until"]).sort_values([*KEY, "until"], ignore_index=True)
    return main, {
        ORDERS: pd.DataFrame({**keys(120), "no": range(120), "at": times(120), "due": times(120), **columns(120)}),
        LINES: pd.DataFrame({"no": random.integers(0, 125, 200), "good": random.integers(0, 9, 200), **columns(200)}),
        GOODS: pd.DataFrame({"good": range(8), "at": times(8), **columns(8)}),
        SHOPS: pd.DataFrame({"code": range(5), **columns(5)}),
    }


def joined(main, related, seed):
    return RelatedTables(
        main,
        related,
        KEY,
        foreign_key={SHOPS: "code"},
        links={LINES: (ORDERS, "no")},
        lookups={GOODS: (LINES, "good"), SHOPS: (None, "shop")},
        **({} if seed == 4 else {"time": "at", "cutoff": "until", "timeless": [LINES, SHOPS, f"{ORDERS}.due"]}),
        same_day=seed % 3 > 0,
    )


def sampled_features(tables, seed):
    """Queries from every tier of every table, each also after two random steps; half of them with a fill."""
    random, queries = np.random.default_rng(seed), {}
    joined = joined_of(tables)
    arrays = to_arrays(joined, np.arange(len(tables)))
    for table in arrays.records:
        grammar = TableGrammar(0, table, arrays, True, random)
        tiers = grammar.starts(3, random)
        each = tiers[0][np.unique(tiers[0][:, 1], return_index=True)[1]]
        for coded in np.vstack([each, *(random.permutation(tier)[:5] for tier in tiers)]):
            for step in range(3):
                query = replace(grammar.decoded(tuple(coded)), fill=random.choice([None, -7.5]))
                if step != 1:
                    queries[f"{query.name(grammar.types, [query.column])} {len(queries)}"] = query
                coded = random.choice(grammar.steps(tuple(coded), 3, random))
    return from_plain_data(Features(queries, joined.types, joined.layout).as_plain_data())


def made(seed):
    main, related = database(seed)
    main = main.drop_duplicates(KEY) if seed == 4 else main
    tables = joined(main, related, seed)
    return main, related, tables, sampled_features(tables, seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_each_engine_gives_the_values_of_transform(engine, seed):
    (dialect, run), (main, related, tables, features) = engine, made(seed)
    queries = features.queries.values()
    assert {query.aggregate for query in queries} == set(AGGREGATES)
    assert {type(query.column) for query in queries} >= {str, Condition, Prototype}
    assert {query.versus[0] for query in queries if query.versus} == {"/", "-"}
    result = run(sql.select(features, MAIN, dialect), {MAIN: main, **related})
    assert result.columns.is_unique
    assert result[KEY].to_numpy().tolist() == main[KEY].to_numpy().tolist()
    found, expected = result.to_numpy()[:, len(features.layout.row) :].astype(float), features.values(tables)
    for name, values, wanted in zip(features.queries, found.T, expected.T, strict=True):
        np.testing.assert_allclose(values, wanted, rtol=1e-9, atol=1e-18, err_msg=name)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5])
def test_no_change_after_the_cut_off_changes_a_feature(seed):
    main, related, tables, features = made(seed)
    before, (_, other), changed = features.values(tables), database(seed + 40), 0
    for row in range(0, len(main), 4):
        cutoff, tampered = main.until[row], {}
        for name, table in related.items():
            table = table.copy()
            late = table["at"] > cutoff if "at" in table else pd.Series(False, table.index)
            if name == LINES:
                late = table.no.isin(related[ORDERS].no[related[ORDERS]["at"] > cutoff])
            for column in table.columns.difference(["at", "no"] + ["good"] * (name == GOODS)):
                table.loc[late, column] = other[name].loc[late, column]
            if seed != 3:  # a later date, in a record that counts, may be wiped. A number is not known to be a time
                table["c1"] = table.c1.mask(table.c1 > cutoff)
            tampered[name] = table.drop(table.index[late][::3])
        after = features.values(joined(main, tampered, seed))
        np.testing.assert_array_equal(after[row], before[row])
        changed += not np.array_equal(after, before, equal_nan=True)
    assert changed  # for the rows with later cut-offs


@pytest.mark.parametrize("typed", [False, True])
def test_the_command_s_sql_reads_the_files_as_they_are_written(engine, typed, tmp_path, monkeypatch):
    """All columns are text, as SQLite's .import leaves them; or they have the types that a loader guesses."""
    monkeypatch.chdir(tmp_path)
    (dialect, run), random, days = engine, np.random.default_rng(0), pd.date_range("1999-11-01", "2000-03-01")
    people = pd.DataFrame(
        {"id": range(100, 300), "until": pd.Series(random.choice(days[60:], 200)).dt.strftime("%y%m%d")}
    )
    orders = pd.DataFrame({
        "id": random.integers(100, 300, 1500),
        "day": pd.Series(random.choice(days, 1500)).dt.strftime("%d/%m/%Y"),
        "amount": random.choice(["", "NA", *(f"{x:.2f}".replace(".", ",") for x in random.lognormal(3, 1, 30))], 1500),
        "paid": random.choice(["yes", "no", "Yes", ""], 1500),
        "kind": random.choice(["gift", " gift", "sale", "NULL", ""], 1500),
    })  # fmt: skip
    people.assign(left=random.normal(size=200)).to_csv("people.csv", index=False, sep=";", decimal=",")
    orders.to_csv("orders.csv", index=False, sep=";")
    command = "construct people.csv --target left --key id --related orders.csv --time day --cutoff until --quiet"
    assert thesis(f"{command} --features 20 --output out.csv --sql out.sql --dialect {dialect}".split()) == 0
    statement, written = (tmp_path / "out.sql").read_text(), pd.read_csv("out.csv")
    assert all(f'"{column}"' in statement for column in orders)
    if typed:
        people, orders = people.astype(int), orders.assign(day=pd.to_datetime(orders.day, dayfirst=True))
        orders["paid"] = orders.paid.str.lower().map({"yes": True, "no": False}).astype("boolean")
    result = run(
        statement,
        {"people": people if typed else people.astype(str), "orders": orders if typed else orders.astype(str)},
    )
    np.testing.assert_allclose(result.iloc[:, 2:].astype(float), written.iloc[:, 2:-1], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("typed", [False, True])
def test_the_sql_reads_each_column_by_the_reader_s_record(engine, typed, tmp_path):
    """Marks for missing values that hold digits, and a zone after a date that is not in ISO format."""
    (dialect, run), random = engine, np.random.default_rng(0)
    written = pd.DataFrame({
        "id": random.integers(100, 160, 400).astype(str),
        "dose": random.choice(["-999", "1.5", "2.25", "7"], 400),
        "rate": random.choice(["#DIV/0!", "0.5", "0.75", "3"], 400),
        "code": random.choice(["007", "012", "NA"], 400),
        "seen": random.choice(["25/03/2020 09:00+02:00", "13/04/2020 23:30-05:00", "00/00/0000"], 400),
    })  # fmt: skip
    written.to_csv(tmp_path / "visits.csv", index=False)
    visits = read_table(tmp_path / "visits.csv", missing=["-999", "00/00/0000"], categorical="id", records=True)
    main = pd.DataFrame({"id": np.arange(100, 160).astype(str)})
    X = RelatedTables(main, {"visits": visits.X}, "id", types={"visits": visits.types})
    queries = {name: Query("visits", "mean", name) for name in ("dose", "rate", "seen")}
    queries["code"] = Query("visits", "distinct", "code")
    features = Features(queries, joined_of(X).types, joined_of(X).layout)
    stored = written.astype({"dose": float}) if typed else written
    result = run(sql.select(features, "main", dialect), {"main": main, "visits": stored})
    np.testing.assert_allclose(result.iloc[:, 1:].astype(float), features.values(X), rtol=1e-12)


@pytest.mark.parametrize("fitted", ["float32", "float64"])
def test_a_decimal_is_the_same_in_four_bytes_and_in_eight(engine, fitted):
    (dialect, run), random = engine, np.random.default_rng(0)
    main = pd.DataFrame({"id": range(200)})
    orders = pd.DataFrame({"id": random.integers(200, size=800), "off": random.choice([0.1, 0.2, 0.3, 0.4, 0.7], 800)})
    y = main.id.isin(orders.id[orders.off == 0.3])
    tables = {
        dtype: RelatedTables(main, {"orders": orders.astype({"off": dtype})}, "id") for dtype in ("float32", "float64")
    }
    constructor = FuseConstructor(random_state=0).fit(tables[fitted], y)
    for dtype, X in tables.items():
        assert constructor.transform(X)[:, 0].tolist() == y.tolist()
        if dialect != "sqlite" or dtype == "float64":  # SQLite has one size only
            assert (
                run(constructor.to_sql(dialect=dialect), {"main": main, **X.related}).iloc[:, 1].tolist() == y.tolist()
            )
