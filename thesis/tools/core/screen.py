"""Exact screens of pairs, triples and quadruples, which propose columns that matter only together.

Each column is cut in two or three parts, and a group of columns has a cell for each combination of their parts. A
group is promising if its cells' means explain more of the residuals than those of its members do. The rows are sorted
by their residual and packed 64 to a word, so that `bitcount` can sum a cell by counting bits, for any target.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from thesis.tools.core import bitcount
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import TINY
from thesis.tools.core.ordering import top

Group = tuple[int, ...]

_PROPOSALS = 64  # the best groups of each size, which go on to the exact test
_GROWN = 12  # of those, which are tried with every other column
_CELL_OVERHEAD = 6  # words' worth of time to score a cell once it is counted
_TASK_WORDS = 30_000_000  # counted between two looks at the clock: a few hundredths of a second
_TASK_BYTES = 1 << 22  # of one task's cells
_LEAST_TASK_GROUPS = 8  # so that a block of columns, once read, serves several groups


def _word_starts(n_rows: int, n_negative: int) -> np.ndarray:
    """Where each word begins among the sorted rows, and where the last one ends.

    No word holds residuals of both signs, so two classes are counted exactly.
    """
    sides = []
    for start, end in ((0, n_negative), (n_negative, n_rows)):
        n_words = math.ceil((end - start) / bitcount.WORD)
        sides.append(np.linspace(start, end, n_words + 1))
    return np.unique(np.concatenate(sides).astype(np.int64))


def _word_values(sorted_values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The mean residual of each word's rows, scaled to a whole number that fits in a tally."""
    means = np.add.reduceat(sorted_values, starts[:-1]) / np.diff(starts)
    scale = (bitcount.OFFSET - 1) / max(np.abs(means).max(), TINY)
    return np.rint(means * scale).astype(np.int64)


def _bit_table(bins: np.ndarray, parts: np.ndarray, columns: Sequence[int], values: np.ndarray) -> bitcount.BitTable:
    rows = np.argsort(values, kind="stable")
    if values.any():
        rows = rows[values[rows] != 0]
    starts = _word_starts(len(rows), int((values < 0).sum()))
    word_values = _word_values(values[rows], starts)
    row_tally = (((word_values + bitcount.OFFSET) << bitcount.COUNT_BITS) | 1).astype(np.uint32)

    n_parts = max(2, parts.max() + 1)
    bits = np.empty((n_parts, len(word_values), len(columns)), np.uint64)
    bitcount.pack_bits(bins, parts, np.array(columns, np.int64), rows, starts, bits)

    counts = np.bitwise_count(bits)
    margins = np.einsum("pwf,w->pf", counts, row_tally.astype(np.int64))
    sums = np.einsum("pwf,w->pf", counts, word_values).astype(float)
    explained = sums**2 / (counts.sum(axis=1) + bitcount.PRIOR_ROWS)
    return bitcount.BitTable(bits, row_tally, margins, explained_alone=explained.sum(axis=0).astype(np.float32))


class Screen:
    """Some columns as bits, against one vector of residuals. Its groups hold places in `columns`.

    `parts[column, bin]` cuts the `bins` (d, n) in two or three. `values` (n,) are the residuals, and a row whose
    value is 0 is left out.
    """

    def __init__(self, bins: np.ndarray, parts: np.ndarray, columns: Sequence[int], values: np.ndarray) -> None:
        self.table = _bit_table(bins, parts, columns, values)

    def _parts(self, columns: np.ndarray) -> np.ndarray:
        """The rows in each part of some columns, as bits of shape (columns, parts, words)."""
        return self.table.bits[:, :, columns].transpose(2, 0, 1)

    def _cells(self, groups: np.ndarray) -> np.ndarray:
        """The rows in each cell of some `groups` (count, size), as bits of shape (count, cells, words)."""
        cells = self._parts(groups[:, 0])
        for members in groups.T[1:]:
            crossed = cells[:, :, None] & self._parts(members)[:, None]
            cells = crossed.reshape(len(groups), -1, cells.shape[-1])
        return np.ascontiguousarray(cells)

    def _partners(self, groups: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each group gains with its best partner among the columns from `first` on, and that partner."""
        gains = np.zeros(len(groups), np.float32)
        partners = np.zeros(len(groups), np.int64)
        bitcount.best_partners(self._cells(groups), first, self.table, bitcount.new_scratch(), gains, partners)
        return gains, partners

    def _groups_per_task(self, size: int) -> int:
        n_parts, n_words, n_columns = self.table.bits.shape
        group_words = n_parts**size * n_words
        by_time = _TASK_WORDS // (group_words * n_columns)
        by_memory = _TASK_BYTES // (group_words * self.table.bits.itemsize)
        return max(_LEAST_TASK_GROUPS, min(by_time, by_memory))

    def extend(
        self, groups: np.ndarray, later_only: bool, budget: Budget, most: int = _PROPOSALS
    ) -> dict[Group, float]:
        """Add to each of `groups` (count, size) its best further column. Returns the `most` best, with their gains.

        With `later_only`, that column must come after the group's last, so that no larger group is tried twice.
        Groups that the budget leaves no time for are passed over.
        """
        if not len(groups):
            return {}
        step = self._groups_per_task(groups.shape[1])
        first = groups[:, -1] + 1 if later_only else np.zeros(len(groups), np.int64)
        gains = np.zeros(len(groups))
        partners = np.zeros(len(groups), np.int64)

        def run_task(start: int) -> None:
            if not budget.time_is_up():
                task = slice(start, start + step)
                gains[task], partners[task] = self._partners(groups[task], first[task])

        list(budget.map(run_task, range(0, len(groups), step)))

        extended = {}
        for i in top(gains, most):
            if gains[i] > 0 and partners[i] not in groups[i]:
                members = [*groups[i].tolist(), int(partners[i])]
                extended[tuple(sorted(members))] = gains[i]
        return extended


def most_columns_screened(rows: int, columns: int, size: int, work: float) -> int:
    """The most columns whose groups of this size can all be tried with so much work, which is counted in words."""
    work_per_group = 3 ** (size - 1) * (rows / bitcount.WORD + _CELL_OVERHEAD)
    most_groups = work / work_per_group
    return bisect_right(range(columns + 1), most_groups, key=lambda width: math.comb(width, size)) - 1


def best_groups(
    dataset: Dataset, values: np.ndarray, columns: list[int], widths: Sequence[int], budget: Budget
) -> list[Group]:
    """The pairs of `columns` whose tertiles best explain `values`, best first; then the triples, and so on.

    All pairs of the first `widths[0]` columns are tried, all triples of the first `widths[1]`, and so on. Where that
    leaves columns out, the best groups of the size before are also tried with every column.
    """
    bins, tertiles = dataset.binned.bins, dataset.binned.tertiles
    full_screen = Screen(bins, tertiles, columns, values)
    best: list[Group] = [(place,) for place in range(min(_GROWN, len(columns)))]
    proposals = []
    for stem_size, width in enumerate(widths[: len(columns) - 1], 1):
        # A stem is a group without its last column.
        stem_columns = range(min(width, len(columns)) - 1)
        stems = np.array(list(combinations(stem_columns, stem_size)), np.int64)
        if width >= len(columns):
            gains = full_screen.extend(stems, later_only=True, budget=budget)
        else:
            narrow_screen = Screen(bins, tertiles, columns[:width], values)
            gains = narrow_screen.extend(stems, later_only=True, budget=budget)
            best_stems = np.array(best[:_GROWN], np.int64)
            gains |= full_screen.extend(best_stems, later_only=False, budget=budget)
        best = sorted(gains, key=lambda group: -gains[group])
        for group in best:
            proposals.append(tuple(sorted(columns[place] for place in group)))
    return proposals
