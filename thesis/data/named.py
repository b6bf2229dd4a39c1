"""Find a named data set, and check that it is the one that the results were computed on."""

import hashlib
import io
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from sklearn.utils import Bunch

from thesis.data import downloads, finding, generated
from thesis.data.finding import DataUnavailableError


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


def checksum(arrays: Mapping[str, np.ndarray]) -> str:
    """A digest of the values, whatever the file format and the dtypes that they came in."""
    digest = hashlib.sha256()
    for name in ("X", "y", "split", "bag"):
        if name in arrays:
            values = np.ascontiguousarray(arrays[name], dtype="<f4") + np.float32(0)  # -0.0 becomes 0.0
            digest.update(f"{name}{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()[:16]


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
    ways = [partial(_from_home, name, way) for way in downloads.ways(name)]
    arrays, source = finding.find(f"{name}.npz", partial(_verified, name), ways)
    arrays["X"] = arrays["X"].astype(np.float64)
    return Bunch(**arrays, name=name, source=source, credit=CATALOGUE[name].credit)


@cache
def why_unavailable(name: str) -> str | None:
    """Why `load(name)` does not find its data, or None if it does. A damaged archive is still an error."""
    try:
        load(name)
    except DataUnavailableError as error:
        return str(error).removesuffix(finding.HOW_TO_GET).strip()
    return None


def _from_home(name: str, way: downloads.Way) -> tuple[bytes, str]:
    """A set's NumPy archive, made from the files of its home. Those may lie in the user's folder."""
    folder = finding.users_folder()
    sources: list[str] = []

    @cache
    def read(url: str) -> bytes:
        copy = folder / url.rpartition("/")[2] if folder else None
        if copy and copy.is_file():
            sources.append(str(copy))
            return copy.read_bytes()
        sources.append(url)
        return finding.fetch(url)

    try:
        arrays = downloads.READERS[name](partial(way, read))
    except (ValueError, BadZipFile) as error:
        raise ValueError(f"{sources[-1]} was refused: {error}") from error
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)  # type: ignore[arg-type]
    return archive.getvalue(), sources[0]


def _verified(name: str, content: bytes, origin: str) -> dict[str, np.ndarray]:
    try:
        with np.load(io.BytesIO(content)) as archive:
            arrays = dict(archive)
    except (BadZipFile, ValueError, EOFError) as error:
        raise ValueError(f"{origin} is not a readable NumPy archive: {error}") from error
    finding.check_digest(checksum(arrays), CATALOGUE[name].checksum, origin, name)
    return arrays
