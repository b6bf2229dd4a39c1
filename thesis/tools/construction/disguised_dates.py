"""Columns that hold times after the cut-off as numbers or as text, where nothing would hide them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR, compact_format
from thesis.common.identifiers import is_named_as_code, words_of
from thesis.tables.values.centuries import names_a_birth
from thesis.tables.values.times import DateOptions, looks_like_time, read_times
from thesis.tools.construction.grains import COUNTS, grain_of_numbers
from thesis.tools.construction.joined import JoinedTables, Located
from thesis.tools.construction.layout import describe, full_name
from thesis.tools.construction.records import SECONDS_PER_DAY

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
_MANY_GAPS = 0.1  # of the records lack an end, since they have not ended
_FOLLOWS = 0.5  # the rank correlation of an end with its start
_END_WORD = re.compile(
    r"end(s|ed)?|until|stop(ped)?|clos(ed|ing|ure)|left|exit|death|died|(churn|cancel|discharg|terminat|return)\w*"
)
_TIME_WORDS = {"date", "dt", "at", "on", "time", "timestamp", "ts", "day", "month", "year", "yr"}
_AMOUNT_WORDS = {"income", "salary", "wage", "pay", "price", "amount", "balance", "cost", "value", "limit"}
_EPOCHS = {"days since 1970": (1 / SECONDS_PER_DAY, 0), "days since 1960": (1 / SECONDS_PER_DAY, 3653)}


class _Sample(NamedTuple):
    """Some records that count, and that have a value in one column."""

    name: str
    values: pd.Series
    cutoffs: np.ndarray
    starts: np.ndarray | None  # the records' own times, if they have any
    has_gaps: bool  # whether many records lack the value

    @property
    def is_an_end(self) -> bool:
        """As `contract_end` and `year_left` are, but not `end_balance` or `eye_left`."""
        words = words_of(self.name)
        if _TIME_WORDS.isdisjoint(words):
            return bool(words) and words[-1] != "left" and _END_WORD.fullmatch(words[-1]) is not None
        return any(map(_END_WORD.fullmatch, words))

    @property
    def is_named_as_time(self) -> bool:
        return self.is_an_end or not _TIME_WORDS.isdisjoint(words_of(self.name))

    @property
    def earliest(self) -> Any:
        return (self.cutoffs if self.starts is None else self.starts).min()


def refuse_disguised_dates(tables: JoinedTables) -> None:
    for table, types in tables.types.items():
        located = tables.locate(table)
        for name, column_type in types.items():
            is_time = tables.holds_times(table, name)
            if is_time or column_type.kind == schema.FLAG or full_name(table, name) in tables.timeless:
                continue
            sample = _sample(tables, table, name, located)
            if how := _disguise(sample, column_type.kind):
                raise ValueError(
                    f"{describe(table, name)} seems to hold times after the cut-off, as {how}. Make dates of it and "
                    "of the cut-off, so that they can be hidden, or leave it out. If its values were known in "
                    f"advance, give timeless= or --timeless {full_name(table, name)}."
                )


def _sample(tables: JoinedTables, table: str, name: str, located: Located) -> _Sample:
    column = tables.frames[table][name]
    is_missing = column.isna()
    is_present = np.append(~is_missing, False)  # a look-up that found nothing has the position -1
    records = np.flatnonzero(is_present[located.positions[table]])
    records = records[:: 1 + len(records) // _MOST_EXAMINED]
    positions = located.positions[table][records]
    time = tables.layout.times.get(table)
    starts = None if time is None else tables.times(table, time)[positions]
    cutoffs = tables.cutoffs[located.owner[records]]
    return _Sample(name, column.iloc[positions], cutoffs, starts, has_gaps=is_missing.mean() > _MANY_GAPS)


def _disguise(sample: _Sample, kind: str) -> str | None:
    """How the values write times, if they do and some of those are late."""
    if sample.values.empty or sample.values.dtype.kind == "m":
        return None
    if names_a_birth(sample.name):
        return None
    if kind == schema.DATE:
        return "dates, which cannot be compared with a number"
    places, distinct = pd.factorize(sample.values)
    values = pd.Series(np.asarray(distinct, object))
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isnan(numbers).mean() > 1 - _NEARLY_ALL:
        return _as_text(values.astype(str), places, sample.cutoffs, sample.starts)

    numbers = np.where(np.isin(numbers, _NO_END), np.nan, numbers)[places]
    if np.isnan(numbers).all() or is_named_as_code(sample.name):
        return None
    has_gaps = sample.has_gaps or np.isnan(numbers).mean() > _MANY_GAPS
    may_be_an_end = has_gaps and _AMOUNT_WORDS.isdisjoint(words_of(sample.name))
    if not (may_be_an_end or _are_likely_times(numbers, sample)):  # their size alone could be that of salaries
        return None
    if sample.cutoffs.dtype.kind == "M":
        return _as_dates_in_numbers(numbers, sample)
    is_late = _is_on_clock(numbers, sample) and _are_late(numbers, sample.cutoffs, sample.starts, _span(numbers))
    return "numbers like the cut-off" if is_late else None


def _as_dates_in_numbers(numbers: np.ndarray, sample: _Sample) -> str | None:
    bounds = np.array([sample.earliest - _NEAR, sample.cutoffs.max() + _NEAR])
    for how, near in _as_numbers(bounds):
        is_likely = sample.is_named_as_time or how not in ("years", *_EPOCHS)  # many quantities are of their size
        if not (is_likely and _lie_within(numbers, *near) and (sample.is_an_end or _fit(numbers, how))):
            continue
        starts: Any = None if sample.starts is None else dict(_as_numbers(sample.starts))[how]
        cutoffs = dict(_as_numbers(sample.cutoffs))[how]
        if _are_late(numbers, cutoffs, -np.inf if sample.is_an_end else starts, _span(numbers)):
            return _EXAMPLES.get(how, how)
    return None


def _span(numbers: np.ndarray) -> float:
    return grain_of_numbers(numbers[~np.isnan(numbers)]).span


def _are_late(times: np.ndarray, cutoffs: Any, starts: Any, span: Any) -> bool:
    """Whether a time is after its cut-off; or may be, within its `span`, and is not just that of its record."""
    return bool(((times > cutoffs) if starts is None else (times + span > cutoffs) & (times > starts)).any())


def _as_numbers(dates: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each way to write dates as numbers, with these dates written so."""
    seconds = schema.seconds_since_1970(dates)
    for how, (per_second, start) in (COUNTS | _EPOCHS).items():
        yield how, start + seconds * per_second
    index = pd.DatetimeIndex(dates)
    years = index.year.to_numpy(np.int64)
    months = 100 * years + index.month.to_numpy()
    days = 100 * months + index.day.to_numpy()
    yield "years", years
    yield "%Y%m", months
    yield "%Y%m%d", days
    yield "%y%m%d", days % 10**6
    yield "numbers like 20240331090000", days * 10**6


def _fit(numbers: np.ndarray, how: str) -> bool:
    """Whether numbers of the right size are all possible dates. An invoice's number may start with its year."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if how.startswith("%"):
        return compact_format(distinct) == how
    return how != "years" or not (distinct % 1).any()


def _lie_within(numbers: np.ndarray, low: float, high: float) -> bool:
    present = numbers[~np.isnan(numbers)]
    return bool(len(present)) and np.mean((low <= present) & (present <= high)) > _NEARLY_ALL


def _are_likely_times(numbers: np.ndarray, sample: _Sample) -> bool:
    """By their name, or since they rise with the times of their records, as ends do."""
    if sample.is_named_as_time or sample.starts is None:
        return sample.is_named_as_time
    ranks = pd.DataFrame({"number": numbers, "start": sample.starts}).rank()
    return bool(ranks.corr().number.start > _FOLLOWS)


def _is_on_clock(numbers: np.ndarray, sample: _Sample) -> bool:
    """Whether numbers are times like a cut-off that is a number.

    A clock that has run for long shows it by their size. On any other, an amount may be of the same size.
    """
    low, high = sample.earliest, sample.cutoffs.max()
    margin = _NEAR_SHARE * low
    if high - low < _DISTANT * low and _lie_within(numbers, low - margin, high + margin):
        return True
    present = ~np.isnan(numbers)
    if sample.starts is None:
        return sample.is_an_end and len(np.unique(numbers[present])) > 2
    if (numbers[present] >= sample.starts[present]).mean() <= _NEARLY_ALL:
        return False
    is_near = _lie_within(numbers, low, high + 2 * (high - low))
    return sample.is_an_end or (is_near and _are_likely_times(numbers, sample))


def _as_text(texts: pd.Series, places: np.ndarray, cutoffs: np.ndarray, starts: np.ndarray | None) -> str | None:
    """`texts` are distinct, and `places` has that of each record. Words such as "open" may stand among dates."""
    weeks = pd.to_datetime(texts + "-1", format="%G-W%V-%u", errors="coerce")
    texts = texts.mask(weeks.notna(), weeks.astype(str))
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
