"""Result rows on disk: one text file for each study, one checksummed line for each unit of work."""

import hashlib
import json
import warnings
from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from thesis.common.files import write_atomically

FORMAT = 2  # a line of format 1 is the same, without its "origin"
Row = dict[str, Any]


class DamagedRowWarning(UserWarning):
    """A stored line failed its checksum, and is treated as missing."""


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A result row cannot hold a {type(value).__name__}.")


def to_text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), default=_plain)


def digest(value: Any) -> str:
    return hashlib.sha256(to_text(value).encode()).hexdigest()[:16]


@cache  # a run reads most studies several times
def _sound(line: bytes) -> Row | None:
    """A line's record, or None if it fails its checksum."""
    try:
        record = json.loads(line)
        return record if record.pop("check") == digest(record) else None
    except (ValueError, KeyError, AttributeError, TypeError):
        return None


class Store:
    """A folder of `<study>.jsonl` files. docs/running.md describes the format."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, study: str) -> Path:
        return self.folder / f"{study}.jsonl"

    def records(self, study: str) -> dict[str, Row]:
        """Each sound line, by key: its `unit` and `rows`, and from format 2 its `origin`."""
        records, damaged = self._scan(study)
        for number in damaged:
            message = f"{self.path(study)}, line {number}, is damaged; its unit will be computed again."
            warnings.warn(message, DamagedRowWarning, stacklevel=2)
        return {record["key"]: record for record in records.values()}

    def read(self, study: str) -> dict[str, list[Row]]:
        """The rows of each sound unit, by key."""
        return {key: record["rows"] for key, record in self.records(study).items()}

    def origins(self, study: str) -> list[Row]:
        """Where each unit was computed, and at what cost. Units of format 1 do not say, and are left out."""
        return [record["origin"] for record in self._scan(study)[0].values() if "origin" in record]

    def write(self, study: str, key: str, unit: Row, rows: list[Row], origin: Row) -> Row:
        """Store a unit, and return its record as it will be read."""
        record = json.loads(to_text({"format": FORMAT, "key": key, "unit": unit, "rows": rows, "origin": origin}))
        self.put(study, record)
        return record

    def put(self, study: str, record: Row) -> None:
        """Store a record as it is, in place of any with its key."""
        line = to_text({"check": digest(record), **record}).encode()
        mark = f'"key":"{record["key"]}"'.encode()
        with self.lock():
            self._replace(study, [old for old in self._lines(study) if mark not in old] + [line])

    def tidy(self, study: str, without: Container[str] = ()) -> None:
        """Drop damaged lines and these keys, and order the rest, so that it does not matter who wrote first."""
        self.adopt(study, self, without)

    def adopt(self, study: str, other: "Store", without: Container[str] = ()) -> None:
        """Take another store's rows in place of those with the same keys."""
        with self.lock():
            records = self._scan(study)[0] | other._scan(study)[0]
            lines = {record["key"]: line for line, record in records.items()}
            self._replace(study, [lines[key] for key in sorted(lines) if key not in without])

    def lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    def _lines(self, study: str) -> list[bytes]:
        return self.path(study).read_bytes().splitlines() if self.path(study).is_file() else []

    def _replace(self, study: str, lines: list[bytes]) -> None:
        write_atomically(self.path(study), b"".join(line + b"\n" for line in lines))

    def _scan(self, study: str) -> tuple[dict[bytes, Row], list[int]]:
        records, damaged = {}, []
        for number, line in enumerate(self._lines(study), 1):
            if (record := _sound(line)) is None:
                damaged.append(number)
            elif record["format"] > FORMAT:
                raise ValueError(f"{self.path(study)} has format {record['format']}: upgrade fuse-thesis.")
            else:
                records[line] = record
        return records, damaged
