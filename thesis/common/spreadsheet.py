"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

from thesis.common.spelling import escape_controls

_SIGNED_NUMBER = re.compile(r"[-+][0-9][0-9 .]*")  # such as a telephone number, in which there is nothing to run


def cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    value = escape_controls(value)
    return "'" + value if value.startswith(("=", "+", "-", "@")) and not _SIGNED_NUMBER.fullmatch(value) else value


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula, in a cell or in the header, gets a leading apostrophe."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(cell))
    lines = safe.rename(columns=cell).to_csv(index=False, lineterminator="\n")
    return lines.encode("ascii" if lines.isascii() else "utf-8-sig")  # without the mark, Excel garbles accents
