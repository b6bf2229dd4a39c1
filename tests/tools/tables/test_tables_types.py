"""The record of each column says what it is, and how its file writes it."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from tables import SAMPLES, saved, with_column, workbook, written

from thesis import read_table
from thesis.common import schema
from thesis.common.schema import CATEGORY, DATE, FLAG, NUMBER, ORDERED, ColumnType
from thesis.tables.reader import Table

DAYS = pd.date_range("1999-12-20 09:05", periods=30)


def record(tmp_path, cells, **options):
    return read_table(saved(tmp_path, with_column(cells)), "y", keep="v", categorical="[ab]", **options).types["v"]


@pytest.mark.parametrize(
    ("cells", "options", "fields"),
    [
        (["1.5", "-2", "3e2", ""], {}, {"decimal": "."}),
        (["1.5", "NA", "-", "#DIV/0!"], {}, {"missing": ("#DIV/0!", "-", "NA"), "decimal": "."}),
        (["1.5", "-999.0", "-999"], {"missing": -999}, {"missing": ("-999", "-999.0"), "decimal": "."}),
        (["1", "low", "2", "<LOD 1,5"], {"numeric": "v"}, {"missing": ("<LOD 1,5", "low"), "notation": "declared"}),
        (["1,5", "-2,25", "3"], {}, {"notation": "comma", "decimal": ","}),
        (["1", "2"], {}, {}),
        (["1", "2\xa0"], {}, {"padded": True}),
        (["1", "2"], {"decimal": ","}, {"decimal": ","}),
        (["1.200", "3"], {"decimal": ","}, {"notation": "thousands", "decimal": ","}),
        (["1.200,5", "3,5"], {}, {"notation": "comma thousands", "decimal": ","}),
        (["1,200.5", "3.5"], {}, {"notation": "thousands", "decimal": "."}),
        (["1 200", "3"], {}, {"notation": "thousands"}),
        (["<1.4", "3.1", "2.2"], {}, {"notation": "bounds", "decimal": "."}),
        (["0", "1", "2", "3+"], {}, {"notation": "plus"}),
        (["71 kg", "65.5 kg"], {}, {"unit": "kg", "decimal": "."}),
        (["1,5 years", "2 years"], {}, {"notation": "comma", "unit": "year", "decimal": ","}),
        (["5%", "-7.5 %"], {}, {"unit": "%", "decimal": "."}),
        (["$5", "-$6"], {}, {"notation": "affixed", "unit": "$"}),
        (["(300)", "5"], {}, {"notation": "affixed"}),
        (["300-", "5"], {}, {"notation": "affixed"}),
        (["−3", "5"], {}, {"notation": "affixed"}),
        (["1:30", "2:45", "?"], {}, {"notation": "duration", "missing": ("?",), "order": "hm"}),
        (["Yes", "no", "NA"], {}, {"notation": "truth", "missing": ("NA",), "spellings": (("Yes", 1), ("no", 0))}),
    ],
)
def test_how_numbers_are_written(tmp_path, cells, options, fields):
    assert record(tmp_path, cells, **options) == ColumnType(NUMBER, **fields)


@pytest.mark.parametrize(
    ("form", "notation", "fields"),
    [
        ("%Y-%m-%d", "", {}),
        ("%Y-%m-%dT%H:%M:%S.%f", "", {}),
        ("%Y/%m/%d", "yyyy/mm/dd", {}),
        ("%d/%m/%Y %H:%M", "dd/mm/yyyy", {"order": "dmy"}),
        ("%m-%d-%y", "mm-dd-yy", {"order": "mdy", "first_year": 1949}),
        ("%d.%m.%Y", "dd.mm.yyyy", {"order": "dmy"}),
        ("%Y%m%d", "yyyymmdd", {"order": "ymd"}),
        ("%y%m%d %H:%M:%S", "yymmdd", {"order": "ymd", "first_year": 1949}),
        ("%Y%m%d.0", "mixed", {"order": "ymd"}),
        ("%-d/%-m/%Y", "dd/mm/yyyy unpadded", {"order": "dmy"}),
        ("%d %b %Y", "month-names", {}),
        ("%Y-%m", "periods", {"grain": schema.Grain(months=1)}),
        ("%YQ2", "periods", {"grain": schema.Grain(months=3)}),
        ("%d/%m/%Y %I:%M %p", "clock", {"order": "dmy"}),
        ("%Y-%m-%d %-H:%M", "yyyy-mm-dd unpadded", {}),
    ],
)
def test_how_dates_are_written(tmp_path, form, notation, fields):
    found = record(tmp_path, [*DAYS.strftime(form), "NULL"])
    assert found == ColumnType(DATE, notation=notation, missing=("NULL",), **fields)


def test_iso_dates_may_stand_among_those_of_a_layout(tmp_path):
    assert record(tmp_path, ["2020-01-31", "25/03/2020"]).notation == "dd/mm/yyyy"
    assert record(tmp_path, ["2020/01/31", "25/03/2020"]).notation == "mixed"


def test_a_zone_is_recorded(tmp_path):
    found = record(tmp_path, ["2020-01-01T10:00:00+02:00", "2020-01-01T11:00:00Z"])
    assert found == ColumnType(DATE, zone="UTC", grain=schema.Grain(midnights=(0, 22 * 3600)))


def test_how_levels_are_written(tmp_path):
    found = record(tmp_path, ["New York", "New  York", "Köln", "n/a", "unknown", ""], missing=["unknown", "absent"])
    assert found == ColumnType(CATEGORY, missing=("n/a", "unknown"), spellings=(("New  York", "New York"),))


def test_a_record_is_no_copy_of_its_column(tmp_path):
    words = [first + second for first in "abcdefghijklm" for second in "opqrstuvwxyz"]
    frame = pd.DataFrame({"text": [f"a  {word}" for word in words], "dose": [1, *words[2:], "x9"]})
    types = read_table(saved(tmp_path, frame.to_csv(index=False)), numeric="dose", keep="text").types
    assert len(types["text"].spellings) == len(types["dose"].missing) == schema.MOST_SPELLINGS
    assert types["text"].notation == "mixed"
    assert "x9" in types["dose"].missing


def test_a_workbook_s_numbers_have_no_notation(tmp_path):
    content = workbook(SAMPLES.assign(v=[1.25, "2,5"] * 20, w=1e-7))
    types = read_table(saved(tmp_path, content), "y").types
    assert (types["v"].notation, types["w"].notation) == ("comma", "")


def test_stored_types_are_kept(tmp_path):
    frame = pd.DataFrame(
        {
            "flag": [True, False] * 15,
            "grade": pd.Categorical(["low", "high"] * 15, ["low", "high"], ordered=True),
            "seen": DAYS.tz_localize("Europe/Paris"),
            "wait": DAYS - DAYS[0],
            "dose": [-9, 2, 3] * 10,
            "text": ["1,5", "2,5"] * 15,
            "y": DAYS,
        }
    )
    assert read_table(saved(tmp_path, written(frame.to_parquet)), "y", missing=-9).types == {
        "flag": ColumnType(FLAG),
        "grade": ColumnType(ORDERED, ("low", "high")),
        "seen": ColumnType(DATE, zone="UTC"),
        "wait": ColumnType(NUMBER, notation="duration"),
        "dose": ColumnType(NUMBER, missing=("-9",)),
        "text": ColumnType(NUMBER, notation="comma", decimal=","),
        "y": ColumnType(NUMBER),
    }


def test_a_stored_flag_with_a_declared_gap_is_still_a_flag(tmp_path):
    content = written(SAMPLES.assign(v=[True, False] * 20).to_parquet)
    assert read_table(saved(tmp_path, content), "y", missing=1).types["v"] == ColumnType(FLAG, missing=("True",))


def test_the_target_s_record_comes_from_the_labels(tmp_path):
    data = saved(tmp_path, "id,a,y\nS1,1,1%\nS2,5,2%\nS3,2,3%\n")
    labels = saved(tmp_path, "id,y\nS1,yes\nS2,no\nS3,no\n", "labels.csv")
    types = read_table(data, "y", labels=labels).types
    assert types == {"a": ColumnType(NUMBER), "y": ColumnType(NUMBER, (), "truth", spellings=(("no", 0), ("yes", 1)))}


def test_whole_numbers_that_name_things(tmp_path):
    accounts = np.random.default_rng(0).integers(10**8, 10**9, 40)
    path = saved(tmp_path, SAMPLES.assign(account=accounts, zip=accounts % 5).to_csv(index=False))

    def categories(table):
        assert table.X.account.tolist() == accounts.tolist()
        return [name for name in table.X if table.types[name].holds_codes]

    assert categories(read_table(path, "y")) == ["account", "zip"]
    assert categories(read_table(path, "y", numeric="z*")) == ["account"]
    assert categories(read_table(path, "y", records=True)) == ["account", "zip"]
    assert categories(read_table(path, "y", records=True, numeric="Account")) == ["zip"]


def test_the_records_stay_with_their_table(tmp_path):
    content = SAMPLES.assign(v=np.resize(["yes", "no", "?"], 40), c=-SAMPLES.a, d=-SAMPLES.b).to_csv(index=False)
    table = read_table(saved(tmp_path, content), "y")
    assert len(table) == 4
    assert table.types["a"] is table.types["c"]
    assert table.types["b"] is table.types["d"]
    for same in (pickle.loads(pickle.dumps(table)), copy.deepcopy(table), table._replace(notices=[])):
        assert type(same) is Table
        assert same.types == table.types
    assert Table(*table).types == {}
    stored = json.loads(json.dumps(table.types["v"]._asdict()))
    assert stored["spellings"] == [["no", 0], ["yes", 1]]
