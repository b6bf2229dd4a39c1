"""From cells to typed columns: numbers as any locale writes them, dates, booleans and categories."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from thesis.tables.cells import NATIVE, Grid, Hints, TableError

BLANK = ("", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", "\\n")
_NO_NUMBER = (
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "none",
    "nd",
    "n.d.",
    "missing",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
)
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_DRESS = [  # what people put around a number, in the order in which it is taken off
    (r"""^="(.*)"$|^'(.*)$""", r"\1\2"),
    ("[−–]", "-"),
    (r"[ \x{a0}\x{202f}]?([$€£¥%]|USD|EUR|GBP|CHF)[ \x{a0}\x{202f}]?", ""),
    (r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2"),
    (r"(\d)[ \x{a0}\x{202f}\x{2009}'’](\d\d\d)", r"\1\2"),
    (r"(\d)[ \x{a0}\x{202f}\x{2009}'’](\d\d\d)", r"\1\2"),
]


def _parse(cells: pa.Array) -> np.ndarray:
    valid = pc.match_substring_regex(cells, _PLAIN)
    return pc.cast(pc.if_else(valid, cells, None), pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _readings(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value with a decimal point, and with a decimal comma; NaN where it has none."""
    for pattern, replacement in _DRESS:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    readings = []
    for mark, group in (".,", ",."):
        grouped = rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d\d\d?)*[{group}]\d\d\d([{mark}]\d*)?$"
        bare = pc.if_else(pc.match_substring_regex(cells, grouped), pc.replace_substring(cells, group, ""), cells)
        readings.append(_parse(pc.replace_substring(pc.replace_substring(bare, group, "x"), mark, ".")))
    return readings[0], readings[1]


def is_one_of(cells: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    wanted = pa.array([word.lower() for word in words], cells.type)
    return pc.is_in(pc.utf8_lower(pc.utf8_ltrim(cells, NATIVE)), wanted).to_numpy(zero_copy_only=False)


def _where(grid: Grid, row: np.intp, column: np.intp) -> str:
    cell = grid.cells[int(row) * len(grid.names) + int(column)].as_py()
    return f"Column {grid.names[column]!r} holds {cell!r} on line {grid.lines[row]}"


def _numbers(grid: Grid, hints: Hints, wanted: np.ndarray) -> np.ndarray:
    """The value of every cell, or NaN. A column's own cells settle its decimal mark; failing that, the file's."""
    shape = len(grid.lines), len(grid.names)
    point = _parse(pc.utf8_ltrim(grid.cells, NATIVE))
    if hints.decimal != "," and not pc.any(pc.match_substring(grid.cells, ",")).as_py() and hints.separator != ";":
        odd = np.flatnonzero(np.isnan(point))  # the usual file: only what is not yet a number needs more work
        point[odd] = _readings(grid.cells.take(odd))[0]
        return point.reshape(shape)
    native = pc.starts_with(grid.cells, NATIVE).to_numpy(zero_copy_only=False)
    point, comma = (np.where(native, point, reading).reshape(shape) for reading in _readings(grid.cells))
    if hints.decimal:
        return comma if hints.decimal == "," else point
    numeric = wanted & (np.mean(~np.isnan(point) | ~np.isnan(comma), axis=0) > 0.2)
    for_point, for_comma = (~np.isnan(a) & np.isnan(b) & numeric for a, b in ((point, comma), (comma, point)))
    torn = (np.abs(point - comma) > 0) & numeric
    says_point, says_comma = for_point.any(axis=0), for_comma.any(axis=0)
    for column in np.flatnonzero(says_point & says_comma):
        raise TableError(
            f"{_where(grid, for_comma[:, column].argmax(), column)}, but a decimal point on line "
            f"{grid.lines[for_point[:, column].argmax()]}. Use one decimal mark in a column."
        )
    for column in np.flatnonzero(torn.any(axis=0) & ~says_point & ~says_comma):
        if says_point.any() == says_comma.any():
            raise TableError(
                f"{_where(grid, torn[:, column].argmax(), column)}, which may be thousands or decimals. "
                "Give --decimal . or --decimal ,"
            )
        says_comma[column] = not says_point.any()
    return np.where(says_comma, comma, point)


def _dates(text: pd.Series, hints: Hints) -> pd.Series | None:
    """The column as dates, if it is. If day and month could be swapped, it is emptied, with a notice."""
    seen = text.dropna()
    if not seen.str.match(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][A-Za-z]{3}|[A-Za-z]{3,9}\.? \d").all():
        return None
    if not seen.str.contains(r"\d+\D+\d\d").all():
        return None
    parts = seen.str.extract(r"^(\d{1,2})[-/.](\d{1,2})[-/.]").astype(float)
    if parts.max().max() <= 12 and (parts[0] != parts[1]).any():
        hints.notices.append(
            f"{text.name!r} holds dates such as {seen.iloc[0]}, where day and month could be swapped. "
            "Write them as YYYY-MM-DD to use them."
        )
        return pd.Series(np.nan, text.index)
    with contextlib.suppress(ValueError, OverflowError):
        return pd.to_datetime(text, format="mixed", dayfirst=bool(parts[0].max() > 12), utc=True)
    return None


def typed(grid: Grid, hints: Hints) -> pd.DataFrame:
    """`hints.categorical` and `hints.ignore` must hold exact names. Ignored columns are left as text."""
    rows, width = len(grid.lines), len(grid.names)
    as_text = np.array([name in hints.categorical or name in hints.ignore for name in grid.names])
    values = _numbers(grid, hints, ~as_text)
    if hints.missing:
        values[is_one_of(grid.cells, hints.missing).reshape(rows, width)] = np.nan
    words = np.isnan(values)
    words[words] = ~is_one_of(grid.cells.filter(pa.array(words.ravel())), BLANK + _NO_NUMBER + hints.missing)
    others: dict[str, Any] = {}
    for column in np.flatnonzero(words.any(axis=0) | as_text):
        name, numbers = grid.names[column], values[~np.isnan(values[:, column]), column]
        if not as_text[column] and len(numbers) > 4 * words[:, column].sum() and len(np.unique(numbers)) > 10:
            raise TableError(
                f"{_where(grid, words[:, column].argmax(), column)}, among numbers. Correct it, or give "
                "--missing VALUE, --categorical COLUMN or --ignore COLUMN."
            )
        cells = grid.cells.take(np.arange(column, rows * width, width))
        text = pc.utf8_ltrim(cells, NATIVE).to_pandas().str.normalize("NFC").rename(name)
        text = text.mask(is_one_of(cells, BLANK + hints.missing))
        if not as_text[column]:
            truth = text.str.lower().map(_TRUTH).astype(float)
            dates = _dates(text, hints)
            text = truth if truth.count() == text.count() else text if dates is None else dates
        others[name] = text
    numeric = [column for column, name in enumerate(grid.names) if name not in others]
    frame = pd.DataFrame(values[:, numeric], columns=[grid.names[column] for column in numeric])
    return pd.concat([frame, pd.DataFrame(others)], axis=1)[grid.names]
