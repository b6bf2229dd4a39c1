"""What the user says of a file, and what the reader has to tell in return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.checks import check_count
from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError, listed
from thesis.tables.names import column_named, distinct, exact_matches, pattern_matches

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}


class Remark(Enum):
    """Something that was assumed about a column, and the way to overrule it."""

    CODES = "Read as codes, not quantities", "--numeric reads them as numbers."
    MERGED = "Numbers that differ by trailing zeros count as equal", "--categorical keeps them apart."
    BOUNDS = "Bounds were read as the number that they name", "--missing or --categorical overrules that."
    UNITS = "Read as numbers, without their unit", "--categorical keeps the text."
    PERCENT = "Only some values have a percent sign, and 5% was read as 5", ""
    COMMA = "Read with a decimal comma", "If these are lists, give --categorical."
    MARKS = "Words or marks among numbers count as missing", "--categorical keeps them."
    MIXED = "Read as categories, though they hold numbers", "--numeric reads plain numbers, and the rest as missing."
    LEVEL = "NA is a level of its own", "If it means missing, give --missing NA."
    NOT_LEVEL = "Text that counts as missing", "--categorical keeps it as a level."
    ALIKE = "Levels that look alike count as different", ""
    TIMES = "Read as times or durations", "--categorical keeps the text."
    MONTHS = "Read as dates, on the first day of the period", "--categorical keeps the text."
    CENTURY = "Years of two digits were read as 1930 to 2029", "--date-order says where the year stands."
    SWAPPABLE = "Dates whose day and month could be swapped", "--date-order dmy or --date-order mdy settles it."
    ORDER = "The order of day and month was taken from the dates that tell it", "--date-order overrules that."
    COMPACT = "Read as dates without separators", "--numeric keeps the numbers."
    ZONES = "Times with a zone were converted to UTC", ""
    QUANTITY = "The target was turned into numbers", ""

    def __init__(self, assumption: str, remedy: str) -> None:
        self.assumption = assumption
        self.remedy = remedy


@dataclass
class ReadRequest:
    """The arguments of `read_table`, which documents them, and what is found out on the way."""

    target: str | None = None
    sheet: str | None = None
    separator: str | None = None  # filled in when it is detected
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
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

    notices: list[str] = field(default_factory=list)
    remarks: dict[str, dict[Remark, str]] = field(default_factory=dict)  # for each column, with an example
    other_names: list[str] = field(default_factory=list)  # of the labels, or before transposing; options may name them
    for_labels: bool = False  # this file holds the labels, and options may name columns that are yet to be read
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


class Roles(NamedTuple):
    """A file's columns under distinct names, and those among them that the options name."""

    names: list[str]
    target: str | None
    categorical: set[str]
    numeric: set[str]
    ignore: set[str]
    keep: set[str]


def _find_target(names: list[str], request: ReadRequest) -> str | None:
    if request.target is None:
        return None
    try:
        return column_named(request.target, names)
    except TableError as error:
        if request.target.isdigit() and not request.no_header:
            raise TableError(f"{error} If the file has no header, --no-header numbers its columns.") from None
        raise


def _columns_meant(given: Sequence[str], names: list[str], spared: set[str | None], request: ReadRequest) -> set[str]:
    """The columns that an option's names and patterns stand for. A pattern does not stand for those in `spared`."""
    found = set()
    for name in given:
        if exact_matches(name, names):
            found.add(column_named(name, names))
        elif matches := pattern_matches(name, names):
            found.update(match for match in matches if match not in spared)
        elif not request.for_labels and not pattern_matches(name, request.other_names):
            other_names = list(dict.fromkeys(request.other_names))
            column_named(name, names + other_names)  # it raises, with a hint, unless the name is one of the others
    return found


def assign_roles(names: list[str], request: ReadRequest) -> Roles:
    """Make a file's names distinct, and find the columns that each option names."""
    target = _find_target(names, request)
    unique = distinct(names)
    renamed = [new for old, new in zip(names, unique, strict=True) if old and new != old]
    if renamed:
        request.notices.append(f"Repeated column names were numbered: {listed(renamed)}.")

    keep = _columns_meant(request.keep, unique, {target}, request)
    ignore = _columns_meant(request.ignore, unique, {target}, request) - keep
    if target in keep | ignore:
        raise TableError(f"{target!r} is the target, so it cannot also be included, ignored or used for groups.")

    categorical = _columns_meant(request.categorical, unique, {target}, request)
    numeric = _columns_meant(request.numeric, unique, {target, *categorical}, request)
    both = sorted(categorical & numeric)
    if both:
        raise TableError(f"{listed(both)} cannot be both --categorical and --numeric.")
    if request.id is not None:
        identifier = column_named(request.id, unique)
        if identifier != target and identifier not in keep:
            categorical.add(identifier)
    return Roles(names=unique, target=target, categorical=categorical, numeric=numeric, ignore=ignore, keep=keep)


class Contents(NamedTuple):
    """One file's typed columns, before any is set aside."""

    frame: pd.DataFrame
    roles: Roles
    written: Callable[[str], np.ndarray]  # a column's cells as the file spells them, to join on
    identifier: str | None = None  # the column that names the samples, where the layout tells
    genotypes: np.ndarray | None = None  # float16 (SNPs, samples), for the last of `roles.names`; not in `frame`
    notes: Sequence[str] = ()  # columns that describe the samples, beside the measurements
    types: Mapping[str, ColumnType] = MappingProxyType({})  # how columns are written; plain numbers need no entry
