"""`thesis construct`, on files."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from thesis.cli import main

ODD = "<b>it's</b>"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A customer leaves if an order of the odd kind is dated by their cut-off."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    customers = pd.DataFrame({"id": range(100, 220), "until": "2024-03-01"})
    orders = pd.DataFrame({"customer": random.integers(100, 220, 500), "kind": random.choice([ODD, *"abc"], 500)})
    orders["day"] = random.choice(["2024-01-15", "2024-03-01", "2024-03-02"], 500)
    counted = orders[(orders.kind == ODD) & (orders.day <= "2024-03-01")]
    customers["left"] = np.where(customers.id.isin(counted.customer), "yes", "no")
    customers.to_csv("customers.csv", index=False)
    orders.to_csv("orders.csv", index=False)
    return customers, orders


COMMAND = ["construct", "customers.csv", "--target", "left", "--key", "id", "--quiet"]
ORDERS = ["--related", "orders.csv", "--foreign-key", "customer"]
DATED = ["--time", "day", "--cutoff", "until"]


@pytest.mark.slow
def test_files_become_features_their_values_sql_and_a_report(shop, tmp_path, capsys):
    customers, orders = shop
    outputs = ["--output", "out.csv", "--sql", "out.sql", "--report", "out.html", "--cv"]
    assert main([*COMMAND, *ORDERS, *DATED, *outputs]) == 0
    name, printed = f'exists(orders where kind = "{ODD}")', capsys.readouterr().out
    assert f"Constructed 1 feature:\n  {name}\n" in printed
    assert printed.split()[-8:] == ["constructed", "1.0", "0.0", "0.0", "none", "0.0", "0.5", "0.0"]
    written = pd.read_csv("out.csv")
    assert written.columns.tolist() == ["id", "until", name, "left"]
    assert written[name].tolist() == (customers.left == "yes").tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        customers.to_sql("customers", database)
        orders.to_sql("orders", database)
        assert pd.read_sql((tmp_path / "out.sql").read_text(), database)[name].tolist() == written[name].tolist()
    page = (tmp_path / "out.html").read_text()
    assert "&lt;b&gt;it&#39;s" in page
    assert "<b>" not in page


def test_keys_match_across_formats_and_strays_are_reported(shop, capsys):
    customers, orders = shop
    customers.to_parquet("customers.parquet")
    strays = pd.DataFrame({"customer": [np.nan, 999], "kind": "a", "day": "2024-01-15"})
    pd.concat([orders, strays]).to_csv("export.csv", index=False)  # the blank makes every key end in ".0"
    related = ["--related", "sales=export.csv", "--foreign-key", "sales.customer", "--ignore", "sales.day"]
    assert main(["construct", "customers.parquet", *COMMAND[2:], *related, "--features", "1"]) == 0
    printed = capsys.readouterr().out
    assert "Warning: 2 of the 502 records of 'sales' have a key that is missing or not in the main table" in printed
    assert f'(sales where kind = "{ODD}")' in printed


def test_the_records_own_identifier_is_not_taken_for_the_key(shop, capsys):
    shop[1].to_csv("orders.csv", index_label="id")
    assert main([*COMMAND, "--related", "orders.csv"]) == 1
    assert "--foreign-key orders.COLUMN" in capsys.readouterr().err


def test_one_file_of_instances_is_read_as_bags(shop, capsys):
    orders = shop[1].drop(columns="day")
    orders["odd"] = (orders.kind == ODD).groupby(orders.customer).transform("any")
    orders.to_csv("long.csv", index=False)
    assert main(["construct", "long.csv", "--key", "customer", "--target", "odd", "--quiet"]) == 0
    assert f'exists(instances where kind = "{ODD}")' in capsys.readouterr().out
    assert main(["construct", "long.csv", "--key", "customer", "--target", "kind"]) == 1
    assert "has more than one value of 'kind'" in capsys.readouterr().err


def test_the_columns_of_every_file_are_shown(shop, capsys):
    assert main([*COMMAND, *ORDERS, *DATED, "--show-columns"]) == 0
    roles = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines() if " " in line)
    assert [roles[name] for name in ("id", "until", "left")] == ["key", "cut-off", "target"]
    assert [roles[name] for name in ("customer", "kind", "day")] == ["key", "feature", "time"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "Give their records with --related"),
        (["--related", "orders.csv"], "In orders.csv: There is no column 'id'"),
        (["--related", "orders.csv", "--foreign-key", "kind"], "No key matches. The column 'kind' of 'orders' holds"),
        ([*ORDERS, "--related", "orders.csv"], "Two tables would be named 'orders'"),
        ([*ORDERS, "--key", "left"], "cannot also be the key"),
        ([*ORDERS, "--ignore", "day"], "as orders.COLUMN"),
        ([*ORDERS, "--time", "day"], "Give both --time"),
        ([*ORDERS, "--time", "kind", "--cutoff", "until"], "'kind' of 'orders' must hold dates"),
        ([*ORDERS, "--key", "until"], "repeats a key in 119 of its rows"),
        ([*ORDERS, "--output", "orders.csv"], "would be overwritten"),
        ([*ORDERS, "--features", "0"], "at least 1"),
    ],
)
def test_a_mistake_is_named(shop, options, cause, capsys):
    assert main([*COMMAND, *options]) == 1
    assert cause in capsys.readouterr().err
