"""Find a named data set, and check that it is the one that the results were computed on."""

import contextlib
import hashlib
import io
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path
from sklearn.utils import Bunch

from thesis.common.files import write_atomically
from thesis.common.optional import UnavailableError
from thesis.data import downloads, generated


class DataUnavailableError(UnavailableError):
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
STAND_IN = "generated-"  # begins the name of a set's synthetic stand-in
OWN = "own-"  # begins the name of a user's table: own-CHECKSUM-FILE
HOW_TO_GET = "Go online, or put the files that docs/data.md lists in a folder, and point THESIS_DATA at it."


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


def save_in_cache(path: Path, content: bytes) -> None:
    with contextlib.suppress(OSError):  # a read-only home only means fetching it again
        write_atomically(path, content)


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
def why_unavailable(name: str) -> str | None:
    """Why `load(name)` does not find its data, or None if it does. A damaged archive is still an error."""
    try:
        load(name)
    except DataUnavailableError as error:
        return str(error).removesuffix(HOW_TO_GET).strip()
    return None


def _find(name: str) -> tuple[dict[str, np.ndarray], str]:
    own = os.environ.get("THESIS_DATA")
    for folder in ([Path(own).expanduser()] if own else []) + [cache_folder()]:
        path = folder / f"{name}.npz"
        if os.path.isfile(path):  # unlike Path.is_file, it takes a folder that is closed to us for empty
            try:
                with np.load(path) as archive:
                    arrays = dict(archive)
            except (BadZipFile, ValueError, EOFError) as error:
                raise ValueError(f"{path} is not a readable NumPy archive: {error}") from error
            return _verified(name, arrays, str(path)), str(path)
    return _from_raw_files(name, Path(own).expanduser() if own else None)


def _from_raw_files(name: str, folder: Path | None) -> tuple[dict[str, np.ndarray], str]:
    """Read the files of a set's home, from the user's folder or else from there. Only checked arrays are cached."""
    sources: list[str] = []

    def read(url: str) -> bytes:
        copy = folder / url.rpartition("/")[2] if folder else None
        if copy and copy.is_file():
            sources.append(str(copy))
            return copy.read_bytes()
        if os.environ.get("THESIS_OFFLINE"):
            raise OSError(f"THESIS_OFFLINE is set, so {url} was not fetched")
        sources.append(url)
        return downloads.fetch(url)

    failures = []
    for way in downloads.ways(name, read):
        sources.clear()
        try:
            arrays = _verified(name, downloads.READERS[name](way), sources[0])
        except (OSError, ValueError, BadZipFile) as error:
            failures.append(str(error) if isinstance(error, OSError) else f"{sources[-1]} was refused: {error}")
            continue
        archive = io.BytesIO()
        np.savez_compressed(archive, **arrays)  # type: ignore[arg-type]
        save_in_cache(cache_folder() / f"{name}.npz", archive.getvalue())
        return arrays, sources[0]
    raise DataUnavailableError(f"The data set {name!r} is not available: {failures[0]}. {HOW_TO_GET}")


def _verified(name: str, arrays: dict[str, np.ndarray], source: str) -> dict[str, np.ndarray]:
    found, expected = checksum(arrays), CATALOGUE[name].checksum
    if found != expected:
        raise ValueError(
            f"{source} is not the {name} data that this project uses: its checksum is {found}, "
            f"and {expected} was expected"
        )
    return arrays
