"""JSON records: a list of objects, or an object on each line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thesis.tables.errors import TableError, check_size, parsing
from thesis.tables.layout.grid import Grid, Line, as_cell, collect
from thesis.tables.names import tidy

_MAX_BYTES = 128 << 20  # JSON is parsed whole, into Python objects that take about ten times its size
_MAX_VALUES = 10_000_000
_NOT_SPACE = re.compile(r"\S")


def _too_large() -> TableError:
    return TableError(f"The limits for JSON are {_MAX_BYTES >> 20} MB and {_MAX_VALUES:,} values. Save it as CSV.")


def _documents(text: str) -> Iterator[Any]:
    """The JSON values that follow one another in a text."""
    decoder = json.JSONDecoder()
    position = 0
    while start := _NOT_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _unwrapped(wrapper: dict[str, Any]) -> list[Any] | None:
    """The list of objects in a wrapper such as {"count": 2, "data": [...]}, if it has exactly one."""
    lists = [value for value in wrapper.values() if isinstance(value, list) and value]
    of_objects = [items for items in lists if isinstance(items[0], dict)]
    return of_objects[0] if len(of_objects) == 1 else None


def _records(documents: list[Any]) -> list[dict[str, Any]]:
    found = documents[0] if len(documents) == 1 else documents
    if isinstance(found, dict):
        found = _unwrapped(found)
    if not isinstance(found, list) or not all(isinstance(record, dict) for record in found):
        raise TableError(
            'The JSON is not a list of records, such as [{"age": 61, "sick": true}, ...]. '
            'pandas writes those with to_json(orient="records").'
        )
    return found


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The keys and cells of a record, and of the objects within it."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_cell(value)


def _rows(records: list[dict[str, str]], keys: list[str]) -> Iterator[Line]:
    for number, record in enumerate(records, 1):
        yield number, [record.get(key, "") for key in keys]


def read_records(path: Path) -> Grid:
    """A column for each key. The keys of nested objects are joined by dots."""
    if path.stat().st_size > _MAX_BYTES:
        raise _too_large()
    with parsing("JSON file"):
        text = path.read_text("utf-8-sig")
        most_values = sum(text.count(mark) for mark in ",{[")  # each value follows one of these
        if most_values > _MAX_VALUES:
            raise _too_large()
        records = _records(list(_documents(text)))
        for i, record in enumerate(records):  # in place, so that each nested record is freed at once
            records[i] = dict(_flattened(record))
        keys = list(dict.fromkeys(key for record in records for key in record))
        check_size(len(records), len(keys))
        return collect([tidy(key) for key in keys], _rows(records, keys), "in record")
