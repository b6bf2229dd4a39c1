"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

from thesis.common.spelling import escape_controls

_FORMULA_STARTS = ("=", "+", "-", "@")
_SIGNED_NUMBER = re.compile(r"[-+][0-9][0-9 .]*")  # such as a telephone number, in which there is nothing to run


def cell(value: Any) -> Any:
    """A value that is safe as a cell. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    if text.startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text):
        return "'" + text
    return text


def _safe_column(column: pd.Series) -> pd.Series:
    is_numeric = column.dtype.kind in "biuf"
    return column if is_numeric else column.map(cell)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The table as a CSV file, with every cell and every name made safe."""
    safe = frame.apply(_safe_column).rename(columns=cell)
    text = safe.to_csv(index=False, lineterminator="\n")
    if text.isascii():
        return text.encode("ascii")
    return text.encode("utf-8-sig")  # without the byte-order mark, Excel garbles accents
