"""Every real table of two classes that the project has, and a second group that is made so."""

import zlib
from functools import lru_cache

import numpy as np

from thesis.data import generated, named, public
from thesis.studies.protocol import DATA

LIKE_COLON = ("colon", "ALLAML", "chowdary", "gordon", "pomeroy", "subramanian", "west", "covid")
TABLES = (
    *DATA,
    *("dexter", "dorothea", "gisette", "BASEHOCK", "RELATHE"),
    *LIKE_COLON[1:],
    *("ionosphere", "tokyo1", "titanic", "credit", "churn", "coil2000", "adult-train"),
)
# The other public tables, whose target has more classes or is a number. Labour is left out, since its rows are grouped.
SECOND_GROUP = (
    *("lung_small", "nci9", "christensen", "nakayama"),
    *("Yale", "ORL", "warpPIE10P", "orlraws10P", "pixraw10P"),
    *("mfeat_fourier", "optdigits", "texture", "movement_libras"),
    *("505_tecator", "573_cpu_act", "574_house_16H", "AmesHousing"),
)
MOST_ROWS = 2600  # Madelon's. A longer table gives one random sample, since the SVM's cost grows as their square


def source(table: str) -> str:
    """The name under which the runner looks for a table's data."""
    return table if table in DATA else public.FILES[table]


def halved(target: np.ndarray) -> np.ndarray:
    """Two classes of about one size. Numbers are cut at their median. Classes, largest first, join the smaller side."""
    if target.dtype.kind == "f":
        return target > np.median(target)
    classes, counts = np.unique(target, return_counts=True)
    chosen, lead = [], 0
    for place in np.argsort(-counts, kind="stable"):
        if lead <= 0:
            chosen.append(classes[place])
        lead += counts[place] if lead <= 0 else -counts[place]
    return np.isin(target, chosen)


@lru_cache(maxsize=1)  # units come table by table, and Dorothea takes a gigabyte
def load(table: str, data: str) -> tuple[np.ndarray, np.ndarray]:
    """X, and labels of -1 and +1. `data` is the table's source, or the name of a stand-in for it."""
    if data.startswith(named.STAND_IN):
        stand_in = generated.redundant(200, 500, seed=zlib.crc32(table.encode()))
        return stand_in["X"], stand_in["y"]
    found = named.load(table) if table in DATA else public.table(table)
    positive = halved(found.y) if table in SECOND_GROUP else found.y > 0
    X, y = found.X, np.where(positive, 1, -1)
    if len(y) <= MOST_ROWS:
        return X, y
    kept = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_ROWS])
    return X[kept], y[kept]
