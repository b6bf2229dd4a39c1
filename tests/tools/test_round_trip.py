"""A column is read once: `thesis construct`, `thesis apply` on any part of the files, and the SQL agree, or refuse."""

import numpy as np
import pandas as pd
import pytest

from thesis.cli import main as thesis
from thesis.tools.commands import saved
from thesis.tools.construction import sql

ROWS = 120
START = pd.Timestamp("2023-01-01")


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


def signed(form, negative):
    return lambda value: (negative if value < 0 else "{}").format(form.format(abs(value)))


NUMBERS = {  # each is given whole numbers and quarters, of both signs
    "plain": "{:g}".format,
    "exponent": "{:.6e}".format,
    "thousands": "{:,.2f}".format,
    "German": lambda value: swapped(f"{value:,.2f}"),
    "German, whole where it can be": lambda value: swapped(f"{value:,.2f}").removesuffix(",00"),
    "French": lambda value: f"{value:,.2f} €".replace(",", "\u202f").replace(".", ","),
    "Swiss": lambda value: f"CHF {value:,.2f}".replace(",", "'"),
    "dollars": signed("${:,.2f}", "-{}"),
    "accountants": signed("${:,.2f}", "({})"),
    "trailing minus": signed("{:.2f}", "{}-"),
    "true minus": signed("{:.2f}", "−{}"),
    "percent": "{:g}%".format,
    "unit": "{:g} kg".format,
    "unit in the plural": lambda value: f"{value:g} day{'' if value == 1 else 's'}",
    "square metres": "{:g} m2".format,
    "bounds": lambda value: f"<{value:g}" if value < 0 else f"{value:g}+" if value > 2500 else f"{value:g}",
    "padded": "\xa0{:g}\t".format,
    "for spreadsheets": '="{:g}"'.format,
}
DATES = {  # with the unit to which each rounds down, and whether the SQL reads it
    "%Y-%m-%d": ("D", True),
    "%Y-%m-%dT%H:%M:%S": ("s", True),
    "%Y-%m-%d %H:%M +02:00": ("min", True),
    "%Y-%m-%dT%H:%M:%SZ": ("s", True),
    "%Y-%m-01": ("M", True),
    "%Y-%m-01T00:00:00-05:00": ("M", True),
    "%Y/%m/%d": ("D", True),
    "%d/%m/%Y": ("D", True),
    "%m/%d/%Y %H:%M": ("min", True),
    "%-m/%-d/%Y": ("D", True),
    "%-d.%-m.%y %-H:%M": ("min", True),
    "%d-%m-%y": ("D", True),
    "%y%m%d": ("D", True),
    "%Y%m%d": ("D", True),
    " %Y-%m-%d ": ("D", True),
    "%d %b %Y": ("D", False),
    "%m/%d/%Y %I:%M %p": ("min", False),
    "%Y-%m": ("M", False),
}
LEVELS = [
    "late fee",
    "late  fee",
    "late\xa0fee",
    "late\nfee",
    "late\r\nfee",
    "late fee\t",
    "007",
    "NA",
    "e\u0301te\u0301",
]
KEYS = [("{}", "{}"), ("{}", "{}.0"), ("{:05}", "{:05}"), ("C {}", "C {} "), ("Total {}", "Total {}")]
GAPS = ["", "NA", "#DIV/0!", "-"]


def write(folder, case):
    """Two files whose target needs every column of the orders. Returns their text, and the true sums."""
    random = np.random.default_rng(case)
    number, (form, (unit, _)) = list(NUMBERS.values())[case], list(DATES.items())[case]
    level, (main_key, order_key) = LEVELS[case % len(LEVELS)], KEYS[case % len(KEYS)]
    cutoffs = pd.Series(START + pd.to_timedelta(random.integers(200 * 86400, 400 * 86400, ROWS), "s"))
    owner = random.integers(ROWS, size=8 * ROWS)
    times = pd.Series(START + pd.to_timedelta(random.integers(420 * 86400, size=len(owner)), "s"))
    amounts = random.integers(-500, 3000, len(owner)) + random.choice([0, 0, 0.25], len(owner))
    amounts[random.random(len(owner)) < 0.05] = np.nan
    kinds = random.choice([level, "12", "sale", "gift", ""], len(owner))

    counts = times.dt.to_period(unit) < cutoffs.dt.to_period(unit).to_numpy()[owner]
    sums = np.bincount(owner, counts * np.nan_to_num(amounts), ROWS)
    target = sums + 2500 * np.bincount(owner, counts * (kinds == level), ROWS)
    customers = {"id": map(main_key.format, range(ROWS)), "until": cutoffs.dt.strftime(form), "y": target.astype(int)}
    orders = {"id": map(order_key.format, owner), "day": times.dt.strftime(form), "kind": kinds}
    orders["amount"] = [GAPS[case % len(GAPS)] if np.isnan(amount) else number(amount) for amount in amounts]
    tables = {
        name: pd.DataFrame({column: list(map(str, cells)) for column, cells in columns.items()}, dtype=object)
        for name, columns in {"customers": customers, "orders": orders}.items()
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    return tables, owner, sums


def values_in(path):
    return pd.read_csv(path, dtype={"id": str}).set_index("id").drop(columns=["until", "y"], errors="ignore")


def apply(folder, related="orders.csv", *options):
    files = [folder / name for name in ("f.json", "new.csv", related, "new_values.csv")]
    return thesis(["apply", *map(str, files[:2]), f"--related=orders={files[2]}", f"--output={files[3]}", *options])


def construct(folder, *options):
    files = f"{folder}/customers.csv --related {folder}/orders.csv --save {folder}/f.json --output {folder}/values.csv"
    return thesis(["construct", *files.split(), "--target", "y", "--key", "id", "--quiet", *options])


@pytest.fixture(scope="module", params=range(len(NUMBERS)), ids=list(NUMBERS))
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("round_trip")
    tables, owner, sums = write(folder, request.param)
    assert construct(folder, "--time", "day", "--cutoff", "until", "--features", "6") == 0
    values = values_in(folder / "values.csv")
    np.testing.assert_allclose(values["sum(amount of orders)"], sums)
    assert values.columns.str.contains("kind").any()
    return folder, tables, owner, values, list(DATES.values())[request.param][1]


@pytest.mark.slow
def test_any_part_of_the_files_gives_the_same_values(built):
    folder, tables, owner, values, _ = built
    random = np.random.default_rng(0)
    for size in (1, 1, 3, ROWS):
        rows = random.choice(ROWS, size, replace=False)
        tables["customers"].iloc[rows, :2].to_csv(folder / "new.csv", index=False)
        tables["orders"][np.isin(owner, rows)].to_csv(folder / "part.csv", index=False, lineterminator="\n")
        assert apply(folder, "part.csv") == 0
        pd.testing.assert_frame_equal(values_in(folder / "new_values.csv"), values.iloc[rows], check_dtype=False)


@pytest.mark.slow
def test_the_sql_gives_them_from_the_files_text_or_is_refused(built, engine):
    (folder, tables, _, values, is_readable), (dialect, run) = built, engine
    features = saved.load(folder / "f.json").features
    if not is_readable:
        with pytest.raises(ValueError, match=r"'until' of the main table is written .* cannot read.*--typed"):
            sql.select(features, "customers", dialect)
        return
    found = run(sql.select(features, "customers", dialect), tables).set_index("id").loc[values.index]
    np.testing.assert_allclose(found.iloc[:, 1:].astype(float), values, rtol=1e-9, atol=1e-9)


def trained_on(folder, spell, *options):
    """The target is the sum of a column, which `spell` writes."""
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"id": np.repeat(np.arange(ROWS), random.integers(2, 9, ROWS))})
    orders["amount"] = random.integers(100, 3500, len(orders))
    orders.groupby("id").amount.sum().rename("y").to_csv(folder / "customers.csv")
    orders.assign(amount=orders.amount.map(spell)).to_csv(folder / "orders.csv", index=False)
    assert construct(folder, *options) == 0
    (folder / "new.csv").write_text("id,note\n1,a\n2,b\n")


def applied_to(folder, cells, *options, key="1"):
    """The sum that the first customer gets, or None after a refusal."""
    pd.DataFrame({"id": key, "amount": cells}).to_csv(folder / "new_orders.csv", index=False)
    if apply(folder, "new_orders.csv", *options):
        return None
    return values_in(folder / "new_values.csv")["sum(amount of orders)"].iloc[0]


def german(value):
    return swapped(f"{value:,.2f}")


@pytest.mark.parametrize(
    ("spell", "read", "refused"),
    [
        ("{} kg".format, {("2 kg", "3kg"): 5, ("2 kg", "3"): 5}, [("500 g", "1500 g"), ("500", "20"), ("2 kg", "low")]),
        ("${}".format, {("$1,250.50", "($5)"): 1245.5}, [("¥500", "¥20"), ("5%", "6%")]),
        ("{}%".format, {("25%", "0"): 25}, [("0.25", "0.5"), ("25%", "0.5")]),
        (german, {("1.250", "2.500"): 3750, ("3,750", "1"): 4.75, ("1.25", "2"): 3.25}, [("1.25", "2,5")]),
        ("{:,.2f}".format, {("3,750", "1"): 3751}, [("3,75", "1.5")]),
        ("{}.5".format, {("3.750", "1"): 4.75}, [("3,750", "1")]),
        (str, {("1.5", "NA"): 1.5, ("007", "1"): 8}, [("5 kg", "6 kg"), ("3,750", "1"), ("3.750", "1"), ("yes", "no")]),
    ],
)
def test_a_later_file_is_read_as_in_training_or_refused(tmp_path, capsys, spell, read, refused):
    trained_on(tmp_path, spell)
    assert {cells: applied_to(tmp_path, cells) for cells in read} == read
    for cells in refused:
        capsys.readouterr()
        assert applied_to(tmp_path, cells) is None, cells
        assert "'amount' holds" in (said := capsys.readouterr().err) and "on line" in said


def test_a_decimal_mark_that_the_other_columns_belie_is_refused(tmp_path):
    trained_on(tmp_path, "{}.5".format)
    for content in ("id;amount;rate\n1;3.750;0,25\n", "id;amount\n1;3.750\n"):
        (tmp_path / "new_orders.csv").write_text(content)
        assert apply(tmp_path, "new_orders.csv") == 1


def test_a_later_file_may_name_its_columns_in_another_case(tmp_path):
    trained_on(tmp_path, german)
    (tmp_path / "new_orders.csv").write_text("ID,AMOUNT\n1,1.250\n")
    assert apply(tmp_path, "new_orders.csv") == 0
    assert values_in(tmp_path / "new_values.csv")["sum(amount of orders)"].iloc[0] == 1250


def test_the_user_can_settle_what_was_refused(tmp_path):
    trained_on(tmp_path, "{}.5 kg".format)
    assert applied_to(tmp_path, ["500", "20"], "--reread", "orders.amount") == 520
    assert applied_to(tmp_path, ["2 kg", "low"], "--missing", "low") == 2
    assert applied_to(tmp_path, ["2%", "3"], "--numeric", "orders.amount") == 5
    assert applied_to(tmp_path, ["2,5 kg"], "--decimal", ",") == 2.5
    assert applied_to(tmp_path, ["2,500 kg"], "--decimal", ",") == 2.5
    assert applied_to(tmp_path, ["2 kg"], "--reread", "orders.amuont") is None


def test_a_column_that_was_declared_numeric_stays_so(tmp_path):
    trained_on(tmp_path, lambda value: "BLQ" if value < 110 else value, "--numeric", "orders.amount")
    assert applied_to(tmp_path, ["7", "not done"]) == 7


def test_keys_that_match_nothing_are_refused_and_no_records_at_all_are_not(tmp_path, capsys):
    trained_on(tmp_path, str)
    for key in ("001", "C1", ["001", "2"]):
        assert applied_to(tmp_path, ["5", "6"], key=key) is None
        assert "match" in capsys.readouterr().err
    assert applied_to(tmp_path, [], key=[]) == 0
    (tmp_path / "new_orders.csv").write_text("")
    assert apply(tmp_path, "new_orders.csv") == 1


@pytest.mark.parametrize("name", ["Total", "Mean", "Grand Total", "Anna de Vries", "crm:5"])
def test_a_customer_is_not_lost_for_its_name(tmp_path, name):
    trained_on(tmp_path, str)
    keys = ["Jo Li", "Al Ba", "Cy Do", name]
    others = {"age": [30, 41, 52, None], "town": ["a", "b", "a", None], "note": ["x", "y", "z", None]}
    pd.DataFrame({"id": keys, **others}).to_csv(tmp_path / "new.csv", index=False)
    pd.DataFrame({"id": keys, "amount": [5, 60, 7, 8], "kind": "sale"}).to_csv(tmp_path / "new_orders.csv", index=False)
    assert apply(tmp_path, "new_orders.csv") == 0
    assert values_in(tmp_path / "new_values.csv")["sum(amount of orders)"].to_dict() == {
        **dict(zip(keys, [5, 60, 7, 8], strict=True))
    }


@pytest.mark.parametrize(("level", "rewritten"), [("007", "7"), ("late fee", "LATE FEE")])
def test_a_level_that_is_now_written_otherwise_is_refused(tmp_path, capsys, level, rewritten):
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"id": random.integers(ROWS, size=900), "kind": random.choice([level, "12", "A"], 900)})
    (orders.kind == level).groupby(orders.id).sum().rename("y").to_csv(tmp_path / "customers.csv")
    orders.to_csv(tmp_path / "orders.csv", index=False)
    assert construct(tmp_path) == 0
    (tmp_path / "new.csv").write_text("id,note\n1,a\n2,b\n")
    orders.replace({level: rewritten}).to_csv(tmp_path / "new_orders.csv", index=False)
    assert apply(tmp_path, "new_orders.csv") == 1
    assert f"holds {rewritten!r}, but in training it held {level!r}" in capsys.readouterr().err


@pytest.mark.parametrize(("before", "now"), [(["Y", "N"], ["Yes", "No"]), (["yes", "no"], ["1", "2"])])
def test_a_column_that_was_coded_anew_is_refused(tmp_path, capsys, before, now):
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"id": random.integers(ROWS, size=900), "paid": random.choice(before, 900)})
    (orders.paid == before[0]).groupby(orders.id).sum().rename("y").to_csv(tmp_path / "customers.csv")
    orders.to_csv(tmp_path / "orders.csv", index=False)
    assert construct(tmp_path) == 0
    (tmp_path / "new.csv").write_text("id,note\n1,a\n2,b\n")
    orders.replace(before, now).to_csv(tmp_path / "new_orders.csv", index=False)
    assert apply(tmp_path, "new_orders.csv") == 1
    assert "but in training it held" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("03/25/2023", "in the order dmy"),
        ("03.04.2023", "could be swapped"),
        ("2023-04", "finer dates"),
        ("2023-04-03T10:00Z", "a time zone"),
        ("45019", "in training it held dates"),
    ],
)
def test_dates_that_do_not_fit_their_record_are_refused(tmp_path, capsys, day, cause):
    tables, *_ = write(tmp_path, list(DATES).index("%d/%m/%Y"))
    assert construct(tmp_path, "--time", "day", "--cutoff", "until", "--features", "1") == 0
    tables["customers"].to_csv(tmp_path / "new.csv", index=False)
    tables["orders"].assign(day=day).to_csv(tmp_path / "new_orders.csv", index=False)
    assert apply(tmp_path, "new_orders.csv") == 1
    assert cause in capsys.readouterr().err
