"""JSON records: a list of objects, or an object on each line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thesis.tables.errors import TableError, check_size, parsing
from thesis.tables.layout.grid import Grid, as_cell, collect
from thesis.tables.names import tidy

_MAX_BYTES = 128 << 20  # JSON is parsed whole, into Python objects that take about ten times its size
_MAX_VALUES = 10_000_000
_SPACE = re.compile(r"\s*")


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        document, position = decoder.raw_decode(text, position)
        yield document


def _records(documents: list[Any]) -> list[dict[str, Any]]:
    found = documents[0] if len(documents) == 1 else documents
    if isinstance(found, dict):  # a wrapper, such as {"count": 2, "data": [...]}
        lists = [value for value in found.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        found = lists[0] if len(lists) == 1 else None
    if not isinstance(found, list) or not all(isinstance(record, dict) for record in found):
        raise TableError(
            'The JSON is not a list of records, such as [{"age": 61, "sick": true}, ...]. '
            'pandas writes those with to_json(orient="records").'
        )
    return found


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_cell(value)


def read_records(path: Path) -> Grid:
    """A column for each key. The keys of nested objects are joined by dots."""
    too_large = TableError(f"The limits for JSON are {_MAX_BYTES >> 20} MB and {_MAX_VALUES:,} values. Save it as CSV.")
    if path.stat().st_size > _MAX_BYTES:
        raise too_large
    with parsing("JSON file"):
        text = path.read_text("utf-8-sig")
        if sum(map(text.count, ",{[")) > _MAX_VALUES:
            raise too_large
        records = _records(list(_documents(text)))
        for i, record in enumerate(records):
            records[i] = dict(_flat(record))
        keys = list(dict.fromkeys(key for record in records for key in record))
        check_size(len(records), len(keys))
        rows = ((number, [record.get(key, "") for key in keys]) for number, record in enumerate(records, 1))
        return collect([tidy(key) for key in keys], rows, "in record")
