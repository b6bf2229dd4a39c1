"""What a column's text is read as."""

import datetime

import numpy as np
import pandas as pd
import pytest
from tables import SAMPLES, read, saved, with_column, workbook

from thesis import read_table
from thesis.tables.reader import TableError

MANY = [f"{value}.5" for value in range(20)]


@pytest.mark.parametrize(
    ("cells", "expected", "notice"),
    [
        (["<1.4", "3.1", "2.2", "> 9"], [1.4, 3.1, 2.2, 9], "Bounds"),
        (["0", "1", "2", "3+"], [0, 1, 2, 3], "Bounds"),
        (["71 kg", "80kg", "65.5 kg"], [71, 80, 65.5], "without their unit"),
        (["1 year", "2 years"], [1, 2], "without their unit"),
        (["5%", "7.5 %", "0"], [5, 7.5, 0], ""),
        (["None", "1", "2"], [np.nan, 1, 2], "count as missing: 'v' ('None' on line 2)"),
        (["1,2", "2,3", "3"], [1.2, 2.3, 3], "If these are lists"),
        (["1.5", "1.50", "2.5", "2.50", "0.1", "0.10"], [1.5, 1.5, 2.5, 2.5, 0.1, 0.1], "trailing zeros"),
        (["$1,200", "($300)", "−$5.50"], [1200, -300, -5.5], ""),
        (["1,23,456", "12,345"], [123456, 12345], ""),
        (["1.250", "2.125", "0.500"], [1.25, 2.125, 0.5], ""),
        (["TRUE", "no", "NA"], [1, 0, np.nan], ""),
    ],
)
def test_numbers_in_disguise(tmp_path, cells, expected, notice):
    table, notices = read(tmp_path, with_column(cells))
    np.testing.assert_array_equal(table.v[: len(cells)], expected)
    assert notice in notices if notice else not notices


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*"123" * 13, "l"], "'l' on line 41, among numbers"),
        ([*"123" * 13, "3a"], "'3a' on line 41, among numbers"),
        ([*MANY, *["BLQ"] * 20], "'BLQ' on line 22, among numbers"),
        ([*MANY, "inf"], "'inf' on line 22"),
        ([f"{value} {'kg' if i % 3 else 'lb'}" for i, value in enumerate(MANY)], "Use one unit"),
        (["$5", "€6"], "'€6' on line 3"),
        (["2.228", "992", "871"], "--decimal"),
        (["13/01/2020", "01/13/2020"], "'01/13/2020' on line 3"),
        ([*["2020-01-01"] * 9, "unknown"], "'unknown' on line 11"),
        ([*["2020-01-01"] * 9, "2020-02-30"], "'2020-02-30' on line 11"),
    ],
)
def test_a_cell_that_does_not_fit_is_named(tmp_path, cells, cause):
    with pytest.raises(TableError, match=cause):
        read(tmp_path, with_column(cells))
    assert read(tmp_path, with_column(cells), categorical="v")[0].v.tolist()[: len(cells)] == cells
    assert "v" not in read(tmp_path, with_column(cells), ignore="v")[0]


def test_numeric_reads_the_numbers_and_drops_the_rest(tmp_path):
    cells = ["1", "low", "02", "high"]
    assert read(tmp_path, with_column(cells))[0].v.dtype == "category"
    table, notices = read(tmp_path, with_column(cells), numeric="v")
    np.testing.assert_array_equal(table.v[:4], [1, np.nan, 2, np.nan])
    assert "'low' on line 3" in notices


def test_lists_of_choices_do_not_settle_the_decimal_mark(tmp_path):
    frame = pd.DataFrame({"b": ["2,228", "992", "1,027"] * 5, "opts": ["1", "2,3", "1,2"] * 5, "y": [0, 1, 1] * 5})
    with pytest.raises(TableError, match=r"'2,228' on line 2.*--decimal"):
        read(tmp_path, frame.to_csv(index=False))
    with pytest.raises(TableError, match=r"'2,3' on line 3.*--categorical"):
        read(tmp_path, frame.to_csv(index=False), decimal=".")
    assert read(tmp_path, frame.to_csv(index=False), decimal=".", categorical="opts")[0].b[0] == 2228


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["0:00", "1:40", "13:50"], [0, 6000, 49800]),
        (["1:30 PM", "12:05 am"], [48600, 300]),
        (["1 day, 2:00:00", "37:30:00", "-1 days +23:00:00"], [93600, 135000, -3600]),
        (["PT37H30M00S", "21:00:00", "22:00:00"], [135000, 75600, 79200]),
        (["59:30", "1:02:03"], [3570, 3723]),
        (["1:23.5", "2:01.25"], [83.5, 121.25]),
        (["1h 30m", "45m", "PT2M5S"], [5400, 2700, 125]),
    ],
)
def test_times_and_durations_are_quantities(tmp_path, cells, seconds):
    assert read(tmp_path, with_column(cells))[0].v.dt.total_seconds().tolist()[: len(cells)] == seconds
    table, notices = read(tmp_path, with_column(cells, "y"))
    assert table.y.tolist()[: len(cells)] == seconds
    assert "'y' (seconds)" in notices


def test_times_and_durations_in_a_workbook(tmp_path):
    cells = {"D1": "t", "E1": "d"}
    for row in range(2, 42):
        cells |= {f"D{row}": datetime.time(row % 24, 30), f"E{row}": datetime.timedelta(hours=row, seconds=5)}
    table = read(tmp_path, workbook(SAMPLES, cells))[0]
    assert table.t.dt.total_seconds().tolist() == [row % 24 * 3600 + 1800 for row in range(2, 42)]
    assert table.d.dt.total_seconds().tolist() == [row * 3600 + 5 for row in range(2, 42)]


@pytest.mark.parametrize(
    ("cells", "options", "dates"),
    [
        (["2011-10", "2012-01"], {}, ["2011-10-01", "2012-01-01"]),
        (["Oct-11", "1/2012", "2012Q3"], {}, ["2011-10-01", "2012-01-01", "2012-07-01"]),
        (["25/03/85", "14/07/05"], {}, ["1985-03-25", "2005-07-14"]),
        (["25-Mar-68", "14-Jul-05"], {}, ["1968-03-25", "2005-07-14"]),
        (["3 March 2020", "March 4, 2020", "06MAR2020"], {}, ["2020-03-03", "2020-03-04", "2020-03-06"]),
        (["1/13/2020 3:04 PM", "2/1/2020 11:00 AM"], {}, ["2020-01-13 15:04", "2020-02-01 11:00"]),
        (["2020-01-01T10:00:00+02:00", "2020-01-01T10:00:00Z"], {}, ["2020-01-01 08:00", "2020-01-01 10:00"]),
        (["01.02.2020", "03.04.2020"], {"date_order": "dmy"}, ["2020-02-01", "2020-04-03"]),
        (["01/02/2020", "03/04/2020"], {"date_order": "mdy"}, ["2020-01-02", "2020-03-04"]),
        (["21-02-03", "22-04-05"], {"date_order": "ymd"}, ["2021-02-03", "2022-04-05"]),
    ],
)
def test_dates(tmp_path, cells, options, dates):
    assert read(tmp_path, with_column(cells), **options)[0].v.tolist()[: len(cells)] == list(map(pd.Timestamp, dates))


@pytest.mark.parametrize("form", ["13/02/{}", "13 Feb {}", "Feb-{}", "13 Feb {} 10:30"])
def test_years_of_two_digits_do_not_depend_on_today(tmp_path, form):
    table, notices = read(tmp_path, with_column([form.format(year) for year in ("00", "29", "10", "88", "99")]))
    assert table.v.dt.year[:5].tolist() == [2000, 2029, 2010, 1988, 1999]
    assert "two digits" in notices
    content = with_column([form.format(year) for year in ("00", "29", "30", "68", "99")])
    assert "v" not in read(tmp_path, content)[0]
    assert read(tmp_path, content, first_year=1930)[0].v.dt.year[:5].tolist() == [2000, 2029, 1930, 1968, 1999]


def test_an_ambiguous_date_that_is_needed_is_refused(tmp_path):
    with pytest.raises(TableError, match="--date-order"):
        read(tmp_path, with_column(["01/02/2020", "03/04/2020"]), keep="v")


@pytest.mark.parametrize(
    ("cells", "name", "options", "levels"),
    [
        (["AS", "EU", "NA"], "y", {}, ["AS", "EU", "NA"]),
        (["K", "Na"], "v", {}, ["K", "Na"]),
        (["K", "Na", "NA"], "v", {"missing": "NA"}, ["K", "Na"]),
        (["Grvl", "Pave", "NA"], "v", {}, ["Grvl", "NA", "Pave"]),
        (["null", "present"], "v", {"categorical": "v"}, ["null", "present"]),
        (["sick", "well", "NA"], "y", {}, ["sick", "well"]),
        (["sick", "well", "NA"], "y", {"categorical": "y"}, ["NA", "sick", "well"]),
        (["0", "1", "NA"], "y", {"categorical": "y"}, ["0", "1"]),
        (["01", "1", "001"], "v", {}, ["001", "01", "1"]),
        (["250.1", "250.10"], "y", {"categorical": "y"}, ["250.1", "250.10"]),
        (["12345678901234567", "12345678901234568"], "v", {}, ["12345678901234567", "12345678901234568"]),
        (["New York", "New\u00a0York", "New  York\u200b", "Ely"], "v", {}, ["Ely", "New York"]),
        (["K\u00f6ln", "Ko\u0308ln", "Ely"], "v", {}, ["Ely", "K\u00f6ln"]),
        (["1.2.10", "1.3.11"], "v", {}, ["1.2.10", "1.3.11"]),
    ],
)
def test_levels(tmp_path, cells, name, options, levels):
    assert sorted(read(tmp_path, with_column(cells, name), **options)[0][name].dropna().unique()) == levels


def test_na_is_missing_in_text_if_the_file_uses_it_among_numbers(tmp_path):
    table, notices = read(tmp_path, "a,site,region,y\n1,Ely,EU,p\nNA,NA,NA,q\n3,Ayr,AS,p\n")
    assert table.site.isna().tolist() == [False, True, False]
    assert table.region.tolist() == ["EU", "NA", "AS"]
    assert "counts as missing: 'site'" in notices


def test_a_missing_number_is_matched_by_value(tmp_path):
    assert read(tmp_path, with_column(["-999.0", "1.5", "-999", "2"]), missing=-999)[0].v.isna().sum() == 20


def test_levels_that_look_alike_are_announced(tmp_path):
    assert "('Male', 'male', 'ｍａｌｅ')" in read(tmp_path, with_column(["male", "Male", "ｍａｌｅ", "female"]))[1]


def test_the_table_of_columns(tmp_path):
    rows = [f"S{i},{i % 4 or ''},{'uv'[i % 2]},2020-01-{i + 1:02},,{i % 2}" for i in range(12)]
    table = read_table(saved(tmp_path, "\n".join(["name,dose,site,day,void,y", *rows])), "y")
    assert table.columns.to_numpy().tolist() == [
        ["name", "set aside", "category", "12 levels: 'S0', 'S1', 'S10', 'S11' and 8 more", 0, "identifier"],
        ["dose", "feature", "number", "1 to 3", 3, ""],
        ["site", "feature", "category", "2 levels: 'u', 'v'", 0, ""],
        ["day", "feature", "date", "2020-01-01 to 2020-01-12", 0, ""],
        ["void", "set aside", "number", "", 12, "empty"],
        ["y", "target", "number", "0 to 1", 0, ""],
    ]
