"""Describe the values of each column, for the user and for the choice of columns to set aside."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common import identifiers
from thesis.tables.errors import listed

_BLOCK = 1 << 20  # cells converted at once
_SHOWN_LEVELS = 4


class Summary(NamedTuple):
    type: str  # "number", "category", "date" or "duration"
    values: str  # their range, or the first levels
    present: int  # the number of cells that have a value
    missing: int  # the number that have none
    identifies: bool = False  # whether the values name the rows, or their subjects
    distinct: int = 0  # the number of values; among numbers, they are counted only if they identify
    alike: str = ""  # levels that differ only by case, width or a final full stop
    may_be_codes: bool = False  # whether numbers are worth the test of `schema.is_code`


def _summarise_numbers(frame: pd.DataFrame) -> Iterator[Summary]:
    block = frame.to_numpy(float, na_value=np.nan)
    lows = np.fmin.reduce(block).tolist()
    highs = np.fmax.reduce(block).tolist()
    gaps = np.isnan(block).sum(axis=0).tolist()
    for j, name in enumerate(frame.columns.tolist()):
        present = len(block) - gaps[j]
        values = f"{lows[j]:.6g} to {highs[j]:.6g}" if present else ""
        may_be_codes = identifiers.may_be_codes(name, max(-lows[j], highs[j]))
        summary = Summary("number", values, present, gaps[j], may_be_codes=may_be_codes)
        is_suspect = identifiers.numbers_may_identify(name, lows[j], highs[j], present)
        if is_suspect and identifiers.numbers_identify(name, block[:, j]):
            summary = summary._replace(identifies=True, distinct=pd.Series(block[:, j]).nunique())
        yield summary


def _alike_levels(levels: list[str]) -> str:
    """The first group of levels that differ only by case, width or a final full stop, as a list for a message."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        groups.setdefault(plain, []).append(level)
    for group in groups.values():
        if len(group) > 1:
            return listed(group)
    return ""


def _describe_levels(levels: list[str]) -> str:
    if not levels:
        return ""
    noun = "level" if len(levels) == 1 else "levels"
    return f"{len(levels):,} {noun}: {listed(levels, _SHOWN_LEVELS)}"


def _summarise_categories(frame: pd.DataFrame) -> Iterator[Summary]:
    block = frame.to_numpy(object).T
    for name, column, absent in zip(frame.columns.tolist(), block, pd.isna(block), strict=True):
        present = column[~absent]
        levels = sorted(map(str, set(present)))
        identifies = identifiers.text_identifies(name, len(levels), len(present))
        yield Summary(
            type="category",
            values=_describe_levels(levels),
            present=len(present),
            missing=len(column) - len(present),
            identifies=identifies,
            distinct=len(levels),
            alike="" if identifies else _alike_levels(levels),
        )


def _describe_time(time: pd.Timestamp | pd.Timedelta) -> str:
    if isinstance(time, pd.Timedelta):
        return str(time).removeprefix("0 days ")
    return str(time).removesuffix(" 00:00:00")


def _summarise_times(frame: pd.DataFrame) -> Iterator[Summary]:
    for _, column in frame.items():
        kind = "date" if column.dtype.kind == "M" else "duration"
        present = column.count()
        values = f"{_describe_time(column.min())} to {_describe_time(column.max())}" if present else ""
        yield Summary(kind, values, present, missing=len(column) - present)


def _blocks(frame: pd.DataFrame, chosen: np.ndarray) -> Iterator[pd.DataFrame]:
    """The columns in a mask, in parts that are small enough to be converted."""
    positions = np.flatnonzero(chosen)
    step = max(1, _BLOCK // len(frame))
    for start in range(0, len(positions), step):
        yield frame.iloc[:, positions[start : start + step]]


def summarise(frame: pd.DataFrame) -> dict[str, Summary]:
    """A summary of each column, in their order."""
    kinds = np.array([dtype.kind for dtype in frame.dtypes], str)
    numbers = np.isin(kinds, list("biuf"))
    times = np.isin(kinds, list("mM"))
    groups = [(numbers, _summarise_numbers), (times, _summarise_times), (~numbers & ~times, _summarise_categories)]
    found: dict[str, Summary] = {}
    for chosen, summarise_block in groups:
        for block in _blocks(frame, chosen):
            found.update(zip(block.columns.tolist(), summarise_block(block), strict=True))
    return {name: found[name] for name in frame.columns.tolist()}
