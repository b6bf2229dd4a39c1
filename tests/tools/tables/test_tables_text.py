"""Delimited text: its dialects, its header, and the rows that are no samples."""

import re

import numpy as np
import pandas as pd
import pytest
from tables import BODY, CSV, HEADER, SAMPLES, assert_same, read, saved

from thesis import read_table
from thesis.tables.reader import TableError

TABLE = pd.DataFrame(
    {"Größe": [1.5, -2.25, np.nan, 1234.5], "site": ["Köln", "a, b", "Köln", "Ely"], "y": list("abab")}
)
CLEAN = TABLE.to_csv(index=False)
GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",")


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
        TABLE.to_csv(index=False, sep=" "),
        CLEAN.replace("\n", "\r"),
        CLEAN + "\ufeff" + CLEAN.partition("\n")[0],
        CLEAN.replace("\n", ",,\n"),
        "Study of y,,\nexported today\n\n" + CLEAN.replace("\n", "\n,,\n") + "Source: the lab\n",
        CLEAN + "Total,,12\n",
        CLEAN + "7,Ayr,\n",
        CLEAN.replace("1234.5", '"1,234.5"').replace("-2.25", "(2.25)"),
        CLEAN.replace(",y", ", Y "),
        TABLE.to_parquet(),
    ],
    ids=range(18),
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
        ("x z y\n1 2 a\n 3   b\n4  5 a\n", "Line 3 has 2 values.*Write NA"),
        ('"x,y"\n"1,a"\n"2,b"\n', "one column only"),
        ("x,y\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04junk", "not a readable workbook"),
        (b"PAR1\x15junk", "not a readable Parquet"),
    ],
    ids=range(13),
)
def test_ambiguity_and_damage_get_a_message(tmp_path, content, cause):
    with pytest.raises(TableError, match=cause):
        read(tmp_path, content)


def test_options_settle_ambiguity(tmp_path):
    assert [read(tmp_path, "x;y\n1,234;a\n5,678;b\n", decimal=mark)[0].x[0] for mark in ",."] == [1.234, 1234]
    assert read(tmp_path, DIRTY, missing=("low", "1.5"))[0].x.isna().sum() == 2
    assert list(read(tmp_path, DIRTY, ignore=("x",))[0]) == ["z", "y"]


def test_a_table_without_a_target_keeps_its_keys_as_written(tmp_path):
    (tmp_path / "orders.csv").write_text("id,amount\n01,2\n1,3\n007,4\n")
    table = read_table(tmp_path / "orders.csv", None, categorical=["id"])
    assert table.y is None
    assert table.X.id.tolist() == ["01", "1", "007"]


@pytest.mark.parametrize("target", [1, 3, "3", "y", None])
def test_a_first_row_of_data_is_not_taken_for_a_header(tmp_path, target):
    with pytest.raises(TableError, match=r"Line 1 looks like data.*--no-header"):
        read(tmp_path, BODY, target)


def test_without_a_header_columns_are_named_by_position(tmp_path):
    expected = SAMPLES.rename(columns={"a": "1", "b": "2"})
    assert_same(read(tmp_path, BODY, 3, no_header=True)[0], expected)
    assert_same(read(tmp_path, BODY.replace(",", ";").replace(".", ","), 3, no_header=True)[0], expected)
    assert len(read(tmp_path, "1,,,,sick\n" + BODY.replace(",", ",1,2,", 1).split()[0], 5, no_header=True)[0]) == 2


def test_text_without_a_header_is_told_by_its_repeated_values(tmp_path):
    text = "".join(f"{'uv'[i % 2]},{'pqr'[i % 3]},{'xz'[i % 5 > 1]}\n" for i in range(30))
    with pytest.raises(TableError, match="--no-header"):
        read(tmp_path, text, 3)
    assert len(read(tmp_path, "c,d,y\n" + text)[0]) == 30


@pytest.mark.parametrize(
    ("header", "target"), [("0,1,2", "2"), ("2019,2024,y", "y"), ("# a,b,y", "y"), ("a,b,sick", "sick")]
)
def test_headers_that_resemble_data(tmp_path, header, target):
    table = read(tmp_path, f"{header}\n{BODY}", target)[0]
    assert_same(table.set_axis(list(SAMPLES), axis=1))


def test_the_header_can_be_given_by_its_line(tmp_path):
    assert_same(read(tmp_path, f"a,b,y\n1,2,3\n\n{CSV}", header_line=4)[0])


def test_a_long_run_of_comments_is_skipped(tmp_path):
    assert_same(read(tmp_path, "## made by a program, version 2\n" * 400 + CSV)[0])


def test_a_value_is_not_taken_for_the_name_of_the_target(tmp_path):
    with pytest.raises(TableError, match="no column 'sick'"):
        read(tmp_path, CSV, "sick")


@pytest.mark.parametrize(
    "extra", ["How old?,How tall?,Overall state", "(kg),(cm),", "float,integer,varchar\nprimary key,,", "---,---,---"]
)
def test_further_header_rows_are_skipped_with_a_notice(tmp_path, extra):
    table, notices = read(tmp_path, f"{HEADER}\n{extra}\n{BODY}")
    assert_same(table)
    assert "Skipped line(s) 2" in notices


NAMED = SAMPLES.set_axis([f"S{i}" for i in range(40)]).rename(columns={"b": "y", "y": "b"})[["a", "y"]]


def summed(label, rows=NAMED, how="sum"):
    return pd.DataFrame([rows.agg(how).round(3)], [label])


@pytest.mark.parametrize(
    "parts",
    [
        [NAMED, summed("Total").round(), summed("Average", how="mean").round()],
        [NAMED, summed("Mean (n=40)", how="mean"), summed("SD", how="std"), summed("Max", how="max")],
        [NAMED, summed(""), summed("", how="mean")],
        [summed("TOTAL"), NAMED],
        [NAMED[:9], summed("North total", NAMED[:9]), NAMED[9:], summed("Subtotal", NAMED[9:]), summed("Summe")],
    ],
    ids=["total and average", "statistics", "no label", "on top", "subtotals"],
)
def test_totals_are_no_samples(tmp_path, parts):
    table, notices = read(tmp_path, pd.concat(parts).to_csv(index_label="sample"))
    assert_same(table, NAMED)
    assert "totals, on line(s)" in notices


def test_samples_that_are_named_like_totals_stay(tmp_path):
    assert len(read(tmp_path, NAMED.rename({"S39": "Max"}).to_csv())[0]) == 40
    assert len(read(tmp_path, NAMED.set_axis(["average", "partial", "good", "total"] * 10).to_csv())[0]) == 40
    random = np.random.default_rng(0)
    survey = pd.DataFrame(random.integers(0, 2, (300, 2)), random.choice(["poor", "average", "good"], 300), ["x", "y"])
    assert len(read(tmp_path, survey.to_csv(index_label="rating"))[0]) == 300
    table, notices = read(tmp_path, NAMED.rename({"S7": "Total"}).to_csv())
    assert len(table) == 40
    assert "'Total' on line 9 was kept" in notices


@pytest.mark.parametrize("rows", [4, 40])
@pytest.mark.parametrize("separator", ["\t", " "])
def test_the_row_names_of_r_are_set_aside(tmp_path, separator, rows):
    frame = SAMPLES[["y", "b", "a"]].set_axis(range(1, 41))[:rows]
    frame.loc[2, "a"] = np.nan
    text = frame.to_csv(sep=separator, index_label=False, na_rep="" if separator == "\t" else "NA")
    assert_same(read(tmp_path, text)[0], frame[["b", "a", "y"]])


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["città", "°C"]),
        ("cp1252", ["naïve", "año"]),
        ("cp1252", ["dose (µg)", "weight"]),
        ("cp1252", ["price in £", "weight"]),
        ("cp866", ["возраст", "вес"]),
        ("cp874", ["อายุ", "น้ำหนัก"]),
        ("cp1253", ["ηλικία", "βάρος"]),
        ("cp932", ["年齢", "体重"]),
    ],
)
def test_legacy_encodings_of_mostly_numbers(tmp_path, encoding, names):
    content = f"{','.join(names)},y\n{BODY * 20}".encode(encoding)
    assert list(read(tmp_path, content)[0])[:2] == names
    with pytest.raises(TableError, match=f"(?s)There is no column.*{re.escape(names[0])}.*was read as {encoding}"):
        read(tmp_path, content, "absent")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["město", "weight"]),
        ("cp1251", ["возраст", "вес"]),
        ("big5", ["年齡", "體重"]),
        ("cp850", ["Größe", "año"]),
        ("mac_roman", ["Größe", "año"]),
        ("utf-16-le", ["age", "weight"]),
        ("utf-32", ["âge", "weight"]),
    ],
)
def test_what_the_detector_cannot_tell_is_read_when_it_is_named(tmp_path, encoding, names):
    content = f"{','.join(names)},y\n{BODY * 20}".encode(encoding)
    table, notices = read(tmp_path, content, encoding=encoding)
    assert list(table)[:2] == names
    assert "--encoding" not in notices


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_settles_the_encoding(tmp_path, encoding):
    table, notices = read(tmp_path, f"\ufeffâge,体重,y\n{BODY}".encode(encoding))
    assert list(table) == ["âge", "体重", "y"]
    assert (f"was read as {encoding}" in notices) == (encoding != "utf-8")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_characters_are_not_misread_as_narrow_ones(tmp_path, encoding):
    with pytest.raises(TableError, match="give --encoding"):
        read(tmp_path, CSV.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_the_last_letter_of_a_long_file(tmp_path, encoding):
    content = f"{HEADER}\n{BODY * 400}1,2,blessé".encode(encoding)
    assert read(tmp_path, content)[0].y.iloc[-1] == "blessé"


@pytest.mark.parametrize("rows", [20, 200, 20_000])
@pytest.mark.parametrize("cell", ["£{}", "¥{}", "{} €", "{}°"])
def test_one_sign_in_every_row_of_a_western_file(tmp_path, cell, rows):
    lines = [f"{cell.format(row % 17 + 0.5)},{row % 2}\n" for row in range(rows)]
    table, notices = read(tmp_path, "".join(["price,y\n", *lines]).encode("cp1252"))
    assert "read as cp1252" in notices
    assert table.price.tolist() == [row % 17 + 0.5 for row in range(rows)]


@pytest.mark.parametrize("padding", range(3))
def test_the_detectors_sample_may_end_within_a_letter(tmp_path, padding):
    name = "é" * padding + "体重" * 40
    table, notices = read(tmp_path, f"{name},b,y\n{BODY}".encode())
    assert table.columns[0] == name and "UTF-8" not in notices


def test_an_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(TableError, match="not text in klingon"):
        read(tmp_path, CSV, encoding="klingon")


def test_bytes_that_do_not_fit_the_encoding_are_refused(tmp_path):
    content = f"âge,b,y\n{BODY * 20}1,é,sick\n".encode("cp1252")
    with pytest.raises(TableError, match="not text in utf-8"):
        read(tmp_path, content, encoding="utf-8")
    late = ("a,b,y\n" + "1,é,sick\n" * 9000).encode() + b"1,\xe9,well\n"
    with pytest.raises(TableError, match="not text in utf-8"):
        read(tmp_path, late)


def test_a_quote_that_swallows_rows_is_refused(tmp_path):
    with pytest.raises(TableError, match="stray quotation mark"):
        read(tmp_path, 'a,s,y\n1,"5 in,p\n2,x,q\n3,7",q\n4,x,p\n')


def test_quotes_as_r_escapes_them(tmp_path):
    assert read(tmp_path, '"s","y"\n"say \\"hi\\"","p"\n"x","q"\n')[0].s[0] == 'say "hi"'


def test_patterns_ignore_columns_but_never_the_target(tmp_path):
    path = saved(tmp_path, "call 1,Call 2,x[1],x1,caller\n1,2,3,4,a\n5,7,6,9,b\n")
    table = read_table(path, "caller", ignore=["call*", "x[1]"])
    assert list(table.X) == ["x1"]
    assert table.columns.role.tolist() == ["set aside"] * 3 + ["feature", "target"]
    with pytest.raises(TableError, match=r"no column 'z\*'"):
        read_table(path, "caller", ignore="z*")
