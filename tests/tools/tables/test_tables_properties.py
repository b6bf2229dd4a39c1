"""Random tables in random dialects come back equal, and no change to a file makes the reader crash."""

import contextlib
import csv
import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tables import assert_same, read, saved, written

from thesis import read_table
from thesis.common import schema
from thesis.tables.reader import TableError

WORDS = ["Köln", "a, b", 'say "hi"', "x;y", "p|q", "New York", "it's", "Na", "None", "élan", "#7b"]
NAMES = ["Größe", "dose, mg", "x;z", "β-gal", "a b", "w|h", "n°", "v2", '"q"']
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]
many = settings(max_examples=3 * settings.default.max_examples, suppress_health_check=list(HealthCheck))


def random_column(random, rows, decimal):
    """Its values, and how they are written."""
    kind = random.choice(["float", "grouped", "integer", "text", "date", "truth"])
    if kind in ("float", "grouped"):
        values = (random.normal(size=rows) * 10.0 ** random.integers(0, 7)).round(2)
        text = [format(value, ",.2f" if kind == "grouped" else ".2f") for value in values]
        return values, [cell.translate(str.maketrans(",.", ".,")) if decimal == "," else cell for cell in text]
    if kind == "integer":
        values = random.integers(-2, 3, rows) * 50
        return values.astype(float), list(map(str, values))
    if kind == "text":
        values = random.choice([*random.choice(WORDS, 2), "other"], rows).astype(object)
        values[0] = "other"
        return values, list(values)
    if kind == "truth":
        values = random.integers(0, 2, rows)
        return values.astype(float), list(np.array(["FALSE", "TRUE"])[values])
    values = pd.Timestamp("2001-01-25") + pd.to_timedelta([0, *random.integers(0, 9000, rows - 1)], "D")
    return values, list(values.strftime(str(random.choice(DATES))))


def random_file(seed):
    """A table, the bytes of one way to save it, and the options that this way needs."""
    random = np.random.default_rng(seed)
    rows, separator = int(random.integers(3, 40)), str(random.choice(list(",;\t| ")))
    decimal, blank = random.choice([".", ","]), random.choice(["", "NaN", "#N/A"] if separator != " " else ["NaN"])
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    names = [name for name in random.permutation(NAMES).tolist() if encoding != "cp1252" or "β" not in name]
    table, cells = {}, {}
    for name in names[: random.integers(1, len(names))]:
        values, text = random_column(random, rows, decimal)
        gaps = (random.random(rows) < 0.1) & (np.arange(rows) > 1) & (len(table) > 0)
        table[name], cells[name] = pd.Series(values).mask(gaps), np.where(gaps, blank, text).tolist()
    table["y"] = cells["y"] = ["sick", "well", *random.choice(["sick", "well"], rows - 2).tolist()]
    lines, options = [list(cells), *map(list, zip(*cells.values(), strict=True))], {}
    layout = random.choice(["plain", "plain", "title", "no header", "transposed"])
    if layout == "title":
        lines = [["Results"], [], *lines, []]
    elif layout == "no header":
        lines, options = lines[1:], {"no_header": True, "target": len(table)}
        table = {"y" if name == "y" else str(j): table[name] for j, name in enumerate(table, 1)}
    elif layout == "transposed":
        lines = [["feature", *(f"S{i}" for i in range(rows))], *([name, *column] for name, column in cells.items())]
        options = {"transpose": True}
    file, quoting = io.StringIO(), int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = str(random.choice(["\n", "\r\n", "\r"]))
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(lines)
    content = file.getvalue().encode(encoding)
    return pd.DataFrame(table), gzip.compress(content) if random.random() < 0.1 else content, options


@pytest.mark.slow
@many
@given(st.integers(0, 2**32))
def test_random_tables_in_random_dialects_come_back_equal(tmp_path, seed):
    table, content, options = random_file(seed)
    assert_same(read(tmp_path, content, **options)[0], table)


LETTERS = "\"',;\t|\n\r\0\x01#%-.:<09e "
CELLS = ["", "NA", "-", "y", "Total", "1e999", "007", "<1", "5 kg", "1,5", "1,234", "5%", "$2", "yes", "9" * 400, "٣"]
CELLS += [
    "12:30",
    "99999:00:00.1 pm",
    "1h 5m",
    "0000-00-00",
    "9999-12-31",
    "31/02/99",
    "1 Jan 0001",
    "2011Q3",
    "Oct-11",
]
CELLS += ["2020-01-01T25:00+99", "1/13/2020 3:04 PM EST", "99999 days 1:00"]


def mutated(seed):
    """A file with some letters, cells or lines changed, or with one cell in place of most of a column."""
    random = np.random.default_rng(seed)
    _, content, options = random_file(seed)
    if content[:2] in (b"\x1f\x8b", b"\xff\xfe"):
        return content[: random.integers(len(content))], options
    lines = [re.split(rb"([,;\t| ])", line) for line in content.splitlines()]
    for _ in range(random.integers(1, 4)):
        kind, row, column = random.integers(5), random.integers(len(lines)), random.integers(20)
        pair = [CELLS[i].encode() for i in random.integers(len(CELLS), size=2)]
        if kind == 0:
            lines[row].insert(column, LETTERS[random.integers(len(LETTERS))].encode())
        elif kind == 1:
            lines.insert(random.integers(len(lines)), lines[row][: 2 * column + 1])
        else:
            for cells in lines[row : row + 1] if kind == 2 else lines[1:]:
                cells[2 * column % len(cells) // 2 * 2] = pair[int(random.random() < 0.1)]
    return b"\n".join(map(b"".join, lines)), options


@pytest.mark.slow
@many
@given(st.integers(0, 2**32))
def test_a_mutated_file_is_read_or_refused(tmp_path, seed):
    content, options = mutated(seed)
    with contextlib.suppress(TableError):
        table = read(tmp_path, content, **options)[0]
        assert table.y.notna().all()
        assert table.columns.is_unique


def assert_kinds_agree(table):
    assert table.types.keys() == {*table.X.columns, table.y.name}
    for name, column in [*table.X.items(), (table.y.name, table.y)]:
        assert table.types[name][:2] == schema.type_of(column)[:2]
    json.dumps(table.types, allow_nan=False)


@pytest.mark.parametrize("seed", range(40))
def test_the_estimators_see_the_kinds_that_the_reader_saw(tmp_path, seed):
    frame, content, options = random_file(seed)
    assert_kinds_agree(read_table(saved(tmp_path, content), **{"target": "y"} | options))
    assert_kinds_agree(read_table(saved(tmp_path, written(frame.to_parquet)), "y"))
    content, options = mutated(seed)
    with contextlib.suppress(TableError):
        assert_kinds_agree(read_table(saved(tmp_path, content), **{"target": "y", "keep": "*"} | options))
