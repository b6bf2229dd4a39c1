"""The one way to find a data file: in the user's folder, then in the cache, then at its public home."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from thesis.common.files import write_atomically
from thesis.common.optional import UnavailableError
from thesis.data import hosts

Data = TypeVar("Data")
Download = Callable[[], tuple[bytes, str]]  # gives a file's content, and where that came from

HOW_TO_GET = "Go online, or put the files that docs/data.md lists in a folder, and point THESIS_DATA at it."


class DataUnavailableError(UnavailableError):
    """A data set is in no local folder and could not be downloaded."""


def users_folder() -> Path | None:
    folder = os.environ.get("THESIS_DATA")
    return Path(folder).expanduser() if folder else None


def cache_folder() -> Path:
    return user_cache_path("fuse-thesis")


def fetch(url: str) -> bytes:
    if os.environ.get("THESIS_OFFLINE"):
        raise OSError(f"THESIS_OFFLINE is set, so {url} was not fetched")
    return hosts.fetch(url)


def find(
    file: str, verified: Callable[[bytes, str], Data], downloads: Iterable[Download], advice: str = HOW_TO_GET
) -> tuple[Data, str]:
    """The data in a file, and where it was found.

    `verified` turns the file's content and its origin into data, and raises a ValueError unless that has the right
    checksum. A wrong local copy is an error. A wrong download is passed over, and never reaches the cache.
    """
    for folder in (users_folder(), cache_folder()):
        if folder and os.path.isfile(folder / file):  # unlike Path.is_file, it takes a closed folder for empty
            path = folder / file
            return verified(path.read_bytes(), str(path)), str(path)

    failures = []
    for download in downloads:
        try:
            content, origin = download()
            data = verified(content, origin)
        except (OSError, ValueError) as error:
            failures.append(str(error))
            continue
        with contextlib.suppress(OSError):  # a read-only home only means fetching it again
            write_atomically(cache_folder() / file, content)
        return data, origin
    raise DataUnavailableError(f"{file} was not found, nor downloaded: {failures[0]}. {advice}")


def check_digest(found: str, expected: str, origin: str, name: str) -> None:
    if found != expected:
        raise ValueError(
            f"{origin} is not the {name} data that this project uses: its checksum is {found}, "
            f"and {expected} was expected"
        )
