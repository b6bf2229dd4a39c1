"""From a text file or a workbook to a grid of cells under a header."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook

MOST_CELLS = 50_000_000
NATIVE = "\x01"  # marks a cell that a workbook holds as a number, so that no locale is read into it
_HEAD = 60  # rows among which the header is sought
_BLANKS = " \t\r\n\u00a0\u202f\u200b\ufeff"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average|summe|gesamt", re.IGNORECASE)
_MARKS = [(codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"), (codecs.BOM_UTF8, "utf-8-sig")]
_MARKS += [(codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16")]
Line = tuple[int, list[str]]


class TableError(ValueError):
    """A file cannot be read, or could be read in two ways."""


@dataclass
class Hints:
    """What the user says of a file. Reading fills in `separator`, and adds to `notices`."""

    target: str | None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # never set aside
    notices: list[str] = field(default_factory=list)


class Grid(NamedTuple):
    names: list[str]
    cells: pa.Array  # strings, row after row
    lines: np.ndarray  # where in the file each row was


def tidy(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).strip(_BLANKS + NATIVE).split())


def refuse_if_large(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise TableError(f"The table has about {rows:,} x {columns:,} cells; the limit is {MOST_CELLS:,}.")


def _names_target(row: list[str], target: str | None) -> bool:
    return target is not None and tidy(target).casefold() in (tidy(cell).lstrip("# ").casefold() for cell in row)


def _decode(raw: bytes, hints: Hints) -> str:
    encoding = hints.encoding or next((name for mark, name in _MARKS if raw.startswith(mark)), None)
    if encoding is None and raw[:200].count(0) > len(raw[:200]) / 8:
        encoding = "utf-16-le" if raw[1:200:2].count(0) > raw[:200:2].count(0) else "utf-16-be"
    try:
        return raw.decode(encoding or "utf-8")
    except (UnicodeError, LookupError) as error:
        if encoding:
            raise TableError(f"The file is not text in {encoding} ({error}). Try --encoding.") from error
    # Lone accented letters are Western European; runs of them are another script, which a detector can tell.
    guess = charset_normalizer.from_bytes(raw[:200_000]).best() if re.search(rb"[\x80-\xff]{3}", raw) else None
    encoding = guess.encoding if guess else "cp1252"
    hints.notices.append(f"The file is not UTF-8, and was read as {encoding}. If names look wrong, use --encoding.")
    return raw.decode(encoding, "replace")


def _split(text: str, separator: str, strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise TableError(f"Line {reader.line_num}: {error}. Look for a stray quotation mark before it.") from error


def text_lines(path: Path, hints: Hints) -> Iterator[Line]:
    text = _decode(path.read_bytes(), hints).lstrip("\ufeff").rstrip("\x1a\0")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        hints.separator, text = hints.separator or declared[1], text[declared.end() :]
    sample = "".join(islice(io.StringIO(text[:20_000_000], newline=""), _HEAD))

    def fit(separator: str) -> tuple[bool, bool, int, int]:
        rows = [row for _, row in _split(sample, separator, strict=False) if len(row) > 1]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        named = any(_names_target(row, hints.target) for row in rows[:20] if 2 * len(row) > width)
        return named and count > 1, separator != " " and count > 1, count, width

    separator = hints.separator = hints.separator or max("\t;,| ", key=fit)
    lines = max(text.count("\n"), text.count("\r"), 1)
    refuse_if_large(lines, text.count(separator) // lines * (separator != " ") + 1)
    if separator != " " and '" ' in text:  # padding after a closing quote, which the strict reader refuses
        text = re.sub(rf'(?<=[^"])" +(?={re.escape(separator)}|[\r\n]|$)', '"', text)
    return _split(text, separator)


def _as_text(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return NATIVE + repr(value).removesuffix(".0")
    return str(value)


def sheet_lines(path: Path, hints: Hints) -> Iterator[Line]:
    """The named sheet, or else the only one that has the target's column."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        if hints.sheet is not None and hints.sheet not in book.sheet_names:
            raise TableError(f"There is no sheet {hints.sheet!r}. The sheets are {book.sheet_names}.")
        sheets = {name: book.get_sheet_by_name(name) for name in ([hints.sheet] if hints.sheet else book.sheet_names)}
    except CalamineError as error:
        raise TableError(f"{path.name} is not a readable workbook: {error}") from error
    heads = {name: sheet.to_python(nrows=_HEAD) for name, sheet in sheets.items()}
    found = [
        name for name, rows in heads.items() if any(_names_target(list(map(_as_text, r)), hints.target) for r in rows)
    ]
    if len(found) > 1:
        raise TableError(f"The sheets {found} all mention {hints.target!r}. Choose one with --sheet.")
    name = found[0] if found else max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if len(book.sheet_names) > 1:
        hints.notices.append(f"Read the sheet {name!r}.")
    refuse_if_large(sheets[name].height, sheets[name].width)
    return enumerate(([_as_text(value) for value in row] for row in sheets[name].to_python(False)), 1)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def grid(lines: Iterable[Line], hints: Hints) -> Grid:
    """Find the header, and keep the rows of data under it."""
    rows = (line for line in lines if any(cell.strip(_BLANKS) for cell in line[1]))
    head = list(islice(rows, _HEAD))
    if len(head) < 2:
        raise TableError("The file has no rows of data.")
    usual = np.median([_filled(row) for _, row in head[len(head) // 2 :]])
    wide = [i for i, (_, row) in enumerate(head) if _filled(row) > max(1, usual / 2)]
    if not wide:
        raise TableError("The table has one column only. If its separator is unusual, give --separator.")
    named = [i for i in wide if _names_target(head[i][1], hints.target)]
    at = next((i for i in named or wide if _filled(head[i][1]) >= usual - 1), (named or wide)[0])
    if at:
        hints.notices.append(f"The header is on line {head[at][0]}; the text above it was skipped.")
    header, body = head[at][1], head[at + 1 :]
    if body and all(len(row) == len(header) + 1 and row[-1] for _, row in body):
        header = ["", *header]  # R writes row names without a heading
    width, skipped, short, numbers, cells, chunks = len(header), [], [], [], list[str](), []
    for number, row in chain(body, rows):
        first = next(cell for cell in row if cell).strip()
        note = (_filled(row) == 1 and width > 2) or (first.startswith("#") and len(row) != width)
        if note or row == header:
            skipped.append(number)
            continue
        if any(cell.strip(_BLANKS) for cell in row[width:]):
            raise TableError(f"Line {number} has {len(row)} values, but the header has {width} names.")
        if len(row) < width and header[-1]:
            short.append(number)
        if len(cells) > 1 << 20:
            chunks.append(pa.array(cells, pa.large_string()))
            cells = []
        numbers.append(number)
        cells += row[:width] + [""] * (width - len(row))
        last = first
    if len(numbers) > 2 and _TOTAL.fullmatch(last) and sum(last in row for _, row in body[:-1]) == 0:
        skipped.append(numbers.pop())
        del cells[-width:]
    if skipped:
        hints.notices.append(f"Skipped notes, totals or repeated headers, on line(s) {_some(sorted(skipped))}.")
    if short:
        hints.notices.append(f"Line(s) {_some(short)} end early; their last values count as missing.")
    flat = pa.concat_arrays([*chunks, pa.array(cells, pa.large_string())])
    names = [tidy(name) for name in header]
    names[0] = names[0].removeprefix("# ")
    return Grid(names, pc.utf8_trim(flat, _BLANKS), np.array(numbers))


def _some(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:5])) + (f" and {len(numbers) - 5} more" if len(numbers) > 5 else "")
