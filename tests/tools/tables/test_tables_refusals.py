"""A reading that would lose a row or change a value is refused, with its line. What only looks so is read."""

import numpy as np
import pandas as pd
import pytest
from tables import BODY, CSV, HEADER, SAMPLES, assert_same, read, saved, with_column, written

from thesis import read_table
from thesis.tables.reader import TableError

LINES = BODY.splitlines()


def with_lines(**changes):
    lines = [changes.get(f"line_{number}", line) for number, line in enumerate(LINES, 2)]
    return "\n".join([HEADER, *lines, ""])


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("last", [6, 30])
def test_stray_quotation_marks_that_swallow_rows_are_refused(tmp_path, separator, last):
    content = with_lines(line_5='1,"2,sick', **{f"line_{last}": '3,4",well'}).replace(",", separator)
    with pytest.raises(TableError, match=f"from line 5 to line {last}.*stray quotation mark.*--keep-lines"):
        read(tmp_path, content)
    assert len(read(tmp_path, content, keep_lines=True, ignore="b")[0]) == len(LINES) - (last - 5)


def test_so_are_they_among_words_with_a_space_after_each_separator(tmp_path):
    lines = ["k, ward, y", *["a, north, sick", "b, south, well"] * 10]
    lines[4:6] = ['a, "north, sick', 'b, south", well']
    with pytest.raises(TableError, match="from line 5 to line 6"):
        read(tmp_path, "\n".join(lines))


@pytest.mark.parametrize("line", ["51.5\t3\tsick", '"51.5,3,sick"', "51.5;3;sick"])
def test_a_row_in_one_cell_is_no_note(tmp_path, line):
    with pytest.raises(TableError, match="Line 9 is one value, but would be a row"):
        read(tmp_path, with_lines(line_9=line))


def test_prose_over_several_lines_is_no_stray_mark(tmp_path):
    texts = ["good, cheap, fast\nbut, alas, loud", "one, two\nthree, four", "1 Main St, Leeds\nUK, 2020", "a\n\nb"]
    table, notices = read(tmp_path, SAMPLES.assign(b=texts * 10).to_csv(index=False))
    assert (len(table), notices) == (40, "")


@pytest.mark.parametrize("line", ["51.5,sick", "51.5,3", "51.5", "see the note above,3"])
def test_a_short_line_is_refused(tmp_path, line):
    with pytest.raises(TableError, match=r"Line 9 has \d values for 3 columns.*--keep-lines"):
        read(tmp_path, with_lines(line_9=line))


def test_short_lines_that_only_lack_their_last_values_can_be_kept(tmp_path):
    content = SAMPLES[["y", "a", "b"]].assign(b=SAMPLES.b.mask(SAMPLES.b < 3)).to_csv(index=False, lineterminator="\n")
    assert_same(read(tmp_path, content.replace(",\n", "\n"), keep_lines=True)[0], read(tmp_path, content)[0])


@pytest.mark.parametrize("remark", ["Source: the lab, 2020", "Total,1500", "Exported,2024-01-03"])
def test_a_remark_with_a_separator_may_end_the_file(tmp_path, remark):
    assert_same(read(tmp_path, f"{CSV}{remark}\n")[0])


@pytest.mark.parametrize("name", ["Page", "Juan de la Cruz", "Type: A", "Total Recall"])
def test_a_last_sample_that_was_cut_short_is_no_remark(tmp_path, name):
    content = SAMPLES.set_axis([f"S{i}" for i in range(40)]).to_csv()
    with pytest.raises(TableError, match="Line 42 has 2 values for 4 columns"):
        read(tmp_path, f"{content}{name},45\n")
    for remark in ("Source: the lab, 2020", "Total,1500", "Exported,2024-01-03", "Page 1,of 2"):
        assert len(read(tmp_path, f"{content}{remark}\n")[0]) == 40


def test_nor_is_a_short_line_of_words_between_spaces(tmp_path):
    lines = ["y ward k", *["page north a", "link south b"] * 10]
    lines[5] = "page north"
    assert len(read(tmp_path, "\n".join(lines), separator=" ")[0]) == 20


def test_a_last_row_that_is_called_a_total_and_is_none(tmp_path):
    named = SAMPLES.set_axis([*(f"S{i}" for i in range(39)), "Total"])
    assert len(read(tmp_path, named.to_csv())[0]) == 40
    numbers = named.assign(y=np.random.default_rng(0).normal(size=40)).to_csv()
    with pytest.raises(TableError, match=r"'Total' on line 41 is labelled as a summary.*--keep-lines"):
        read(tmp_path, numbers)
    assert len(read(tmp_path, numbers, keep_lines=True)[0]) == 40


def test_a_last_row_that_is_half_empty_is_no_note(tmp_path):
    frame = SAMPLES.assign(c=SAMPLES.a, d=SAMPLES.b).set_axis([f"Anna {i}x" for i in range(40)])
    frame.iloc[-1, [0, 1, 3, 4]] = np.nan
    assert len(read(tmp_path, frame.to_csv())[0]) == 40


@pytest.mark.parametrize(
    "cells",
    [
        ["25%", "7.5%", "0.24"],
        ["0.24", "0.3", "25%"],
        ["1.2k", "3.4k", "5k", "900"],
        ["7 million", "8 million", "9 million", "900000"],
    ],
)
def test_two_scales_in_a_column_are_refused(tmp_path, cells):
    with pytest.raises(TableError, match=r"on line \d, which may be on another scale.*--numeric"):
        read(tmp_path, with_column(cells))
    assert "5% was read as 5" in read(tmp_path, with_column(cells), numeric="v")[1]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("v", ["250.1", "250.10", "401.9"]),
        ("v", ["250.0", "250.00"]),
        ("v", ["3.1", "3.9", "3.10", "3.11"]),
        ("icd9", ["250.1", "250.10", "250.4", "250.40"]),
    ],
)
def test_numbers_that_differ_by_a_last_zero_are_codes(tmp_path, name, codes):
    table, notices = read(tmp_path, with_column(codes, name))
    assert table[name][: len(codes)].tolist() == codes
    assert "Read as codes" in notices


def test_a_zero_that_slipped_into_one_price_leaves_them_numbers(tmp_path):
    prices = ["4.50", *["4.5", "19.99", "2.5"] * 13]
    assert read(tmp_path, with_column(prices))[0].v.tolist() == list(map(float, prices))


@pytest.mark.parametrize("form", ["{}/03/{:02}", "{} Mar {:02}"])
@pytest.mark.parametrize(
    ("name", "years", "latest"),
    [
        ("born", range(20, 60), None),
        ("born", range(21, 26), None),
        ("born", [29, *range(50, 100, 2), *range(0, 21, 2)], None),
        ("expires", range(25, 36), None),
        ("expires", range(31, 36), None),
        ("born", [*range(40, 100, 3), 1, 5], 2005),
        ("maturity", range(31, 56), None),
        ("airborne_Ergebnis", range(21, 26), 2025),
    ],
)
def test_a_year_of_two_digits_is_read_only_if_its_century_is_plain(tmp_path, form, name, years, latest):
    content = with_column([form.format(13 + year % 15, year) for year in years], name)
    table, notices = read(tmp_path, content)
    if latest:
        assert table[name].max().year == latest
        return
    assert name not in table and "--first-year" in notices
    with pytest.raises(TableError, match=r"on line 2.*century is in doubt.*--first-year"):
        read(tmp_path, content, keep=name)
    assert read(tmp_path, content, first_year=1900)[0][name].max().year == 1900 + max(years)


def test_times_with_and_without_a_zone_are_refused(tmp_path):
    with pytest.raises(TableError, match="'2020-01-01 11:00' on line 3, which does not fit"):
        read(tmp_path, with_column(["2020-01-01 10:00+09:00", "2020-01-01 11:00"]))


def test_labels_whose_identifiers_lost_their_zeros_are_refused(tmp_path):
    labels = saved(tmp_path, SAMPLES.y.to_csv(index_label="id"), "labels.csv")
    data = SAMPLES[["a", "b"]].set_axis([f"{i:02}" for i in range(40)]).to_csv(index_label="id")
    with pytest.raises(TableError, match="'00' where the labels hold '0', and so 10 identifier"):
        read(tmp_path, data, labels=labels)


def test_an_ignored_column_need_not_fit_the_decimal_mark(tmp_path):
    content = SAMPLES.assign(version="1.25").to_csv(index=False, sep=";", decimal=",")
    assert_same(read(tmp_path, content, decimal=",", ignore="version")[0])


IDS = [f"S{i}" for i in range(30)]
STATES = ["tumour", "normal"] * 15
GENES = [[f"G{gene}", *np.random.default_rng(gene).normal(size=30).round(3)] for gene in range(20)]


def tabbed(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("second", ["ch1", "ch2"])
def test_both_of_geo_s_characteristics_with_one_name_are_kept(tmp_path, second):
    notes = [["!Sample_characteristics_ch1", *(f"tissue: {state}" for state in STATES)]]
    notes.append([f"!Sample_characteristics_{second}", *["tissue: pool", "tissue: skin", "tissue: pool"] * 10])
    table = [["!series_matrix_table_begin"], ["ID_REF", *IDS], *GENES, ["!series_matrix_table_end"]]
    found, notices = read(tmp_path, tabbed([["!Series_title", "x"], *notes, *table]), "tissue", keep="tissue (2)")
    assert (found.y.tolist(), set(found["tissue (2)"])) == (STATES, {"pool", "skin"})
    assert "'tissue (2)'" in notices


@pytest.mark.parametrize("target", ["SUBTYPE", "AGE", "Age", None])
def test_cbioportal_s_header_is_under_its_descriptions(tmp_path, target):
    head = [["#Sample Identifier", "Subtype", "Age"], ["#Sample identifier", "Its subtype", "Age at diagnosis"]]
    head += [["#STRING", "STRING", "NUMBER"], ["#1", 1, 1], ["SAMPLE_ID", "SUBTYPE", "AGE"]]
    clinical = saved(tmp_path, tabbed([*head, *zip(IDS, STATES, np.arange(30) % 7 + 30, strict=True)]), "clinical.txt")
    table = read_table(clinical, target)
    assert (len(table.X), table.columns.column.tolist()) == (30, head[-1])
    if target:
        matrix = saved(tmp_path, tabbed([["Hugo_Symbol", *IDS], *GENES]))
        assert read_table(matrix, target, transpose=True, labels=clinical).y.tolist() == table.y.tolist()


def test_a_second_header_of_a_matrix_is_no_gene(tmp_path):
    rows = [["Hybridization REF", *IDS], ["Composite Element REF", *["log2 ratio"] * 30], *GENES]
    assert read_table(saved(tmp_path, tabbed(rows)), transpose=True).X.columns.tolist() == [gene[0] for gene in GENES]


@pytest.mark.parametrize(
    ("first", "options"), [("lung", {}), ("liver", {"keep": "tissue"}), ("liver", {"keep_lines": True})]
)
def test_a_first_row_of_words_that_vary_or_are_wanted_is_no_second_header(tmp_path, first, options):
    rows = [["gene", *IDS], ["tissue", first, *["liver"] * 29], *GENES]
    table = read_table(saved(tmp_path, tabbed(rows)), transpose=True, **options)
    assert table.X.tissue.tolist() == [first, *["liver"] * 29]


@pytest.mark.parametrize("label", ["89 or older", "89+", "Over 88", "top-coded", "89. Refused"])
def test_stata_s_top_code_is_a_number(tmp_path, label):
    ages = np.r_[np.arange(20, 58), 89, 89]
    content = written(SAMPLES.assign(age=ages).to_stata, write_index=False, value_labels={"age": {89: label}})
    if "Refused" in label:
        with pytest.raises(TableError, match="among numbers"):
            read(tmp_path, content)
    else:
        pd.testing.assert_series_equal(read(tmp_path, content)[0].age, pd.Series(ages, name="age"), check_dtype=False)
