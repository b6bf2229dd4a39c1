"""The benchmark's public data: real tables, and the simulated epistasis models of GAMETES.

Each file is read from the folder `public` under `THESIS_DATA`, else from the user's cache, else from the commit
that `public_sources.csv` pins. Whatever its origin, it must have the SHA-256 listed there.
"""

import csv
import gzip
import hashlib
import io
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff, loadmat
from sklearn.utils import Bunch

from thesis.common.optional import imported
from thesis.data import finding
from thesis.data.finding import DataUnavailableError

HOST = "https://raw.githubusercontent.com"
PMLB = "https://github.com/EpistasisLab/pmlb/raw/master"  # its pinned commit is on no branch, and may vanish
SOURCES = {
    row["file"]: row
    for row in csv.DictReader(Path(__file__).with_name("public_sources.csv").read_text("utf-8").splitlines())
}

ARRAYS = ("chowdary", "christensen", "gordon", "nakayama", "pomeroy", "subramanian", "west")
# Sets of the NIPS 2003 challenge: the number of columns, and the parts whose rows are used.
_CHALLENGE = {
    "dexter": (20_000, ("train", "valid")),
    "dorothea": (100_000, ("train", "valid")),
    "gisette": (5000, ("valid",)),
}
_FRESH_FILES = {
    **{name: f"{name}.mat" for name in ("RELATHE", "orlraws10P", "pixraw10P")},
    **{name: f"arrays/{name}.RData" for name in ARRAYS},
    **{name: f"nips/{name}_{parts[0]}.data.gz" for name, (_, parts) in _CHALLENGE.items()},
}
# A second group of test tables, collected after the selector was designed. Nothing is tuned on them.
FRESH_GROUP = tuple(_FRESH_FILES)

# Each table's file, by the table's name. Where a table has several files, this is the first.
FILES = {file.split(".")[0]: file for file in SOURCES if "/" not in file and file not in _FRESH_FILES.values()}
TABLES = tuple(FILES)
# A third of these tables, picked by a rule that no result can influence. The selector's defaults are not tuned on them.
TEST_GROUP = tuple(sorted(TABLES, key=lambda name: hashlib.sha256(name.encode()).digest())[: len(TABLES) // 3])
PROTEOMICS = {"covid": ("covid-severity",), "labour": ("labour-days", "labour-women")}  # files of targets and groups
FILES |= {name: f"proteomics/{name}.csv" for name in PROTEOMICS} | _FRESH_FILES
REGRESSION = ("573_cpu_act", "505_tecator", "574_house_16H", "AmesHousing", "labour")

PAIR_MODELS = ("pair-1600-h0.4", "pair-800-h0.1", "pair-1600-h0.05")  # rows, then heritability
MODELS = (*PAIR_MODELS, "two-pairs", "triple")
REPLICATES = 5
_MINOR_ALLELE_FREQUENCIES = (0.05, 0.5)  # the range of GAMETES's own noise SNPs

# Columns that name a row, and say nothing about another row.
_IDENTIFIERS = {
    "titanic": ["PassengerId", "Name", "Ticket", "Cabin"],
    "AmesHousing": ["Order", "PID"],
    "churn": ["phone number"],
}


def addresses(file: str) -> list[str]:
    """Where the pinned version of a file is published, and where else the same file may be."""
    source = SOURCES[file]
    pinned = f"{HOST}/{source['repository']}/{source['commit']}/{source['path']}"
    return [pinned, f"{PMLB}/{source['path']}"] if source["repository"] == "EpistasisLab/pmlb" else [pinned]


def read(file: str) -> bytes:
    """The bytes of one of `SOURCES`, checked."""
    downloads = [partial(_download, address) for address in addresses(file)]
    advice = f"Save {addresses(file)[0]} as public/{file} in the folder that THESIS_DATA names."
    content, _ = finding.find(f"public/{file}", partial(_verified, file), downloads, advice)
    return content


def _download(address: str) -> tuple[bytes, str]:
    return finding.fetch(address), address


@cache
def available(file: str) -> bool:
    """Whether `read(file)` finds it. A damaged local copy is still an error."""
    try:
        read(file)
    except DataUnavailableError:
        return False
    return True


def _verified(file: str, content: bytes, origin: str) -> bytes:
    finding.check_digest(hashlib.sha256(content).hexdigest(), SOURCES[file]["sha256"], origin, file)
    return content


def table(name: str) -> Bunch:
    """Return one of `TABLES`, `PROTEOMICS` or `FRESH_GROUP` as a Bunch.

    frame: the feature columns as the file has them, with text and blanks, less any identifier.
    X: the same as floats, which every selector can take. Text is one-hot encoded. A blank number is 0, and has an
        indicator column. No statistic of the rows goes into this, so it may be done before they are split.
    y: floats for regression, and otherwise classes numbered from 0.
    feature_names: of the columns of X.
    groups: each row's subject, or None if every row has its own.
    """
    if name not in FILES:
        raise ValueError(f"Unknown table {name!r}. The names are: {', '.join(FILES)}.")
    frame, target, *groups = _parse(name, read(FILES[name]))
    frame = frame.drop(columns=_IDENTIFIERS.get(name, []))
    numbers = frame.select_dtypes("number")
    blanks = numbers.loc[:, numbers.isna().any()].isna().add_suffix(" is blank")
    parts = [numbers.fillna(0), blanks]
    for column in frame.columns.difference(numbers.columns, sort=False):
        parts.append(pd.get_dummies(frame[column], prefix=column, drop_first=frame[column].nunique() == 2))
    encoded = pd.concat(parts, axis=1)
    y = target.astype(float) if name in REGRESSION else np.unique(target, return_inverse=True)[1]
    X = np.ascontiguousarray(encoded.to_numpy(float))
    return Bunch(X=X, y=y, frame=frame, feature_names=list(encoded.columns), name=name, groups=next(iter(groups), None))


def _parse(name: str, content: bytes) -> tuple[Any, ...]:
    """The feature columns, the target, and any groups."""
    file = FILES[name]
    if name in PROTEOMICS:
        files = [content, *(read(f"proteomics/{part}.csv") for part in PROTEOMICS[name])]
        frame, *others = (pd.read_csv(io.BytesIO(one), index_col=0) for one in files)
        return frame, *(other.loc[frame.index].to_numpy().ravel() for other in others)
    if name in _CHALLENGE:
        return _parse_challenge(name)
    if file.endswith(".RData"):
        study = imported("rdata").read_rda(io.BytesIO(content), default_encoding="ascii")[name]
        return pd.DataFrame(np.asarray(study["x"], float)).add_prefix("x"), np.asarray(study["y"])
    if file.endswith(".mat"):
        arrays = loadmat(io.BytesIO(content))
        return pd.DataFrame(arrays["X"].astype(float)).add_prefix("x"), arrays["Y"].ravel()
    if file.endswith(".tsv.gz"):
        frame, target = pd.read_csv(io.BytesIO(gzip.decompress(content)), sep="\t"), "target"
    elif name == "titanic":
        frame, target = pd.read_csv(io.BytesIO(content)), "Survived"
    elif name == "AmesHousing":  # "NA" is a level there: no alley, no pool
        frame, target = pd.read_csv(io.BytesIO(content), keep_default_na=False, na_values=[""]), "SalePrice"
    elif name == "adult-train":
        frame = pd.read_csv(io.BytesIO(content), header=None, skipinitialspace=True).add_prefix("x")
        target = frame.columns[-1]
    else:
        frame, target = pd.DataFrame(arff.loadarff(io.StringIO(content.decode()))[0]), "class"
        frame = frame.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)
    return frame.drop(columns=target), frame[target].to_numpy()


def _parse_challenge(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A line of Gisette has every value. One of Dexter has `column:value` pairs, and of Dorothea the columns of 1."""
    columns, parts = _CHALLENGE[name]

    def lines(kind: str) -> list[str]:
        files = (read(f"nips/{name}_{part}.{kind}.gz") for part in parts)
        return [line for content in files for line in gzip.decompress(content).decode().splitlines()]

    labels = np.array(lines("labels"), int)
    X = np.zeros((len(labels), columns))
    for row, line in zip(X, lines("data"), strict=True):
        if name == "gisette":
            row[:] = line.split()
        else:
            for cell in line.split():
                column, _, value = cell.partition(":")
                row[int(column) - 1] = float(value or 1)
    return pd.DataFrame(X, copy=False).add_prefix("x"), labels


def thyroid() -> Bunch:
    """Return the thyroid records of the Garvan Institute (Quinlan), with Turney's price for each column.

    train, test: frames of 21 columns, with 3,772 and 3,428 rows.
    y_train, y_test: the classes 1, 2 and 3, of which 3 is by far the commonest.
    costs: each column's price, by its name. FTI has no price of its own. It is computed from TT4 and T4U, so it
        is given the sum of theirs.
    """
    prices = (line.split(":") for line in read("thyroid/ann-thyroid.cost").decode().split())
    costs = {name: float(price) for name, price in prices}
    costs["FTI"] = round(costs["TT4"] + costs["T4U"], 2)
    data = Bunch(costs=costs)
    for part in ("train", "test"):
        frame = pd.read_csv(io.BytesIO(read(f"thyroid/ann-{part}.data")), sep=r"\s+", names=[*costs, "class"])
        data[f"y_{part}"] = frame.pop("class").to_numpy()
        data[part] = frame
    return data


def gametes_file(model: str, replicate: int) -> str:
    """The name under which `SOURCES` lists a replicate of a GAMETES model."""
    if model not in MODELS or replicate not in range(REPLICATES):
        raise ValueError(
            f"There is no replicate {replicate!r} of {model!r}. The models are {', '.join(MODELS)}, "
            f"each with replicates 0 to {REPLICATES - 1}."
        )
    return f"gametes/{model}-{replicate}.txt.gz"


def gametes(model: str, replicate: int = 0, columns: int = 20, seed: int = 0) -> Bunch:
    """Return a replicate of one of `MODELS`, widened to `columns` with noise SNPs, its rows and columns shuffled.

    The Bunch has `X` (int8 genotypes 0, 1, 2), `y` (0 and 1), `groups` (a tuple of columns for each interaction)
    and `relevant` (all of those columns).
    """
    frame = pd.read_csv(io.BytesIO(gzip.decompress(read(gametes_file(model, replicate)))), sep="\t")
    y = frame.pop("Class").to_numpy(int)
    if columns < frame.shape[1]:
        raise ValueError(f"columns must be at least the model's own {frame.shape[1]}, not {columns}.")
    rng = np.random.default_rng([seed, MODELS.index(model), replicate])
    row_order = rng.permutation(len(y))
    place = rng.permutation(columns)[: frame.shape[1]]
    frequency = rng.uniform(*_MINOR_ALLELE_FREQUENCIES, columns).astype(np.float32)
    X = np.empty((len(y), columns), np.int8)
    for row in X:  # one row at a time, so that no array of floats as large as X exists
        row[:] = (rng.random((2, columns), np.float32) < frequency).sum(axis=0, dtype=np.int8)
    X[:, place] = frame.to_numpy(np.int8)[row_order]
    groups: dict[str, list[int]] = {}
    for name, column in zip(frame.columns, place.tolist(), strict=True):
        if name.startswith("M"):  # M1P0 is locus 0 of interaction 1
            groups.setdefault(name.split("P")[0], []).append(column)
    return Bunch(
        X=X,
        y=y[row_order],
        groups=[tuple(sorted(group)) for group in groups.values()],
        relevant=np.sort(np.concatenate(list(groups.values()))),
    )
