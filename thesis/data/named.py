"""Find a named data set, and check that it is the one that the results were computed on."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path
from sklearn.utils import Bunch

from thesis.data import downloads, generated


class DataUnavailableError(OSError):
    """A data set is in no local folder and could not be downloaded."""


class Entry(NamedTuple):
    checksum: str
    credit: str


_MUSK = "Dietterich, Lathrop and Lozano-Pérez 1997; UCI repository, set "
_MUTAGENESIS = "Debnath et al. 1991; Srinivasan et al. 1994; bags as in Weka's multi-instance collection"
CATALOGUE = {
    "madelon": Entry("02569e27c11fec41", "Isabelle Guyon, NIPS 2003 challenge; UCI repository, set 171"),
    "arcene": Entry("8ba67de0eb384ef8", "Guyon, Gunn, Ben-Hur and Dror, NIPS 2003 challenge; UCI set 167"),
    "colon": Entry("33a06e642b6d1c6d", "Alon et al., PNAS 1999; Princeton's gene expression project"),
    "musk1": Entry("fb182457618b048e", _MUSK + "74"),
    "musk2": Entry("9bc3a4dedaacec2c", _MUSK + "75"),
    "elephant": Entry("a4e72935e44c5729", "Andrews, Tsochantaridis and Hofmann 2002"),
    "mutagenesis_atoms": Entry("a400a47b49ac4d22", _MUTAGENESIS),
    "mutagenesis_chains": Entry("64270a16c6c6e5ba", _MUTAGENESIS),
}
STAND_IN = "generated-"
HOW_TO_GET = "Put NAME.npz in a folder and point THESIS_DATA at it, or go online (see docs/data.md)."


def checksum(arrays: Mapping[str, np.ndarray]) -> str:
    """A digest of the values, whatever the file format and the dtypes that they came in."""
    digest = hashlib.sha256()
    for name in ("X", "y", "split", "bag"):
        if name in arrays:
            values = np.ascontiguousarray(arrays[name], dtype="<f4") + np.float32(0)  # -0.0 becomes 0.0
            digest.update(f"{name}{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    return user_cache_path("fuse-thesis")


def load(name: str) -> Bunch:
    """Return a data set as a Bunch with `X`, `y` (-1 and +1), `name`, `source` and `credit`.

    Madelon and Arcene also have `split` (0: training, 1: validation), Madelon has `relevant`, and the
    multiple-instance sets have `bag`. The folder `THESIS_DATA` is tried first, then the user's cache, then
    the data's public home, unless `THESIS_OFFLINE` is set. "generated-NAME" is a synthetic stand-in for NAME.
    """
    real = name.removeprefix(STAND_IN)
    if real not in CATALOGUE:
        raise ValueError(f"Unknown data set {name!r}. The names are: {', '.join(CATALOGUE)}.")
    if real != name:
        return Bunch(**generated.stand_in(real), name=name, source="generated", credit="synthetic")
    arrays, source = _find(name)
    arrays["X"] = arrays["X"].astype(np.float64)
    return Bunch(**arrays, name=name, source=source, credit=CATALOGUE[name].credit)


@cache
def available(name: str) -> bool:
    """Whether `load(name)` finds its data. A damaged copy is still an error."""
    try:
        load(name)
    except DataUnavailableError as error:
        print(error, file=sys.stderr)
        return False
    return True


def _find(name: str) -> tuple[dict[str, np.ndarray], str]:
    own = os.environ.get("THESIS_DATA")
    for folder in ([Path(own).expanduser()] if own else []) + [cache_folder()]:
        path = folder / f"{name}.npz"
        if path.is_file():
            try:
                with np.load(path) as archive:
                    arrays = dict(archive)
            except (BadZipFile, ValueError, EOFError) as error:
                raise ValueError(f"{path} is not a readable NumPy archive: {error}") from error
            return _verified(name, arrays, str(path)), str(path)
    advice = HOW_TO_GET.replace("NAME", name)
    if os.environ.get("THESIS_OFFLINE"):
        raise DataUnavailableError(f"The data set {name!r} was not found, and THESIS_OFFLINE is set. {advice}")
    try:
        return _download(name)
    except (OSError, ValueError, BadZipFile) as error:
        reason = str(error) if isinstance(error, ValueError) else type(error).__name__
        raise DataUnavailableError(f"{name!r} was not found, nor downloaded ({reason}). {advice}") from error


def _download(name: str) -> tuple[dict[str, np.ndarray], str]:
    """Only arrays that pass their checksum reach the cache."""
    import pooch  # only here: it is slow to import, and warns in notebooks

    cache_folder().mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    urls: list[str] = []
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:

        def fetch(url: str) -> bytes:
            urls.append(url)
            return Path(
                pooch.retrieve(url, None, path=folder, downloader=pooch.HTTPDownloader(timeout=15))
            ).read_bytes()

        arrays = downloads.READERS[name](fetch)
        draft = Path(folder, f"{name}.npz")
        np.savez_compressed(draft, allow_pickle=False, **_verified(name, arrays, urls[0]))
        draft.replace(cache_folder() / draft.name)
    return arrays, urls[0]


def _verified(name: str, arrays: dict[str, np.ndarray], source: str) -> dict[str, np.ndarray]:
    found, expected = checksum(arrays), CATALOGUE[name].checksum
    if found != expected:
        raise ValueError(
            f"{source} is not the {name} data that this project uses: its checksum is {found}, "
            f"and {expected} was expected"
        )
    return arrays
