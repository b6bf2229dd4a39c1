"""The rules that the reader and the estimators share: which columns name things, and which numbers are dates."""

import numpy as np
import pandas as pd
import pytest

from thesis.common import identifiers
from thesis.common.compact_dates import compact_format, read_compact_dates

DAYS = pd.date_range("1999-12-20", periods=30)
ROWS = np.arange(1.0, 41)


@pytest.mark.parametrize(
    ("name", "values", "set_aside", "like_a_counter", "codes"),
    [
        ("n", ROWS, True, True, False),
        ("n", ROWS**2, False, False, False),
        ("n", 7 * ROWS, False, True, False),
        ("row no", np.roll(ROWS**2, 5), True, False, False),
        ("userId", ROWS % 5, True, False, True),
        ("zip", ROWS % 5, False, False, True),
        ("paid", ROWS % 5, False, False, False),
        ("account", np.random.default_rng(0).integers(10**8, 10**9, 40) * 1.0, False, False, True),
        ("id", ROWS + 0.5, False, False, False),
    ],
)
def test_each_question_about_numbers_asks_for_its_own_evidence(name, values, set_aside, like_a_counter, codes):
    is_suspect = identifiers.numbers_may_identify(name, values.min(), values.max(), len(values))
    assert (is_suspect and identifiers.numbers_identify(name, values)) == set_aside
    assert (len(set(values)) == 40 and identifiers.runs_like_a_counter(values)) == like_a_counter
    assert identifiers.are_codes(name, values) == codes


@pytest.mark.parametrize(("form", "order", "layout"), [("%y%m%d", "ymd", "yymmdd"), ("%d%m%Y", "dmy", "ddmmyyyy")])
def test_compact_dates_come_with_their_layout(form, order, layout):
    found = read_compact_dates(pd.Series(DAYS.strftime(form)), order)
    assert (found.layout, found.beyond_chance) == (layout, True)
    assert (found.dates == DAYS).all()


@pytest.mark.parametrize("form", ["%y%m%d", "%Y%m%d"])
def test_times_that_are_compact_dates_give_their_format(form):
    numbers = pd.date_range("1997-01-01", periods=12).strftime(form).astype(float).to_numpy()
    assert compact_format(numbers) == form
    assert compact_format(numbers[:9]) == (form if form == "%Y%m%d" else None)  # eight digits are no chance
    assert compact_format(numbers + 25) is None
    assert compact_format(ROWS) is None
