"""Numbers with a bound or a unit, such as `<1.4`, `3+` and `71 kg`."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.tables.values.numerals import Numerals, classify

_MEASUREMENT = re.compile(
    r"(?P<bound>[<>]=?|[≤≥~])? ?(?P<number>[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)"
    r"(?:(?P<plus>\+)| ?(?P<unit>(?:[^\W\d_]|[°%µ])(?:[^\W\d_]|[/°%.²³^]|(?<=m)[23]){0,11}))?"
)


class Measurements(NamedTuple):
    """An entry for each cell of a column."""

    numerals: Numerals  # of its number alone, or of the whole cell if it is no measurement
    bounded: np.ndarray
    units: np.ndarray  # in the singular; empty where there is none


def _split(text: str) -> tuple[str, bool, str]:
    match = _MEASUREMENT.fullmatch(text)
    if match is None:
        return text, False, ""
    unit = re.sub(r"(?<=\w\w)s$", "", (match["unit"] or "").removesuffix("."))
    return match["number"], bool(match["bound"] or match["plus"]), unit


def read_measurements(text: np.ndarray) -> Measurements:
    cells, spellings = pd.factorize(text)
    numbers, bounded, units = zip(*map(_split, spellings), strict=True)
    numerals = classify(pa.array(numbers, pa.large_string()), ())
    return Measurements(Numerals(*(part[cells] for part in numerals)), np.array(bounded)[cells], np.array(units)[cells])
