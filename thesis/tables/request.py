"""What the user says of a file, and what the reader has to tell in return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from thesis.common.checks import check_count
from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}


class Remark(Enum):
    """Something that was assumed about a column, and the way to overrule it."""

    CODES = "Read as codes, not quantities", "--numeric reads them as numbers."
    MERGED = "Numbers that differ by trailing zeros count as equal", "--categorical keeps them apart."
    BOUNDS = "Bounds were read as the number that they name", "--missing or --categorical overrules that."
    UNITS = "Read as numbers, without their unit", "--categorical keeps the text."
    PERCENT = "Only some values have a sign such as %, and 5% was read as 5", ""
    COMMA = "Read with a decimal comma", "If these are lists, give --categorical."
    MARKS = "Words or marks among numbers count as missing", "--categorical keeps them."
    MIXED = "Read as categories, though they hold numbers", "--numeric reads plain numbers, and the rest as missing."
    LEVEL = "NA is a level of its own", "If it means missing, give --missing NA."
    NOT_LEVEL = "Text that counts as missing", "--categorical keeps it as a level."
    ALIKE = "Levels that look alike count as different", ""
    TIMES = "Read as times or durations", "--categorical keeps the text."
    MONTHS = "Read as dates, on the first day of the period", "--categorical keeps the text."
    CENTURY = "Years of two digits were given their century", "--first-year and --date-order overrule that."
    SWAPPABLE = "Dates whose day and month could be swapped", "--date-order dmy or --date-order mdy settles it."
    NO_CENTURY = "Dates whose century is in doubt", "--first-year 1900, for 1900 to 1999, or another, settles it."
    ORDER = "The order of day and month was taken from the dates that tell it", "--date-order overrules that."
    COMPACT = "Read as dates without separators", "--numeric keeps the numbers."
    ZONES = "Times with a zone were converted to UTC", ""
    QUANTITY = "The target was turned into numbers", ""

    def __init__(self, assumption: str, remedy: str) -> None:
        self.assumption = assumption
        self.remedy = remedy


DOUBTS = (Remark.SWAPPABLE, Remark.NO_CENTURY)  # a column with one of these cannot be read, and is set aside
KEEP_LINES = "--keep-lines reads each line as it stands"


@dataclass
class ReadRequest:
    """The arguments of `read_table`, which documents them, and what is found out on the way."""

    target: str | None = None
    sheet: str | None = None
    separator: str | None = None  # filled in when it is detected
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    first_year: int | None = None
    keep_lines: bool = False
    no_header: bool = False
    header_line: int | None = None
    transpose: bool = False
    labels: str | Path | None = None
    id: str | None = None
    labels_id: str | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    records: bool = False
    types: Mapping[str, ColumnType] = field(default_factory=dict)

    notices: list[str] = field(default_factory=list)
    remarks: dict[str, dict[Remark, str]] = field(default_factory=dict)  # for each column, with an example
    other_names: list[str] = field(default_factory=list)  # of the labels, or before transposing; options may name them
    for_labels: bool = False  # this file holds the labels, and options may name columns that are yet to be read
    is_spaced: bool = False  # a space follows each separator
    unlabelled: int = 0  # rows left out so far for want of a target

    def __post_init__(self) -> None:
        if self.separator in _SEPARATOR_NAMES:
            self.separator = _SEPARATOR_NAMES[self.separator]
        self._check_dialect()
        self._check_layout()

    def _check_dialect(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TableError(f"The separator must be one character, and no quotation mark, not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise TableError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise TableError(f"The date order must be 'dmy', 'mdy' or 'ymd', not {self.date_order!r}.")
        if self.first_year is not None and self.first_year not in range(1700, 2101):
            raise TableError(f"The first year must be a whole number from 1700 to 2100, not {self.first_year!r}.")

    def _check_layout(self) -> None:
        if self.header_line is not None:
            try:
                self.header_line = check_count(self.header_line, "header_line")
            except ValueError:
                raise TableError(
                    f"The header's line is counted from 1, so it cannot be {self.header_line!r}."
                ) from None
        if self.no_header and self.header_line:
            raise TableError("--no-header and --header-line contradict each other.")
        if self.labels_id is not None and self.labels is None:
            raise TableError("--labels-id names a column of the labels, but --labels was not given.")

    def remark(self, column: str, remark: Remark, example: str) -> None:
        """Note what was assumed about a column. The notices are worded once all columns are read."""
        self.remarks.setdefault(column, {})[remark] = example
