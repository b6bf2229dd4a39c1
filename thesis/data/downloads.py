"""Where each data set is published, and how to fetch and read its files."""

import html
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from urllib.parse import urljoin

import numpy as np
import pandas as pd
from scipy.io import arff
from unlzw3 import unlzw

Arrays = dict[str, np.ndarray]
Fetch = Callable[[str], bytes]
Way = Callable[[Fetch, str], bytes]  # gets the file that is published at an address

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_ARCHIVES = {  # where UCI now offers each set's files, in one ZIP
    "madelon": "171/madelon.zip",
    "arcene": "167/arcene.zip",
    "musk1": "74/musk+version+1.zip",
    "musk2": "75/musk+version+2.zip",
}
PRINCETON = "http://genomics-pubs.princeton.edu/oncology/affydata"
WEKA = "https://downloads.sourceforge.net/project/weka/datasets/multi-instance/multi-instance.zip"

# Madelon's columns that are not probes, from 0. They are for judging a selection, and nothing else.
_MADELON_RELEVANT = (
    28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493,
)  # fmt: skip


def ways(name: str) -> list[Way]:
    """The ways to get a set's files: each from its own address, and then from the set's archive if it has one."""
    if name in _ARCHIVES:
        return [_from_its_address, partial(_from_archive, _ARCHIVES[name])]
    return [_from_its_address]


def _from_its_address(fetch: Fetch, url: str) -> bytes:
    return fetch(url)


def _from_archive(archive_name: str, fetch: Fetch, url: str) -> bytes:
    address = urljoin(UCI, f"/static/public/{archive_name}")
    file = url.rpartition("/")[2]
    with zipfile.ZipFile(io.BytesIO(fetch(address))) as archive:
        for member in archive.namelist():
            if member.rpartition("/")[2] == file:
                return archive.read(member)
    raise OSError(f"{address} does not hold {file}")


def _challenge(name: str, fetch: Fetch) -> Arrays:
    folder = f"{UCI}/{name}/{name.upper()}/{name}"
    X = [np.loadtxt(io.BytesIO(fetch(f"{folder}_{part}.data"))) for part in ("train", "valid")]
    urls = f"{folder}_train.labels", f"{UCI}/{name}/{name}_valid.labels"
    y = np.concatenate([np.loadtxt(io.BytesIO(fetch(url)), int) for url in urls])
    known = {"relevant": np.array(_MADELON_RELEVANT)} if name == "madelon" else {}
    return {"X": np.vstack(X), "y": y, "split": np.repeat([0, 1], list(map(len, X))), **known}


def _colon(fetch: Fetch) -> Arrays:
    """Two web pages: a line of intensities for each gene, and the patients' numbers, negative for a tumour."""

    def numbers(page: str, pattern: str) -> np.ndarray:
        text = re.sub(r"(?is)<head.*?</head>|<[^>]*>", " ", fetch(f"{PRINCETON}/{page}").decode("latin-1"))
        return np.array([word for word in html.unescape(text).split() if re.fullmatch(pattern, word)], float)

    tissues = numbers("tissues.html", r"-?\d+")
    X = numbers("I2000.html", r"\d\.\d+e[+-]\d+").reshape(-1, len(tissues)).T
    return {"X": X, "y": np.where(tissues < 0, 1, -1)}


def _musk(number: int, fetch: Fetch) -> Arrays:
    table = pd.read_csv(io.BytesIO(unlzw(fetch(f"{UCI}/musk/clean{number}.data.Z"))), header=None)
    bag = pd.factorize(table[0])[0]
    label = table.iloc[:, -1].groupby(bag).first()
    return {"X": table.iloc[:, 2:-1].to_numpy(), "y": np.where(label > 0, 1, -1), "bag": bag}


def _weka(stem: str, fetch: Fetch) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(fetch(WEKA))) as archive:
        (member,) = (name for name in archive.namelist() if re.search(rf"(^|/){stem}\.arff$", name))
        rows = arff.loadarff(io.StringIO(archive.read(member).decode()))[0]
    bags = [np.array(row[1].tolist(), float) for row in rows]
    y = np.array([1 if float(row[2]) > 0 else -1 for row in rows])
    return {"X": np.vstack(bags), "y": y, "bag": np.repeat(np.arange(len(bags)), list(map(len, bags)))}


READERS: dict[str, Callable[[Fetch], Arrays]] = {
    "madelon": partial(_challenge, "madelon"),
    "arcene": partial(_challenge, "arcene"),
    "colon": _colon,
    "musk1": partial(_musk, 1),
    "musk2": partial(_musk, 2),
    "elephant": partial(_weka, "elephant(_relational)?"),
    "mutagenesis_atoms": partial(_weka, "mutagenesis3?_atoms(_relational)?"),
    "mutagenesis_chains": partial(_weka, "mutagenesis3?_chains(_relational)?"),
}
