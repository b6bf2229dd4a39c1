"""Tables as CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd

from thesis.common.spelling import escape_controls


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    value = escape_controls(value)
    return "'" + value if value.startswith(("=", "+", "-", "@")) else value


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula, in a cell or in the header, gets a leading apostrophe."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_cell))
    lines = safe.rename(columns=_cell).to_csv(index=False, lineterminator="\n")
    return lines.encode("ascii" if lines.isascii() else "utf-8-sig")  # without the mark, Excel garbles accents
