"""The tests of one table, by number, each with the records that pass it."""

import math

import numpy as np

from thesis.tools.construction.column_types import BACKWARD, Clock
from thesis.tools.construction.grammar import thresholds
from thesis.tools.construction.grammar.aggregates import NO_TEST
from thesis.tools.construction.grammar.queries import Condition
from thesis.tools.construction.records import Categories, Records
from thesis.tools.core.bitcount import WORD

_SHIFTS = (1, 2, 3, 5, 8, 13, 21)  # thresholds by which a test may move in one step
_FIRST_ROOM = 64  # tests for which there are bits at first. The room doubles whenever it is full


class NumberedTests:
    """The tests that a table's columns offer, and those that the search has reached from them.

    Attributes
    ----------
    conditions : list
        Each test, at its number.
    bits : array
        A row for each test, with a bit for each record that passes it.
    thresholds : dict
        For each numeric column, the values at which it may be cut.
    offered, customary, on_levels, on_numbers : arrays
        The numbers of the tests that a query may start with; of those that one would write before seeing the data;
        and of the broad ones on categories and on numbers.
    """

    def __init__(self, records: Records, clock: Clock | None, in_days: bool, levels_only: bool) -> None:
        """`in_days` says whether ages are counted in days. With `levels_only`, no number is tested."""
        self._records = records
        self._numbers: dict[Condition, int] = {}
        self.conditions = [Condition("", "")]  # holds the place of NO_TEST
        n_records = len(records.owner)
        self.bits = np.zeros((_FIRST_ROOM, math.ceil(n_records / WORD)), np.int64)
        self._store(NO_TEST, np.ones(n_records, bool))
        self.thresholds: dict[str, np.ndarray] = {}

        offered: list[Condition] = []
        customary: list[Condition] = []
        on_levels: list[Condition] = []
        on_numbers: list[Condition] = []
        for name, values in records.columns.items():
            if isinstance(values, Categories):
                column_tests = thresholds.category_tests(name, values)
                offered += column_tests.broad if levels_only else column_tests.tests
                on_levels += column_tests.broad
                continue
            self.thresholds[name], column_tests = thresholds.numeric_tests(name, values)
            if not levels_only:
                offered += column_tests.tests
                on_numbers += column_tests.broad
                is_age = clock == (name, BACKWARD)
                customary += thresholds.customary_tests(name, values, is_age, in_days)

        self.customary = self._numbered(customary)
        self.offered = np.union1d(self.customary, self._numbered(offered))
        self.on_levels = self._numbered(on_levels)
        self.on_numbers = self._numbered(on_numbers)

    def windows(self) -> list[int]:
        """The customary tests for recent records."""
        return [test for test in self.customary if self.conditions[test].operator == "<="]

    def levels_of(self, column: str) -> list[Condition]:
        """The tests that ask for one level of a category, the most frequent first."""
        broad = [self.conditions[test] for test in self.on_levels]
        return [test for test in broad if test.column == column and test.operator == "="]

    def shifted(self, test: int) -> np.ndarray:
        """The same test at nearby thresholds. There are none for a test that has no threshold."""
        condition = self.conditions[test]
        if condition.operator not in ("<=", ">"):
            return self._numbered([])
        choices = self.thresholds[condition.column]
        current = int(np.searchsorted(choices, condition.value))
        nearby = []
        for shift in _SHIFTS:
            for place in (current - shift, current + shift):
                if 0 <= place < len(choices):
                    nearby.append(Condition(condition.column, condition.operator, float(choices[place])))
        return self._numbered(nearby)

    def _numbered(self, conditions: list[Condition]) -> np.ndarray:
        """The number of each test. One that is new is applied to the records."""
        for condition in conditions:
            if condition not in self._numbers:
                number = len(self.conditions)
                self._numbers[condition] = number
                self._store(number, condition.passes(self._records))
                self.conditions.append(condition)
        return np.array([self._numbers[condition] for condition in conditions], np.int64)

    def _store(self, number: int, passed: np.ndarray) -> None:
        if number == len(self.bits):
            self.bits = np.vstack([self.bits, np.zeros_like(self.bits)])
        packed = np.packbits(passed, bitorder="little")
        self.bits[number].view(np.uint8)[: len(packed)] = packed
