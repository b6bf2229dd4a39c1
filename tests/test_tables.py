import numpy as np
import pandas as pd
import pytest

from thesis.tables import errors
from thesis.tables.reader import TableError, read_table

TABLE = pd.DataFrame(
    {"Größe": [1.5, -2.25, np.nan, 1234.5], "site": ["Köln", "a, b", "Köln", "Ely"], "y": list("abab")}
)
CLEAN = TABLE.to_csv(index=False)
GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",")


def read(tmp_path, content, target="y", **hints):
    path = tmp_path / "table"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    X, y, notices, _ = read_table(path, target, **hints)
    return X.assign(y=y), " ".join(notices)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1234,5", "1.234,5 €").encode("cp1252"),
        "sep=;\n" + GERMAN,
        TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
        TABLE.to_csv(index=False, sep="|", na_rep="#N/A"),
        TABLE.to_csv(index=False, sep=" ", na_rep="NA"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        "Study of y,,\nexported today\n\n" + CLEAN.replace("\n", "\n,,\n") + "Source: the lab\n",
        CLEAN + "Total,,12\n",
        CLEAN + "7,Ayr,\n",
        CLEAN.replace("1234.5", '"1,234.5"').replace("-2.25", "(2.25)"),
        CLEAN.replace(",y", ", Y "),
        TABLE.to_parquet(),
    ],
    ids=range(16),
)
def test_files_as_people_save_them(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content)[0], TABLE, check_dtype=False)


def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["read me"]}).to_excel(book, sheet_name="about")
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "My study"
    pd.testing.assert_frame_equal(read(tmp_path, path.read_bytes())[0], TABLE, check_dtype=False)
    with pd.ExcelWriter(path, mode="a") as book:
        TABLE.to_excel(book, sheet_name="copy")
    with pytest.raises(TableError, match="--sheet"):
        read(tmp_path, path.read_bytes())
    assert len(read(tmp_path, path.read_bytes(), sheet="copy")[0]) == 4


def test_identifiers_are_set_aside_and_repeated_names_numbered(tmp_path):
    lines = [f"{i},S{i},{100 + 7 * (i // 2)},{i * i},{i % 3},{i % 2}" for i in range(30)]
    text = "\n".join([",name,PatientID,lipid,lipid,y", *lines])
    table, notices = read(tmp_path, text)
    assert list(table) == ["lipid", "lipid (2)", "y"]
    assert "identifiers: 'unnamed 1', 'name', 'PatientID'" in notices
    assert "PatientID" in read(tmp_path, text, keep=("patientid",))[0]


def test_a_class_named_none_is_a_class(tmp_path):
    assert read(tmp_path, "x,y\n1,None\n2,Mild\n")[0].y.tolist() == ["None", "Mild"]


def test_dates_are_used_unless_day_and_month_could_be_swapped(tmp_path):
    table, notices = read(tmp_path, "a,b,y\n01/02/2024,01/02/2024,0\n25/02/2024,03/04/2024,1\n")
    assert table.a.dt.month.tolist() == [2, 2]
    assert "b" not in table
    assert "could be swapped: 'b'" in notices


DIRTY = "x,z,y\n" + "".join(f"{i}.5,1,a\n" for i in range(20)) + "low,1,b\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x;y\n1,234;a\n5,678;b\n", "'1,234' on line 2.*--decimal"),
        ("x;y\n1,5;a\n2.5;b\n", "one decimal mark"),
        (DIRTY, "'low' on line 22"),
        ("x,y,y\n1,2,3\n", "2 columns are named 'y'"),
        ("x,yy\n1,2\n", "nearest names are 'yy'"),
        ("x,y\n1,2\n1,2\n1,2,3\n", "Line 4 has 3 values"),
        ('x,y\n"1,2\n3,4\n', "quotation mark"),
        ("x,y\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04junk", "not a readable workbook"),
        (b"PAR1junk", "not a readable Parquet"),
    ],
    ids=range(11),
)
def test_ambiguity_and_damage_get_a_message(tmp_path, content, cause):
    with pytest.raises(TableError, match=cause):
        read(tmp_path, content)


def test_options_settle_ambiguity(tmp_path):
    assert [read(tmp_path, "x;y\n1,234;a\n5,678;b\n", decimal=mark)[0].x[0] for mark in ",."] == [1.234, 1234]
    assert read(tmp_path, DIRTY, missing=("low", "1.5"))[0].x.isna().sum() == 2
    assert list(read(tmp_path, DIRTY, ignore=("x",))[0]) == ["z", "y"]


@pytest.mark.parametrize("content", [CLEAN, TABLE.to_parquet()], ids=["csv", "parquet"])
def test_the_size_limit(tmp_path, monkeypatch, content):
    monkeypatch.setattr(errors, "MAX_CELLS", 11)
    with pytest.raises(TableError, match="the limit is 11"):
        read(tmp_path, content)


def test_a_table_without_a_target_keeps_its_keys_as_written(tmp_path):
    (tmp_path / "orders.csv").write_text("id,amount\n01,2\n1,3\n007,4\n")
    table = read_table(tmp_path / "orders.csv", None, categorical=["id"])
    assert table.y is None
    assert table.X.id.tolist() == ["01", "1", "007"]
