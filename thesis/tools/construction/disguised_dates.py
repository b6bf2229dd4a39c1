"""Columns that hold times after the cut-off as numbers or as text, where nothing would hide them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR, compact_format
from thesis.tables.values.times import DateOptions, looks_like_time, read_times
from thesis.tools.construction.grains import COUNTS, grain_of_numbers
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import describe, full_name
from thesis.tools.construction.records import AGE, DUE

_MOST_EXAMINED = 20_000  # values of a column
_PROBED_TEXTS = 20
_DAY = np.timedelta64(1, "D")
_EXAMPLES = {"%Y%m": "numbers like 202403", "%Y%m%d": "numbers like 20240331", "%y%m%d": "numbers like 240331"}
_YEARS_BACK = 90  # from the cut-off, to the first that two digits name
_NEARLY_ALL = 0.9  # of a column's values lie near the cut-offs, if it holds times
_NEAR = np.timedelta64(5 * 365, "D")  # before the first record, and after the last cut-off
_NEAR_SHARE = 0.05  # the same for numbers that count from a distant start, as a share of the count
_DISTANT = 0.25  # the start is distant if the records span less than this share of the count
_NO_END = (0, -1, 9999, 999912, 99991231, 2958465)  # for a date that has not come. The last is a spreadsheet's
_FOLLOWS = 0.5  # the rank correlation of an end with its start
_END_NAME = re.compile(r"(?i)(^|[\W_])(end|ended|until|stop|stopped|closed|date|at|on)($|[\W_])")


def refuse_disguised_dates(tables: JoinedTables) -> None:
    for table, types in tables.types.items():
        located = tables.locate(table)
        counted = located.positions[table] >= 0
        positions = located.positions[table][counted]
        cutoffs = tables.cutoffs[located.owner[counted]]
        for name, column_type in types.items():
            is_time = name == tables.layout.time_columns.get(table)
            if is_time or column_type.kind in (AGE, DUE, schema.FLAG) or full_name(table, name) in tables.timeless:
                continue
            column = tables.frames[table][name]
            present = np.flatnonzero(column.notna().to_numpy()[positions])
            examined = present[:: 1 + len(present) // _MOST_EXAMINED]
            if len(examined) and (how := _disguise(tables, table, name, positions[examined], cutoffs[examined])):
                raise ValueError(
                    f"{describe(table, name)} seems to hold times after the cut-off, as {how}. Make dates of it and "
                    "of the cut-off, so that they can be hidden, or leave it out. If its values were known in "
                    f"advance, give timeless= or --timeless {full_name(table, name)}."
                )


def _disguise(tables: JoinedTables, table: str, name: str, positions: np.ndarray, cutoffs: np.ndarray) -> str | None:
    """How the values at these positions write times, if some of those are after their `cutoffs`."""
    column = tables.frames[table][name].iloc[positions]
    if tables.types[table][name].kind == schema.DATE:
        return "dates, which cannot be compared with a number"
    if column.dtype.kind == "m":
        return None
    starts = None
    if table in tables.layout.times:
        starts = tables.times(table, tables.layout.times[table])[positions]
    places, distinct = pd.factorize(column)
    values = pd.Series(np.asarray(distinct, object))
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isnan(numbers).mean() > 1 - _NEARLY_ALL:
        return _as_text(values.astype(str), places, cutoffs, starts)

    numbers = np.where(np.isin(numbers, _NO_END), np.nan, numbers)[places]
    if np.isnan(numbers).all():
        return None
    earliest = (cutoffs if starts is None else starts).min()
    if not tables.layout.dated:
        if not _is_on_clock(name, numbers, starts, earliest, cutoffs.max()):
            return None
        span = grain_of_numbers(numbers[~np.isnan(numbers)]).span
        return "numbers like the cut-off" if _are_late(numbers, cutoffs, starts, span) else None

    bounds = np.array([earliest - _NEAR, cutoffs.max() + _NEAR])
    for way, (how, near) in enumerate(_as_numbers(bounds)):
        if _lie_within(numbers, *near) and _fit(numbers, how):
            limits, since = (None if dates is None else list(_as_numbers(dates))[way][1] for dates in (cutoffs, starts))
            span = 1 if how not in COUNTS else grain_of_numbers(numbers[~np.isnan(numbers)]).span
            if _are_late(numbers, limits, since, span):
                return _EXAMPLES.get(how, how)
    return None


def _are_late(times: np.ndarray, cutoffs: Any, starts: Any, span: Any) -> bool:
    """Whether a time is after its cut-off; or may be, within its `span`, and is not just that of its record."""
    return bool(((times > cutoffs) if starts is None else (times + span > cutoffs) & (times > starts)).any())


def _as_numbers(dates: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each way to write dates as numbers, with these dates written so."""
    seconds = schema.seconds_since_1970(dates)
    for how, (per_second, start) in COUNTS.items():
        yield how, start + seconds * per_second
    index = pd.DatetimeIndex(dates)
    years = index.year.to_numpy(np.int64)
    months = 100 * years + index.month.to_numpy()
    days = 100 * months + index.day.to_numpy()
    yield "years", years
    yield "%Y%m", months
    yield "%Y%m%d", days
    yield "%y%m%d", days % 10**6


def _fit(numbers: np.ndarray, how: str) -> bool:
    """Whether numbers of the right size are all possible dates. An invoice's number may start with its year."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if how.startswith("%"):
        return compact_format(distinct) == how
    return how != "years" or not (distinct % 1).any()


def _lie_within(numbers: np.ndarray, low: float, high: float) -> bool:
    present = numbers[~np.isnan(numbers)]
    return bool(len(present)) and np.mean((low <= present) & (present <= high)) > _NEARLY_ALL


def _is_on_clock(name: str, numbers: np.ndarray, starts: np.ndarray | None, low: float, high: float) -> bool:
    """Whether numbers are times like the cut-off, whose clock runs from `low` to `high` in these records.

    A clock that has run for long shows it by their size alone. On any other, an amount may be of the same size.
    """
    margin = _NEAR_SHARE * low
    if high - low < _DISTANT * low:
        return _lie_within(numbers, low - margin, high + margin)
    if starts is None:
        return _END_NAME.search(name) is not None and len(np.unique(numbers[~np.isnan(numbers)])) > 2
    if not _lie_within(numbers, low, high + 2 * (high - low)):
        return False
    present = ~np.isnan(numbers)
    never_precede = (numbers[present] >= starts[present]).mean() > _NEARLY_ALL
    follow = pd.Series(numbers).rank().corr(pd.Series(starts).rank()) if len(np.unique(numbers[present])) > 2 else 0
    return bool(never_precede and (_END_NAME.search(name) or not present.all() or follow > _FOLLOWS))


def _as_text(texts: pd.Series, places: np.ndarray, cutoffs: np.ndarray, starts: np.ndarray | None) -> str | None:
    """`texts` are distinct, and `places` has that of each record. Words such as "open" may stand among dates."""
    probes = texts[texts.str.contains(r"\d")].head(_PROBED_TEXTS)
    if sum(map(looks_like_time, probes)) <= len(probes) / 2:
        return None
    is_dated = cutoffs.dtype.kind == "M"
    first_year = pd.Timestamp(cutoffs.max()).year - _YEARS_BACK if is_dated else FIRST_YEAR
    readings = [read_times(texts.to_numpy(), DateOptions(order, first_year)).values for order in ("dmy", "mdy")]
    readings = [dates for dates in readings if dates.dtype.kind == "M"]
    n_read = [np.sum(~np.isnat(dates)) for dates in readings]
    for dates, count in zip(readings, n_read, strict=True):
        if count and count == max(n_read) and (not is_dated or _are_late(dates[places], cutoffs, starts, _DAY)):
            return f"text such as {probes.iloc[0]!r}"
    return None
