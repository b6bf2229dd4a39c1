"""Numbers with a bound or a unit, such as `<1.4`, `3+` and `71 kg`."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.tables.errors import TableError
from thesis.tables.request import Remark
from thesis.tables.values.numerals import Kind, Numerals, classify
from thesis.tables.values.text_table import FEW_VALUES, MOSTLY, Measured, TextColumn

_FEW_UNITS = 3  # with more different endings, values such as 12A are codes

_BOUND = r"[<>]=?|[≤≥~]"
_NUMBER = r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
_LETTER = r"[^\W\d_]"
_UNIT = rf"(?:{_LETTER}|[°%µ])(?:{_LETTER}|[/°%.²³^]|(?<=m)[23]){{0,11}}"  # such as kg, °C, mg/dl or m2
_MEASUREMENT = re.compile(rf"(?P<bound>{_BOUND})? ?(?P<number>{_NUMBER})(?:(?P<plus>\+)| ?(?P<unit>{_UNIT}))?")
_PLURAL = re.compile(r"(?<=\w\w)s$")


class _Parts(NamedTuple):
    """Of one spelling."""

    number: str  # or the whole spelling, if it is no measurement
    bounded: bool
    unit: str  # in the singular; empty if there is none


class _Measurements(NamedTuple):
    """The same parts, with an entry for each row of a column."""

    numerals: Numerals
    bounded: np.ndarray
    units: np.ndarray


def _split(text: str) -> _Parts:
    match = _MEASUREMENT.fullmatch(text)
    if match is None:
        return _Parts(text, False, "")
    unit = (match["unit"] or "").removesuffix(".")
    return _Parts(match["number"], bool(match["bound"] or match["plus"]), _PLURAL.sub("", unit))


def read_measurements(column: TextColumn) -> _Measurements:
    """The column with each word that has a digit split into its parts."""
    rows = column.rows_with(Kind.DIGITS)
    places, spellings = pd.factorize(column.text(rows))
    parts = [_split(spelling) for spelling in spellings]
    numbers = pa.array([part.number for part in parts], pa.large_string())
    found = classify(numbers, missing=()).take(places)

    numerals = column.numerals()
    numerals.point[rows] = found.point
    numerals.comma[rows] = found.comma
    numerals.kind[rows] = found.kind
    bounded = np.zeros(len(rows), bool)
    bounded[rows] = np.array([part.bounded for part in parts], bool)[places]
    units = np.full(len(rows), "", object)
    units[rows] = np.array([part.unit for part in parts], object)[places]
    return _Measurements(numerals, bounded, units)


def _report_several_units(column: TextColumn, units: np.ndarray, unit_names: list[str], n_exact: int) -> None:
    """Refuse a quantity in several units. With few values the column may be a category, and with many units codes."""
    few_units = len(unit_names) <= _FEW_UNITS
    if column.is_declared_numeric or (few_units and n_exact > FEW_VALUES):
        raise TableError(
            f"{column.holds(units == unit_names[0])}, but also {column.example(units == unit_names[1])}. "
            "Use one unit in a column, or give --categorical COLUMN or --ignore COLUMN."
        )
    if few_units:
        column.remark(Remark.MIXED, units != "")


def _are_brackets(exact: np.ndarray, bounds: np.ndarray) -> bool:
    """Whether the values name classes, as <1, 1 and 2 do, some of which would merge if they were read as numbers."""
    if len(exact) < 2:
        return True
    return len(exact) <= FEW_VALUES and bool(np.isin(bounds, exact).any())


def _accept(column: TextColumn, found: _Measurements, unit: str) -> None:
    """From here on, the column's cells count as the numbers in them."""
    if found.bounded.any():
        column.remark(Remark.BOUNDS, found.bounded)
    if unit:
        column.remark(Remark.UNITS, found.units != "")
    table = column.table
    kinds = found.numerals.kind & ~Kind.CODE
    table.cell_kinds[:, column.position] = kinds
    table.column_kinds[column.position] = np.bitwise_or.reduce(kinds)
    table.measured[column.position] = Measured(found.numerals, unit, found.units)


def try_measurements(column: TextColumn) -> None:
    """Turn `<1.4`, `3+` and `71 kg` into numbers, if the user says so or the column as a whole supports it."""
    found = read_measurements(column)
    values = found.numerals.any_value()
    is_number = np.isfinite(values)
    n_present = column.rows_with(Kind.VALUE).sum()
    if is_number.sum() <= MOSTLY * n_present and not column.is_declared_numeric:
        return

    exact = np.unique(values[is_number & ~found.bounded])
    unit_names = [unit for unit in dict.fromkeys(found.units) if unit]
    if len(unit_names) > 1:
        _report_several_units(column, found.units, unit_names, len(exact))
        return

    units_are_typos = 0 < (found.units != "").sum() < n_present / 2  # as 3a among 1, 2 and 3
    doubtful = units_are_typos or _are_brackets(exact, values[found.bounded])
    if column.is_declared_numeric or not doubtful:
        _accept(column, found, unit=unit_names[0] if unit_names else "")
