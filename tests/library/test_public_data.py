import gzip
import hashlib
import io
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from thesis.benchmarks.comparison import real
from thesis.data import DataUnavailableError, finding, hosts, public


@pytest.fixture
def pin(tmp_path, monkeypatch):
    """Pins a file to made-up content, and puts it in the data folder unless told not to."""
    monkeypatch.setenv("THESIS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("THESIS_OFFLINE", "1")
    monkeypatch.setattr(finding, "cache_folder", lambda: tmp_path / "cache")

    def pinned(file, content, save=True):
        source = {**public.SOURCES[file], "sha256": hashlib.sha256(content).hexdigest()}
        monkeypatch.setitem(public.SOURCES, file, source)
        path = tmp_path / "data" / "public" / file
        if save:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return path

    return pinned


def tsv(frame):
    return gzip.compress(frame.to_csv(sep="\t", index=False).encode())


def test_the_test_group_is_fixed():
    assert len(public.TABLES) == 22
    held_back = {"optdigits", "mfeat_fourier", "texture", "573_cpu_act", "ionosphere", "ALLAML", "ORL"}
    assert set(public.TEST_GROUP) == held_back


def test_the_fresh_group_is_apart_from_the_others():
    groups = Counter(map(real.group_of, real.NAMES))
    assert groups == {"fresh": 13, "test": 7, "development": 20}
    assert {*public.FILES} <= {*real.NAMES} and {*public.FILES.values()} <= {*public.SOURCES}


def test_each_table_has_one_kind():
    assert sorted(sum(real.KINDS.values(), ())) == sorted(real.NAMES)


def test_proteins_meet_their_targets_and_groups_by_name(pin):
    pin("proteomics/labour.csv", b"ID,p\na,1\nb,2\nc,3\n")
    pin("proteomics/labour-days.csv", b"ID,DOS\nc,-30\na,-10\nb,-20\n")
    pin("proteomics/labour-women.csv", b"ID,Id\nb,  1\nc,  2\na,  1\n")
    table = public.table("labour")
    assert (table.y.tolist(), table.groups.tolist()) == ([-10, -20, -30], [1, 1, 2])


def test_mixed_columns_become_numbers(pin):
    header = "PassengerId,Survived,Name,Sex,Age,Ticket,Cabin,Embarked\n"
    pin("titanic.csv", (header + "1,0,a,male,22,t,,S\n2,1,b,female,,u,c,C\n3,1,c,female,4,v,,Q\n").encode())
    data = public.table("titanic")
    assert list(data.frame) == ["Sex", "Age", "Embarked"]
    assert data.feature_names == ["Age", "Age is blank", "Sex_male", "Embarked_C", "Embarked_Q", "Embarked_S"]
    assert data.X.tolist() == [[22, 0, 1, 0, 0, 1], [0, 1, 0, 1, 0, 0], [4, 0, 0, 0, 1, 0]]
    assert data.y.tolist() == [0, 1, 1]


def matlab():
    buffer = io.BytesIO()
    savemat(buffer, {"X": np.array([[1], [2]], np.uint8), "Y": np.array([[7], [3]])})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "X", "y"),
    [
        ("Yale", matlab(), [[1], [2]], [1, 0]),
        ("505_tecator", tsv(pd.DataFrame({"a": [1, 2], "target": [5, 9]})), [[1], [2]], [5.0, 9.0]),
        ("adult-train", b"39, a, <=50K\n50, b, >50K\n", [[39, 0], [50, 1]], [0, 1]),
        ("AmesHousing", b"Order,PID,Alley,SalePrice\n1,5,NA,10\n2,6,Pave,20\n", [[0], [1]], [10.0, 20.0]),
        (
            "credit",
            b"@relation r\n@attribute a {u,v}\n@attribute class {good,bad}\n@data\nu,good\nv,bad\n",
            [[0], [1]],
            [1, 0],
        ),
    ],
    ids=["mat", "tsv", "no header", "NA is a level", "arff"],
)
def test_formats(pin, name, content, X, y):
    pin(public.FILES[name], content)
    data = public.table(name)
    assert (data.X.tolist(), data.y.tolist(), data.y.dtype.kind) == (X, y, np.array(y).dtype.kind)


def test_an_r_list_is_read(pin, tmp_path):
    rdata = pytest.importorskip("rdata")
    study = {"x": np.array([[1.5, 2, 3], [4, 5, 6]]), "y": pd.Categorical(["positive", "negative"])}
    rdata.write_rda(tmp_path / "west.RData", {"west": study})
    pin(public.FILES["west"], (tmp_path / "west.RData").read_bytes())
    data = public.table("west")
    assert (data.X.tolist(), data.y.tolist()) == (study["x"].tolist(), [1, 0])


@pytest.mark.parametrize(
    ("name", "lines", "cells"),
    [
        ("dexter", {"train": "1:7 20000:9 ", "valid": "3:5 "}, {(0, 0): 7, (0, 19_999): 9, (1, 2): 5}),
        ("dorothea", {"train": "1 100000 ", "valid": "3 "}, {(0, 0): 1, (0, 99_999): 1, (1, 2): 1}),
        ("gisette", {"valid": "7 " + "0 " * 4999 + "\n" + "0 " * 4999 + "5 "}, {(0, 0): 7, (1, 4999): 5}),
    ],
    ids=["pairs", "columns of 1", "every value"],
)
def test_the_challenges_formats(pin, name, lines, cells):
    labels = ["1", "-1"] if len(lines) == 2 else ["1\n-1"]
    for (part, text), label in zip(lines.items(), labels, strict=True):
        pin(f"nips/{name}_{part}.data.gz", gzip.compress(f"{text}\n".encode()))
        pin(f"nips/{name}_{part}.labels.gz", gzip.compress(f"{label}\n".encode()))
    data = public.table(name)
    assert {(row, column): data.X[row, column] for row, column in np.argwhere(data.X)} == cells
    assert data.y.tolist() == [1, 0]


def test_the_computed_thyroid_column_costs_what_its_two_tests_do(pin):
    pin("thyroid/ann-thyroid.cost", b"age:1.00\nTT4:14.51\nT4U:11.41")
    pin("thyroid/ann-train.data", b"0.7 0.1 0.2 0.5 3  \n0.2 0.3 0.3 1 1  \n")
    pin("thyroid/ann-test.data", b"0.4 0.2 0.1 2 2  \n")
    data = public.thyroid()
    assert data.costs == {"age": 1, "TT4": 14.51, "T4U": 11.41, "FTI": 25.92}
    assert data.test.to_dict("records") == [{"age": 0.4, "TT4": 0.2, "T4U": 0.1, "FTI": 2}]
    assert (data.train.shape, data.y_train.tolist(), data.y_test.tolist()) == ((2, 4), [3, 1], [2])


def test_a_changed_file_is_refused(pin):
    pin("titanic.csv", b"one").write_bytes(b"another")
    with pytest.raises(ValueError, match="its checksum is"):
        public.read("titanic.csv")


def test_an_absent_file_is_named_with_its_address(pin):
    with pytest.raises(DataUnavailableError, match=r"https://\S+/[0-9a-f]{40}/titanic.csv as public/titanic.csv"):
        public.read("titanic.csv")


def test_only_a_sound_download_is_cached(pin, monkeypatch):
    pin("titanic.csv", b"right", save=False)
    monkeypatch.delenv("THESIS_OFFLINE")
    answers = [b"right", b"wrong"]
    monkeypatch.setattr(hosts, "fetch", lambda url: answers.pop())
    with pytest.raises(DataUnavailableError, match="its checksum is"):
        public.read("titanic.csv")
    assert public.read("titanic.csv") == b"right"
    assert public.read("titanic.csv") == b"right"  # no answer is left, so this came from the cache


def test_a_download_serves_though_it_cannot_be_cached(pin, monkeypatch):
    pin("titanic.csv", b"right", save=False)
    monkeypatch.delenv("THESIS_OFFLINE")
    monkeypatch.setattr(finding, "cache_folder", lambda: Path(os.devnull, "cache"))
    monkeypatch.setattr(hosts, "fetch", lambda url: b"right")
    assert public.read("titanic.csv") == b"right"


def test_a_table_of_pmlb_has_a_second_address(pin, monkeypatch):
    def fetch(url):
        if url != "https://github.com/EpistasisLab/pmlb/raw/master/datasets/churn/churn.tsv.gz":
            raise OSError("HTTP status 404")
        return b"right"

    pin("churn.tsv.gz", b"right", save=False)
    monkeypatch.delenv("THESIS_OFFLINE")
    monkeypatch.setattr(hosts, "fetch", fetch)
    assert public.read("churn.tsv.gz") == b"right"


def test_gametes_hides_its_causal_snps_among_noise(pin):
    names = ["N0", "M0P0", "M0P1", "M1P0", "M1P1"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (2000, 5)), columns=names)
    pin(public.gametes_file("two-pairs", 0), tsv(frame.assign(Class=(frame.M1P0 + frame.M1P1) % 2)))
    data = public.gametes("two-pairs", 0, columns=300)
    assert (data.X.shape, data.X.dtype) == ((2000, 300), np.int8)
    assert np.array_equal(data.X[:, data.groups[1]].sum(axis=1) % 2, data.y)
    assert sorted(data.groups[0] + data.groups[1]) == data.relevant.tolist() != [1, 2, 3, 4]
    frequencies = data.X.mean(axis=0) / 2
    assert 0.03 < frequencies.min() < 0.08 and 0.47 < frequencies.max() < 0.54
    assert np.array_equal(data.X, public.gametes("two-pairs", 0, columns=300).X)
    with pytest.raises(ValueError, match="at least"):
        public.gametes("two-pairs", 0, columns=4)


def test_unknown_names():
    with pytest.raises(ValueError, match="Unknown table"):
        public.table("iris")
    with pytest.raises(ValueError, match="no replicate 5"):
        public.gametes("triple", 5)
