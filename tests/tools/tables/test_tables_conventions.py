"""What a format's own conventions mean: PLINK's people and codes, GEO's notes, Stata's labels, and ARFF's header."""

import numpy as np
import pandas as pd
import pytest
from tables import read, saved, written

from thesis import read_table
from thesis.tables.reader import TableError

COUNTS = np.random.default_rng(0).integers(0, 3, (40, 2))


def study(tmp_path, families, people, phenotype=-9):
    table = pd.DataFrame({"FID": families, "IID": people, "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": phenotype})
    table[["rs1_A", "rs2_A"]] = COUNTS
    return saved(tmp_path, table.to_csv(sep=" ", index=False), "study.raw"), table[["FID", "IID"]]


@pytest.mark.parametrize(("size", "known"), [(4, 40), (20, 20)])
def test_a_person_is_a_family_and_a_number(tmp_path, size, known):
    path, people = study(tmp_path, [f"F{i // size}" for i in range(40)], np.arange(40) % size + 1)
    labels = saved(tmp_path, people.assign(trait=np.arange(40) + 0.5)[:known][::-1].to_csv(sep=" ", index=False))
    assert read_table(path, "trait", labels=labels).y.tolist() == (np.arange(known) + 0.5).tolist()


def test_an_option_keeps_a_phenotype_of_zero(tmp_path):
    path, people = study(tmp_path, 0, [f"P{i}" for i in range(40)], COUNTS[:, 1] % 2)
    labels = saved(tmp_path, people.assign(trait=COUNTS[:, 0]).to_csv(sep=" ", index=False))
    assert "give --numeric trait" in " ".join(read_table(path, "trait", labels=labels).notices)
    assert read_table(path, "trait", labels=labels, numeric="trait").y.tolist() == COUNTS[:, 0].tolist()
    assert read_table(path, "PHENOTYPE", numeric="PHENOTYPE").y.tolist() == (COUNTS[:, 1] % 2).tolist()


def test_minus_nine_is_missing_in_a_covariate(tmp_path):
    path, people = study(tmp_path, 0, [f"P{i}" for i in range(40)], [-9, *range(39)])
    labels = saved(tmp_path, people.assign(height=np.arange(40) + 150, bmi=[21, -9] * 20).to_csv(sep=" ", index=False))
    X = read_table(path, "height", labels=labels, keep=["bmi", "PHENOTYPE"]).X
    assert (X.bmi.min(), X.bmi.count(), X.PHENOTYPE.count()) == (21, 20, 39)


GEO = """!Series_title\t"A study"

!Sample_title\t"biopsy a"\t"biopsy b"\t"biopsy c"
!Sample_characteristics_ch1\t"status: case"\t"status: control"\t"age: 50"
!Sample_characteristics_ch1\t"age: 61"\t"age: 40"\t"status: case"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"1000_at"\t7.5\t8.25\tnull
"1001_at"\t1.5\t2.5\t3.5
!series_matrix_table_end
"""


def test_a_series_matrix_is_the_table_between_its_markers(tmp_path):
    path = saved(tmp_path, GEO)
    X, y, *_ = read_table(path, "status", keep="age")
    assert y.tolist() == ["case", "control", "case"]
    assert X.fillna(0).to_dict("list") == {"age": [61, 40, 50], "1000_at": [7.5, 8.25, 0], "1001_at": [1.5, 2.5, 3.5]}
    for ids in (["GSM3", "GSM2", "GSM1"], ["biopsy c", "biopsy b", "biopsy a"]):
        labels = saved(tmp_path, pd.DataFrame({"id": ids, "y": [*"cba"]}).to_csv(index=False), "labels.csv")
        X, y, *_ = read_table(path, "y", labels=labels, transpose=True)
        assert (X.columns.tolist(), y.tolist()) == (["1000_at", "1001_at"], [*"abc"])
    with pytest.raises(TableError, match="cut short"):
        read_table(saved(tmp_path, GEO.rpartition("!")[0]), "status")


@pytest.mark.parametrize("labels", [{1: "low", 5: "high"}, {1: "no", 2: "yes", 3: "maybe", 4: "other", 5: "other"}])
def test_stata_s_numbers_stand_where_its_labels_do_not_name_each_apart(tmp_path, labels):
    frame = pd.DataFrame({"answer": [1, 2, 3, 4, 5] * 4, "y": [0, 1] * 10})
    content = written(frame.to_stata, write_index=False, value_labels={"answer": labels})
    assert read(tmp_path, content)[0].answer.tolist() == frame.answer.tolist()


def arff(kind, *rows):
    return "\n".join(["@relation r", f"@attribute a {kind}", "@attribute y {p,q}", "@data", *rows])


@pytest.mark.parametrize(
    ("pattern", "text"), [("ddMMyyyy", "01022013"), ("yy-MM-dd", "13-02-01"), ("MM/dd/yyyy'T'HH", "02/01/2013T00")]
)
def test_an_arff_date_is_read_as_its_header_declares(tmp_path, pattern, text):
    table = read(tmp_path, arff(f'date "{pattern}"', f"{text},p", "?,q"))[0]
    assert table.a.tolist() == [pd.Timestamp("2013-02-01"), pd.NaT]
    with pytest.raises(TableError, match="Line 5 holds 'soon', which is not a date of the form"):
        read(tmp_path, arff(f'date "{pattern}"', "soon,p"))


def test_arff_s_weights_and_unquoted_spaces(tmp_path):
    table, notices = read(tmp_path, arff("numeric", "1.5,p,{2}", "{0 2.5, 1 q}, {0.5}", "3,p"))
    assert table.to_dict("list") == {"a": [1.5, 2.5, 3], "y": [*"pqp"]}
    assert "weights were not used" in notices
    table = read(tmp_path, arff("{low grade,high}", "low grade, p % a remark", "high,q", "{1 q}"))[0]
    assert table.a.tolist() == ["low grade", "high", "low grade"]


def dates(*texts):
    return "d,y\n" + "".join(f"{text},{i % 2}\n" for i, text in enumerate(texts))


def test_dates_in_two_orders_are_refused_or_announced(tmp_path):
    with pytest.raises(TableError, match="'01/14/2020' on line 3, which does not fit"):
        read(tmp_path, dates("13/01/2020", "01/14/2020", "02/03/2020"))
    few_tell = dates("13/01/2020", *(f"0{month}/11/2020" for month in range(1, 9)))
    for content in (few_tell, dates("13/01/2020", "2020-02-03", "4 Feb 2020")):
        assert "The order of day and month was taken" in read(tmp_path, content)[1]
    rewritten = [f"2020-0{day}-11" for day in range(1, 10)]  # by a spreadsheet that took the day for the month
    for mixed in (("13.01.2020", "02/03/2020", "04/03/2020"), ("13/11/2020", "14/11/2020", *rewritten)):
        with pytest.raises(TableError, match="could be swapped"):
            read(tmp_path, dates(*mixed))


def test_numbers_are_dates_only_if_chance_cannot_explain_it(tmp_path):
    days = pd.date_range("1999-12-20", periods=30)
    for form, order in (("%y%m%d", None), ("%Y%m%d.0", None), ("%d%m%Y", "dmy"), ("%y%m%d 00:00:00", None)):
        table, notices = read(tmp_path, dates(*days.strftime(form)), date_order=order)
        assert table.d.tolist() == days.tolist()
        assert "dates without separators" in notices
    for numbers in ([970103, 970214] * 5, [201000 + 100 * (i // 12) + i % 12 + 1 for i in range(36)] * 2):
        assert read(tmp_path, dates(*numbers))[0].d.tolist() == numbers
