"""A grid whose columns are being typed, and a view of one of its columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType
from thesis.tables.layout.grid import Grid
from thesis.tables.request import ReadRequest, Remark
from thesis.tables.roles import Roles
from thesis.tables.values.numerals import Numerals

FEW_VALUES = 10  # a column with more distinct numbers is taken for a quantity
MOSTLY = 0.8  # a column with this share of numbers or dates is meant to hold nothing else
REMEDIES = "Correct it, or give --missing VALUE, --numeric COLUMN, --categorical COLUMN or --ignore COLUMN."


class TypedColumns(NamedTuple):
    frame: pd.DataFrame
    types: dict[str, ColumnType]  # how the columns are written; plain numbers need no entry


class Measured(NamedTuple):
    """A column whose words, such as `71 kg`, turned out to hold numbers."""

    numerals: Numerals  # an entry for each row
    unit: str
    units: np.ndarray  # the same or nothing, for each row


class TextTable:
    """What is known of each cell. Plain columns are typed together from this, and only the others one by one."""

    def __init__(self, grid: Grid, numerals: Numerals, roles: Roles, request: ReadRequest) -> None:
        self.grid = grid
        self.numerals = numerals
        self.roles = roles
        self.request = request
        self.names = np.array(grid.names, object)
        self.cell_kinds = numerals.kind[grid.cells]  # (rows, columns), of `Kind`
        self.column_kinds = np.bitwise_or.reduce(self.cell_kinds, axis=0)
        self.measured: dict[int, Measured] = {}  # by position

    def having(self, kind: np.uint16) -> np.ndarray:
        """Which columns have a cell of this kind, or of any of these kinds."""
        return self.column_kinds & kind > 0

    def named(self, names: set[str]) -> np.ndarray:
        """Which columns have one of these names."""
        return np.array([name in names for name in self.grid.names], bool)

    def column(self, position: int) -> "TextColumn":
        return TextColumn(self, int(position))

    def columns(self, chosen: np.ndarray) -> list["TextColumn"]:
        """The columns in a mask."""
        return [TextColumn(self, position) for position in np.flatnonzero(chosen).tolist()]

    def cells_by_column(self, positions: np.ndarray) -> np.ndarray:
        """The cells of some columns, as (columns, rows)."""
        return self.grid.cells.T[positions]


class TextColumn(NamedTuple):
    """One column of a `TextTable`. Where a method takes `rows`, that is a mask."""

    table: TextTable
    position: int

    @property
    def name(self) -> str:
        return self.table.grid.names[self.position]

    @property
    def cells(self) -> np.ndarray:
        return self.table.grid.cells[:, self.position]

    @property
    def is_declared_numeric(self) -> bool:
        return self.name in self.table.roles.numeric

    def has(self, kind: np.uint16) -> bool:
        return bool(self.table.column_kinds[self.position] & kind)

    def rows_with(self, kind: np.uint16) -> np.ndarray:
        return self.table.cell_kinds[:, self.position] & kind > 0

    def text(self, rows: np.ndarray) -> np.ndarray:
        return self.table.grid.text(self.cells[rows])

    def numerals(self) -> Numerals:
        """What each cell is."""
        if self.position in self.table.measured:
            return self.table.measured[self.position].numerals
        return self.table.numerals.take(self.cells)

    def count_distinct_numbers(self) -> int:
        values = self.numerals().any_value()
        return len(np.unique(values[~np.isnan(values)]))

    def example(self, rows: np.ndarray) -> str:
        """The first of some cells, and its place in the file."""
        return self.table.grid.example(rows.argmax(), self.position)

    def holds(self, rows: np.ndarray) -> str:
        """The start of a message about the first of some cells."""
        return f"Column {self.name!r} holds {self.example(rows)}"

    def remark(self, remark: Remark, rows: np.ndarray) -> None:
        """Tell the user what was assumed, with the first of some cells as an example."""
        self.table.request.remark(self.name, remark, self.example(rows))
