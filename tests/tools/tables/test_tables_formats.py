"""Formats other than plain text, and files that need a second file."""

import bz2
import decimal
import gzip
import io
import json
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tables import BODY, CSV, SAMPLES, assert_same, read, saved, workbook, written

from thesis import read_table
from thesis.tables import errors
from thesis.tables.reader import TableError

ARFF = f"% made up\n@RELATION r\n@attribute a numeric\n@attribute 'b' real\n@attribute y {{sick, well}}\n@data\n{BODY}"


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    file, member = io.BytesIO(), tarfile.TarInfo("t.csv")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


FILES = {
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "xz": lambda: lzma.compress(CSV.encode()),
    "zstd": lambda: pa.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": lambda: zipped(**{"t.csv": CSV, "__MACOSX/._t.csv": "x", "README.txt": "hello"}),
    "tar": lambda: tarred(CSV.encode()),
    "arff": lambda: ARFF.encode(),
    "gzipped arff": lambda: gzip.compress(ARFF.encode()),
    "feather": lambda: written(SAMPLES.to_feather),
    "parquet": lambda: SAMPLES.to_parquet(),
    "stata 114": lambda: written(SAMPLES.astype({"y": "category"}).to_stata, write_index=False),
    "stata 118": lambda: written(SAMPLES.to_stata, write_index=False, version=118),
    "json": lambda: SAMPLES.to_json(orient="records").encode(),
    "json lines": lambda: SAMPLES.to_json(orient="records", lines=True).encode(),
    "wrapped json": lambda: json.dumps({"count": 40, "data": SAMPLES.to_dict("records")}).encode(),
    "xlsx": lambda: workbook(SAMPLES),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_told_by_its_content(tmp_path, name):
    table, notices = read(tmp_path, FILES[name]())
    assert_same(table)
    assert not notices


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    content, random, refused = FILES[name](), np.random.default_rng(0), 0
    for trial in range(4 if name == "xlsx" else 12):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(damaged), size=1 + trial)] = random.integers(256, size=1 + trial)
        try:
            table = read(tmp_path, damaged[: len(damaged) // 2 if trial == 3 else None].tobytes())[0]
            assert table.y.notna().all()
        except TableError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7\n1,2\n", "is a PDF document"),
        (b"MATLAB 5.0 MAT-file", "is a MATLAB file"),
        (b"<html><table><tr><td>y", "is HTML or XML"),
        (bytes(range(256)) * 4, "format is unknown"),
        (zipped(a=CSV, b=CSV), "holds 2 files"),
        (gzip.compress(CSV.encode())[:-30], "not a readable"),
        (SAMPLES.to_json(), "not a list of records"),
        ("[" * 100_000, "not a readable JSON"),
        (ARFF.replace("real", "relational"), "relational"),
        (ARFF + "1,2\n", "Line 47 has 2 values"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(TableError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("names", ["PAR1 PAR2", "FEA1 FEA2", "FID IID PAT MAT SEX PHENOTYPE age"])
def test_a_header_is_not_taken_for_the_signature_of_a_format(tmp_path, names):
    rows = [" ".join([str(value)] * len(names.split())) + f" {value % 2}" for value in (40, 51, 40)]
    assert read(tmp_path, "\n".join([f"{names} y", *rows]))[0].y.tolist() == [0, 1, 0]


def test_arff_with_quotes_gaps_and_sparse_rows(tmp_path):
    head = "@relation r\n@attribute 'a b' real\n@attribute größe {1,2}\n@attribute s string\n@attribute y {'<0',no}\n"
    table = read(tmp_path, head + "@data\n1.234, 2, 'it\\'s, so', no % note\n?,1,?,'<0'\n{2 x, 3 no}\n")[0]
    expected = {
        "a b": [1.234, np.nan, 0],
        "größe": list("211"),
        "s": ["it's, so", np.nan, "x"],
        "y": ["no", "<0", "no"],
    }
    assert_same(table, pd.DataFrame(expected))


def test_json_with_nested_and_absent_keys(tmp_path):
    table = read(tmp_path, '[{"lab": {"k": 1.234}, "y": true}, {"y": false, "site": "Ely"}]')[0]
    assert_same(table, pd.DataFrame({"lab.k": [1.234, np.nan], "site": [np.nan, "Ely"], "y": [1, 0]}))


def test_stored_types_are_kept_and_text_is_understood(tmp_path):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True),
            "count": pd.array([1, None, 3], "Int64"),
            "time": pd.to_datetime(["2020-01-01T01:00+01:00"] * 3),
            "text": ["1.5", "NA", "2"],
            "list": [[1], [2, 3], [1]],
            "y": [decimal.Decimal(text) for text in ("1.25", "2.50", "7.00")],
        }
    )
    table = read(tmp_path, frame.to_parquet())[0]
    assert table.grade.cat.ordered
    assert table.time[0] == pd.Timestamp("2020-01-01")
    assert table.list.nunique() == 2
    expected = [[1, 1.5, 1.25], [np.nan, np.nan, 2.5], [3, 2, 7]]
    np.testing.assert_array_equal(table[["count", "text", "y"]].to_numpy(), expected)


def test_one_labelled_value_does_not_turn_stata_s_numbers_into_categories(tmp_path):
    frame = SAMPLES.assign(age=[99, *range(20, 98, 2)])
    content = written(frame.to_stata, write_index=False, value_labels={"age": {99: "refused"}})
    with pytest.raises(TableError, match="'refused' in row 1"):
        read(tmp_path, content)
    assert read(tmp_path, content, missing="refused")[0].age.max() == 96


def test_merged_cells_and_notes_in_a_workbook(tmp_path):
    ordered = SAMPLES.sort_values(["y", "b"])
    content = workbook(ordered.set_index(["y", "b"]), {"H5": "check this", "Z3000": "x"}, index=True)
    assert_same(read(tmp_path, content)[0], ordered[["b", "a", "y"]])


BY_COLUMN = SAMPLES.set_axis([f"S{i}" for i in range(40)])
GENES = pd.DataFrame(np.arange(160).reshape(4, 40) ** 2 % 97, ["g1", "g2", "g3", "g4"], BY_COLUMN.index)
LABELS = BY_COLUMN[["y", "b"]].to_csv(index_label="patient")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (BY_COLUMN.T.to_csv(), {}),
        (BY_COLUMN.T.to_csv(sep="\t", index_label=False), {}),
        (BY_COLUMN.T.to_csv(header=False), {"no_header": True}),
        (BY_COLUMN[["y", "a", "b"]].T.to_csv(header=False), {}),
    ],
    ids=["named", "from R", "no header", "the target as header"],
)
def test_samples_in_columns(tmp_path, content, options):
    assert_same(read(tmp_path, content, transpose=True, **options)[0])
    with pytest.raises(TableError, match=r"--transpose|--no-header"):
        read(tmp_path, content)


def test_genes_in_rows_with_annotations_and_the_labels_apart(tmp_path):
    genes = GENES.iloc[:, ::-1].rename_axis("accession").reset_index()
    genes.insert(0, "description", ["kinase", "kinase", "ligase", "control"])
    genes.insert(3, "call", list("APPA"))
    genes.insert(2, "length", [1200, 800, 950, 40])
    options = {"transpose": True, "labels": saved(tmp_path, LABELS, "labels"), "ignore": ["len*", "g4"]}
    table, notices = read(tmp_path, genes.to_csv(index=False), **options)
    assert_same(table, GENES.T.drop(columns="g4").assign(y=BY_COLUMN.y)[::-1])
    assert "no samples: 'description', 'call'" in notices
    assert "no match" not in notices
    assert "ligase" in read(tmp_path, genes.to_csv(index=False), id="description", **options | {"ignore": "len*"})[0]
    assert list(read(tmp_path, genes.to_csv(index=False), keep="b", **options)[0]) == ["g1", "g2", "g3", "b", "y"]


def test_unmatched_and_repeated_identifiers_are_reported(tmp_path):
    data = GENES.T.rename({"S0": "T0", "S2": "S1"}).to_csv(index_label="who")
    twice = LABELS + LABELS.splitlines()[5] + "\n"
    table, notices = read(tmp_path, data, labels=saved(tmp_path, twice, "labels"))
    assert table.y.tolist() == BY_COLUMN.y.iloc[[1, 1, *range(3, 40)]].tolist()
    for part in ("left out: 'T0'", "no match in the data: 'S0', 'S2'", "--groups): 'S1'", "in the labels: 'S4'"):
        assert part in notices
    with pytest.raises(TableError, match=r"disagree about the repeated identifier\(s\) 'S4'"):
        read(tmp_path, data, labels=saved(tmp_path, LABELS + "S4,other,1\n", "labels"))
    with pytest.raises(TableError, match=r"share no identifiers.*--id"):
        read(tmp_path, data, labels=saved(tmp_path, LABELS.replace("S", "P"), "labels"))


@pytest.mark.parametrize("names", [[f"S{i}" for i in range(40)], range(100, 140), range(40)], ids=["text", "100", "0"])
def test_labels_are_joined_on_identifiers_and_not_on_row_counters(tmp_path, names):
    whole = SAMPLES.assign(patient=list(names))
    shuffled = whole[["y", "patient"]].sample(frac=1, random_state=0).reset_index(drop=True)
    data = whole.drop(columns="y").to_csv()
    assert_same(read(tmp_path, data, labels=saved(tmp_path, shuffled.to_csv(), "labels"))[0])
    renamed = saved(tmp_path, shuffled.rename(columns={"patient": "case"}).to_csv(), "labels")
    assert_same(read(tmp_path, data, labels=renamed, id="patient", labels_id="case")[0])


def test_faults_in_unused_columns_of_the_labels_do_not_matter(tmp_path):
    messy = BY_COLUMN[["y"]].assign(age=[*range(20, 98, 2), "old"], g1="x").to_csv(index_label="patient")
    options = {"labels": saved(tmp_path, messy, "labels")}
    assert_same(read(tmp_path, GENES.T.to_csv(), **options)[0], GENES.T.assign(y=BY_COLUMN.y))
    with pytest.raises(TableError, match=r"In the labels.*'old' on line 41"):
        read(tmp_path, GENES.T.to_csv(), keep="age", **options)


@pytest.mark.parametrize("layout", ["no header", "transposed"])
def test_a_remedy_that_does_not_apply_to_the_labels_is_replaced(tmp_path, layout):
    known = pd.DataFrame({"age": range(40), "y": [0, 1] * 20}).rename(index="s{}".format)
    labels = known.to_csv(header=False) if layout == "no header" else known.T.to_csv(index_label="patient")
    with pytest.raises(TableError, match=r"In the labels.*\. The labels need a header, and a row for each sample\.$"):
        read(tmp_path, CSV, labels=saved(tmp_path, labels, "labels"))


def write_plink(folder, counts, phenotypes):
    """A .bed, .bim, .fam and .raw, one genotype at a time, from PLINK's description of them. -1 is missing."""
    packed = bytearray(b"\x6c\x1b\x01")
    for snp in counts.T:
        for start in range(0, len(snp), 4):
            packed.append(
                sum({2: 0, -1: 1, 1: 2, 0: 3}[count] << 2 * i for i, count in enumerate(snp[start : start + 4]))
            )
    people = [f"F{i // 2} I{i} 0 0 {1 + i % 2} {phenotype}" for i, phenotype in enumerate(phenotypes)]
    snps = [f"rs_{j}" for j in range(counts.shape[1])]
    saved(folder, bytes(packed), "study.bed")
    saved(folder, "\n".join(people), "study.fam")
    saved(folder, "".join(f"1\t{snp}\t0\t{j + 1}\tA\tG\n" for j, snp in enumerate(snps)), "study.bim")
    lines = [
        f"{person} {' '.join(map(str, row)).replace('-1', 'NA')}" for person, row in zip(people, counts, strict=True)
    ]
    saved(folder, "\n".join([f"FID IID PAT MAT SEX PHENOTYPE {'_A '.join(snps)}_A", *lines]), "study.raw")


COUNTS = np.random.default_rng(0).choice([-1, 0, 1, 2], (23, 7), p=[0.1, 0.6, 0.2, 0.1])
PHENOTYPES = [0, -9, *[1, 2, 2] * 7]


@pytest.mark.parametrize("cells", [10, errors.MAX_CELLS], ids=["large", "small"])
@pytest.mark.parametrize("name", ["study.bed", "study.raw"])
def test_plink_gives_the_snps_of_the_samples_with_a_phenotype(tmp_path, monkeypatch, name, cells):
    monkeypatch.setattr(errors, "MAX_CELLS", cells)
    write_plink(tmp_path, COUNTS, PHENOTYPES)
    X, y, _, _ = read_table(tmp_path / name, "phenotype")
    assert list(X) == [f"rs_{j}" for j in range(7)]
    np.testing.assert_array_equal(X.to_numpy(float), np.where(COUNTS < 0, np.nan, COUNTS)[2:])
    assert y.tolist() == PHENOTYPES[2:]
    chosen = read_table(tmp_path / name, "phenotype", keep=["sex", "FID"], ignore="rs_[0-4]").X
    assert list(chosen) == ["FID", "SEX", "rs_5", "rs_6"]
    assert_same(chosen[["rs_5", "rs_6"]].astype(float), X[["rs_5", "rs_6"]])


def test_a_quantitative_phenotype_may_be_zero_or_come_from_another_file(tmp_path):
    write_plink(tmp_path, COUNTS, [0, -9, *np.arange(21) / 4])
    assert len(read_table(tmp_path / "study.bed", "PHENOTYPE").y) == 22
    traits = "FID IID y\n" + "".join(f"F{i // 2} I{i} {PHENOTYPES[i]}\n" for i in reversed(range(23)))
    table = read_table(tmp_path / "study.bed", "y", labels=saved(tmp_path, traits))
    assert (table.X.shape, table.y.tolist()) == ((21, 7), PHENOTYPES[2:])


def test_plink_files_that_do_not_belong_together(tmp_path):
    write_plink(tmp_path, COUNTS, PHENOTYPES)
    saved(tmp_path, "1 rs1 0 1 A G\n", "study.bim")
    with pytest.raises(TableError, match="does not fit the 23 samples"):
        read_table(tmp_path / "study.bed", "PHENOTYPE")
    (tmp_path / "study.bim").unlink()
    with pytest.raises(TableError, match=r"there is no study\.bim"):
        read_table(tmp_path / "study.bed", "PHENOTYPE")


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
def test_the_bed_and_the_raw_that_plink_writes_are_one_table(tmp_path):
    for command in ("--dummy 51 30 0.05 0.1 --seed 1 --make-bed", "--bfile study --recode A"):
        subprocess.run(["plink1.9", *command.split(), "--memory", "100", "--out", "study"], cwd=tmp_path, check=True)
    bed, raw = (read_table(tmp_path / name, "PHENOTYPE") for name in ("study.bed", "study.raw"))
    assert bed.X.isna().any(axis=None)
    assert 30 < len(bed.y) < 51
    assert_same(bed.X.assign(y=bed.y), raw.X.assign(y=raw.y))


PUBLIC = Path(os.environ.get("THESIS_DATA", ""), "public")


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="THESIS_DATA is not set")
@pytest.mark.parametrize(
    ("name", "target", "options", "shape"),
    [
        ("data_set_ALL_AML_train.csv", "cancer", {"transpose": True, "labels": PUBLIC / "actual.csv"}, (38, 7129)),
        ("gametes/pair-1600-h0.05-0.txt.gz", "Class", {}, (1600, 20)),
        ("adult-train.csv", 15, {"no_header": True}, (32561, 14)),
        ("credit.g.arff", "class", {}, (1000, 20)),
        ("mutagenesis/molecule.csv", "mutagenic", {}, (188, 4)),
    ],
)
def test_public_files_as_they_are(name, target, options, shape):
    table = read_table(PUBLIC / name, target, **options)
    assert (table.X.shape, table.y.nunique()) == (shape, 2)
