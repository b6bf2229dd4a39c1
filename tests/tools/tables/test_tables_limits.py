"""Files that are too large are refused, and wide ones are handled in bulk."""

import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from tables import CSV, SAMPLES, read, workbook
from test_tables_formats import COUNTS, FILES, PHENOTYPES, write_plink

from thesis import read_table
from thesis.tables import errors
from thesis.tables.reader import TableError


@pytest.mark.parametrize("name", FILES)
def test_the_limit_on_cells(tmp_path, monkeypatch, name):
    monkeypatch.setattr(errors, "MAX_CELLS", 100)
    with pytest.raises(TableError, match="the limit is 100 cells"):
        read(tmp_path, FILES[name]())


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zstd", "zip", "tar", "xlsx", "parquet", "feather"])
def test_the_limit_on_the_unpacked_size(tmp_path, monkeypatch, name):
    monkeypatch.setattr(errors, "MAX_UNPACKED_BYTES", 300)
    with pytest.raises(TableError, match="unpacks to more than the limit"):
        read(tmp_path, FILES[name]())


def test_a_repeated_text_counts_at_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(TableError, match="unpacks to more than the limit"):
        read(tmp_path, SAMPLES.assign(note="x" * 500).to_parquet())


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 99), ("MAX_ROWS", 30), ("MAX_COLUMNS", 2), ("MAX_LINE", 9)])
def test_the_other_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(errors, limit, value)
    with pytest.raises(TableError, match="limit"):
        read(tmp_path, CSV)


@pytest.mark.parametrize("name", ["study.bed", "study.raw"])
def test_the_limit_on_genotypes(tmp_path, monkeypatch, name):
    monkeypatch.setattr(errors, "MAX_GENOTYPES", 100)
    write_plink(tmp_path, COUNTS, PHENOTYPES)
    with pytest.raises(TableError, match="the limit is 100 cells"):
        read_table(tmp_path / name, "PHENOTYPE")


def test_51_million_cells_between_spaces_are_refused_before_they_are_split(tmp_path):
    block = gzip.compress((b"1 " * 999 + b"0\n") * 1000, 1)
    with pytest.raises(TableError, match="51,000 x 1,000 cells"):
        read(tmp_path, block * 51)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
@pytest.mark.parametrize("address", ["Z1048576", "XFD5000"])
def test_a_stray_cell_far_from_the_table_is_refused(tmp_path, address):
    with pytest.raises(TableError, match="stray cell"):
        read(tmp_path, workbook(SAMPLES, {address: "x"}))


def test_a_wide_table_of_text_takes_no_more_python_calls_than_one_of_numbers(tmp_path):
    def calls(values):
        frame = pd.DataFrame(np.random.default_rng(0).choice(values, (30, 2000))).add_prefix("rs").assign(y=[0, 1] * 15)
        text, count = frame.to_csv(index=False), [0]

        def tally(_frame, event, _argument):
            count[0] += event == "call"

        sys.setprofile(tally)
        try:
            assert read(tmp_path, text)[0].shape == (30, 2001)
        finally:
            sys.setprofile(None)
        return count[0]

    assert calls(["AA", "AG", "GG"]) < 2 * calls([0.5, 1.5, 2.25])
