"""What each column of the related tables is. A column is examined only if it comes without a type."""

import re
from collections.abc import Collection

import pandas as pd

from thesis.common import schema
from thesis.common.schema import CATEGORY, DATE, NUMBER, NUMERAL, TRUTH, ColumnType
from thesis.tools.construction.layout import MAIN, Layout, full_name
from thesis.tools.construction.records import AGE, ASIDE, DUE, Types, first_value

Clock = tuple[str, int]  # the column that puts records in order, and the way in which it runs
FORWARD = 1  # a date, which is larger for a later record
BACKWARD = -1  # an age, which is smaller for a later record

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_ZONED_TIME = re.compile(r".*\d:\d\d(\.\d+)? ?(?P<zone>Z|[-+]\d\d(:?\d\d)?)")
_TRUTH_ROWS = 100  # that tell whether a column holds only 0 and 1


def type_of(column: pd.Series) -> ColumnType:
    """As for the selector, but text in ISO format is a date, and a number that names something a category."""
    if not pd.api.types.is_hashable(first := first_value(column)):
        raise ValueError(f"The column {column.name!r} holds values that are neither numbers nor text: {first!r}.")
    column_type = schema.type_of(column)
    kind = column_type.kind
    if kind == CATEGORY and _starts_with_iso_date(column):
        if not _holds_only_iso_dates(column):
            return column_type
        kind = DATE

    if kind == DATE:
        return ColumnType(DATE, zone=_zone_of(column))
    if kind == CATEGORY or (kind in (NUMBER, NUMERAL) and schema.is_code(column)):
        return _as_category(ColumnType(CATEGORY))
    return column_type


def _as_given(column: pd.Series, given: ColumnType) -> ColumnType:
    """The reader's record, under the same two rules.

    The reader does not look into a category that a file stores as one, or that the user has named. If that holds
    dates, they must still be hidden after the cut-off.
    """
    if given.kind == CATEGORY and _starts_with_iso_date(column) and _holds_only_iso_dates(column):
        return ColumnType(DATE, zone=_zone_of(column), missing=given.missing)
    if given.kind == CATEGORY or given.holds_codes:
        return _as_category(given)
    return given


def _holds_only_iso_dates(column: pd.Series) -> bool:
    return bool(column.dropna().astype(str).str.fullmatch(_ISO_DATE).all())


def _starts_with_iso_date(column: pd.Series) -> bool:
    first = first_value(column)
    return isinstance(first, str) and bool(_ISO_DATE.fullmatch(first))


def _zone_of(column: pd.Series) -> str:
    """The time zone of the first value, or "" if it has none."""
    first = first_value(column)
    if isinstance(first, str):
        match = _ZONED_TIME.fullmatch(first)
        return match["zone"] if match else ""
    zone = getattr(first, "tzinfo", None)
    return "" if zone is None else str(zone)


def has_zone_in_part(column: pd.Series) -> bool:
    """Whether some times of a column of text or objects have a zone, and others have none."""
    if column.dtype.kind != "O":
        return False
    texts = pd.Series(column.dropna().unique(), dtype=object).astype(str)
    return texts.str.fullmatch(_ZONED_TIME).nunique() > 1


def _as_category(column_type: ColumnType) -> ColumnType:
    """In a category, empty text is missing too."""
    missing = ("", *sorted(set(column_type.missing) - {""}))
    return column_type._replace(kind=CATEGORY, levels=(), missing=missing)


def _may_be_stored_as_truth(column: pd.Series, column_type: ColumnType) -> bool:
    """Whether a column of plain numbers starts with 0 and 1 alone, which a database may hold as Booleans."""
    if column_type.kind != NUMBER or column_type.notation or column_type.unit:
        return False
    return bool(column.head(_TRUTH_ROWS).dropna().isin([0, 1]).all())


def is_dated(cutoff: pd.Series, given: ColumnType | None) -> bool:
    """Whether the cut-offs, and so all times, are to be read as dates rather than as numbers."""
    if given is None or given.kind == CATEGORY:  # which may be of numbers, or of dates
        given = schema.type_of(cutoff)
    return given.kind != NUMBER


def types_of_table(table: str, frame: pd.DataFrame, given: Types, layout: Layout, timeless: Collection[str]) -> Types:
    """The types of the columns that are stored in one table, as given or found, and as their roles require.

    Beside a dated cut-off, a date becomes an age. A column whose values are looked up is a category.
    Keys are no features, and keep only what is given of them. The type of the table's time is among those given.
    """
    time = layout.time_columns.get(table)
    keys, looked_up = _keys_in(table, layout)
    types = {}
    for name, column in frame.items():
        if name == time:
            types[name] = given[name]
        elif name not in keys:
            types[name] = _type_of_feature(
                column,
                given.get(name),
                is_looked_up=name in looked_up,
                kind_of_dates=_kind_of_dates(table, name, layout, timeless),
            )
        elif name in given:
            types[name] = _as_category(given[name])._replace(kind=ASIDE)
    if time in keys:  # a time that is also part of a key comes last
        types[time] = types.pop(time)
    return types


def _kind_of_dates(table: str, name: str, layout: Layout, timeless: Collection[str]) -> str:
    """The kind that a column gets if it holds dates."""
    if not layout.dated:
        return DATE
    is_set_in_advance = full_name(table, name) in timeless
    return DUE if is_set_in_advance else AGE


def _type_of_feature(column: pd.Series, given: ColumnType | None, is_looked_up: bool, kind_of_dates: str) -> ColumnType:
    """The type of a column that is neither a key nor the time by which its table is cut."""
    column_type = _as_given(column, given) if given else type_of(column)
    if column_type.kind == DATE and kind_of_dates != DATE:
        return column_type._replace(kind=kind_of_dates)
    if is_looked_up:
        return _as_category(given or ColumnType(CATEGORY))
    if _may_be_stored_as_truth(column, column_type):
        return column_type._replace(notation=TRUTH)
    return column_type


def _keys_in(table: str, layout: Layout) -> tuple[set[str], set[str]]:
    """The columns that only serve to join a table, and those whose values are looked up in another."""
    keys = set(layout.key if table == MAIN else layout.links[table].key)
    looked_up: set[str] = set()
    for link in layout.links.values():
        if link.parent == table and link.lookup:
            looked_up.update(link.parent_key)
        elif link.parent == table:
            keys.update(link.parent_key)
    return keys, looked_up


def type_of_time(table: str, column: pd.Series, given: ColumnType | None, layout: Layout) -> ColumnType:
    """Of the cut-off, or of the column by which a table is cut. Its role settles its kind."""
    kind = DATE if layout.dated else NUMBER
    column_type = given or ColumnType(kind, zone=_zone_of(column))
    return column_type._replace(kind=kind if table == MAIN else AGE)


def types_of_records(table: str, types: dict[str, Types], layout: Layout) -> Types:
    """The columns that queries of a table may read: its own, and those that it gains as TABLE.COLUMN."""
    readable = types[table].copy()
    if table == MAIN and layout.cutoff is not None:
        del readable[layout.cutoff]
    for other in layout.visible(table):
        for name, column_type in types[other].items():
            readable[full_name(other, name)] = column_type
    return {name: column_type for name, column_type in readable.items() if column_type.kind != ASIDE}


def clock_of(table: str, record_types: Types, layout: Layout) -> Clock | None:
    """What puts a table's records in order: its time, that of a table that it is joined to, or its first date."""
    if table == MAIN:
        return None
    if table in layout.times:
        return layout.times[table], BACKWARD
    for above in reversed(layout.path(table)):
        if above in layout.times and above in layout.visible(table):
            return full_name(above, layout.times[above]), BACKWARD
    for lookup in layout.dating:
        if lookup in layout.visible(table):
            return full_name(lookup, layout.times[lookup]), BACKWARD
    for name, column_type in record_types.items():
        if column_type.kind == DATE:
            return name, FORWARD
        if column_type.kind == AGE:
            return name, BACKWARD
    return None
