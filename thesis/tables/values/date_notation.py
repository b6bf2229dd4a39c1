"""The notation of a column of dates, as `schema.ColumnType` has it, from the column's distinct spellings."""

import re

import numpy as np
import pyarrow as pa

from thesis.common import schema
from thesis.tables.layout.grid import matches

MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"[T ]\d\d:\d\d(:\d\d(\.\d+)?)?( ?(Z|[-+]\d\d:\d\d))?"
_ANY_TIME = r"[T, ].*"
_PATTERNS = {"y": r"\d", "m": r"\d", "d": r"\d", "?": r"\d\d?"}  # of the letters of a layout
_THREE_NUMBERS = re.compile(r"(?P<a>\d+)(?P<separator>[-/.])(?P<b>\d+)[-/.](?P<c>\d+)")


def _pattern_of(layout: str) -> str:
    """For the day in a layout, with any separator, or in ISO format. The empty layout is ISO's."""
    if not layout:
        return _ISO_DAY
    in_layout = "".join(_PATTERNS.get(letter, "[-/.]") for letter in layout)
    return f"({_ISO_DAY}|{in_layout})"


def layout_notation(spellings: pa.Array, layout: str) -> str:
    """`layout` if every date is written in it or in ISO format, and otherwise the notation that says why not."""
    day = _pattern_of(layout)
    if matches(spellings, f"^{day}({_ISO_TIME})?$").all():
        return layout
    if not layout.isalpha():
        in_layout = layout or "yyyy-mm-dd"
        loose_day = _pattern_of(in_layout.replace("dd", "?").replace("mm", "?"))
        loose_time = _ISO_TIME.replace(r"\d\d", r"\d\d?", 1)
        if matches(spellings, f"^{loose_day}({loose_time})?$").all():
            return f"{in_layout} {schema.UNPADDED}"
        day = loose_day
    if matches(spellings, f"^{day}({_ANY_TIME})?$").all():
        return schema.CLOCK
    if matches(spellings, f"(?i){MONTH_NAME}").any():
        return schema.MONTH_NAMES
    return schema.MIXED


def _layout_of(date: str, order: str) -> str:
    """Of one date, or the empty string if it has none."""
    match = _THREE_NUMBERS.match(date)
    if match is None:
        return ""
    if len(match["a"]) == len("yyyy"):
        order = "ymd"
    numbers = match.group("a", "b", "c")
    fields = [letter * max(len(number), 2) for letter, number in zip(order, numbers, strict=True)]
    layout = match["separator"].join(fields)
    return layout if layout in schema.DATE_LAYOUTS else ""


def date_notation(spellings: pa.Array, order: str) -> str:
    """`order`, such as "dmy", is that of the dates which do not start with a year of four digits."""
    not_iso = np.flatnonzero(~matches(spellings, f"^{_ISO_DAY}"))
    layout = _layout_of(spellings[not_iso[0]].as_py(), order) if len(not_iso) else ""
    return layout_notation(spellings, layout)
