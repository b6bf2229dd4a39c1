"""Exact screens of pairs, triples and quadruples, for columns that matter only together.

Each column is cut in two or three parts. Rows are sorted by their residual and packed 64 to a word, and each word
carries its rows' mean residual. A cell's sum is then a weighted count of bits, for any target.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from thesis.tools.core import bitcount
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.ordering import top

Group = tuple[int, ...]

_PROPOSALS = 64  # the best groups of each size, which go on to the exact test
_GROWN = 12  # of those, which are tried with every other column
_CELL_OVERHEAD = 6  # words' worth of time to score a cell once it is counted
_TASK_WORDS = 30_000_000  # counted between two looks at the clock: a few hundredths of a second
_TASK_BYTES = 1 << 22  # of one task's cells


class Screen:
    """Some columns as bits, against one vector of residuals. Groups hold places in `columns`."""

    def __init__(self, bins: np.ndarray, parts: np.ndarray, columns: Sequence[int], values: np.ndarray) -> None:
        """`parts[column, bin]` cuts the `bins` (d, n) in two or three. A row whose value is 0 is left out."""
        rows = np.argsort(values, kind="stable")
        rows = rows[values[rows] != 0] if values.any() else rows
        negative = int((values < 0).sum())  # no word holds both signs, so two classes are counted exactly
        sides = [np.linspace(a, b, -(-(b - a) // bitcount.WORD) + 1) for a, b in pairwise([0, negative, len(rows)])]
        starts = np.unique(np.concatenate(sides).astype(np.int64))
        means = np.add.reduceat(values[rows], starts[:-1]) / np.diff(starts)
        whole = np.rint(means * ((bitcount.OFFSET - 1) / max(np.abs(means).max(), 1e-300))).astype(np.int64)
        self.factors = ((whole + bitcount.OFFSET) << bitcount.COUNT_BITS | 1).astype(np.uint32)
        self.bits = np.empty((max(2, parts.max() + 1), len(whole), len(columns)), np.uint64)
        bitcount.pack_bits(bins, parts, np.array(columns, np.int64), rows, starts, self.bits)
        counts = np.bitwise_count(self.bits)
        self.margins = np.einsum("twf,w->tf", counts, self.factors.astype(np.int64))
        sums = np.einsum("twf,w->tf", counts, whole).astype(float)
        self.own = (sums**2 / (counts.sum(axis=1) + bitcount.PRIOR_ROWS)).sum(axis=0).astype(np.float32)

    def _partners(self, groups: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = self.bits[:, :, groups[:, 0]].transpose(2, 0, 1)
        for column in groups.T[1:]:
            parts = self.bits[:, :, column].transpose(2, 0, 1)
            cells = (cells[:, :, None] & parts[:, None]).reshape(len(groups), -1, cells.shape[-1])
        best, partner = np.zeros(len(groups), np.float32), np.zeros(len(groups), np.int64)
        scratch = np.empty((4, bitcount.BLOCK), np.int64), np.empty(bitcount.BLOCK, np.float32)
        table = self.bits, self.factors, self.margins, self.own
        bitcount.best_partners(np.ascontiguousarray(cells), first, *table, *scratch, best, partner)
        return best, partner

    def extend(
        self, groups: np.ndarray, later_only: bool, budget: Budget, most: int = _PROPOSALS
    ) -> dict[Group, float]:
        """The best of `groups` (count, size) with each one's best further column, and what that column gains."""
        if not len(groups):
            return {}
        parts, words, width = self.bits.shape
        cell_words = parts ** groups.shape[1] * words
        step = max(8, min(_TASK_WORDS // (cell_words * width), _TASK_BYTES // (8 * cell_words)))
        first = groups[:, -1] + 1 if later_only else np.zeros(len(groups), np.int64)
        gains, partner = np.zeros(len(groups)), np.zeros(len(groups), np.int64)

        def work(start: int) -> None:
            if not budget.time_is_up():
                part = slice(start, start + step)
                gains[part], partner[part] = self._partners(groups[part], first[part])

        list(budget.map(work, range(0, len(groups), step)))
        return {
            tuple(sorted([*groups[i].tolist(), int(partner[i])])): gains[i]
            for i in top(gains, most)
            if gains[i] > 0 and partner[i] not in groups[i]
        }


def reach(rows: int, columns: int, size: int, work: float) -> int:
    """The most columns whose groups of this size can all be tried with so much work."""
    per_group = 3 ** (size - 1) * (rows / bitcount.WORD + _CELL_OVERHEAD)
    return bisect_right(range(columns + 1), work / per_group, key=lambda width: math.comb(width, size)) - 1


def best_groups(
    dataset: Dataset, values: np.ndarray, columns: list[int], widths: Sequence[int], budget: Budget
) -> list[Group]:
    """The pairs of `columns` whose tertiles best explain `values`, best first; then the triples, and so on.

    All pairs of the first `widths[0]` columns are tried, all triples of the first `widths[1]`, and so on. The best
    groups of each size are then tried with every column.
    """
    table = dataset.binned.bins, dataset.binned.tertiles
    whole = Screen(*table, columns, values)
    best: list[Group] = [(i,) for i in range(min(_GROWN, len(columns)))]
    proposals = []
    for size, width in enumerate(widths[: len(columns) - 1], 1):
        screen = whole if width >= len(columns) else Screen(*table, columns[:width], values)
        groups = np.array(list(combinations(range(min(width, len(columns)) - 1), size)), np.int64)
        gains = screen.extend(groups, True, budget)
        if screen is not whole:
            gains |= whole.extend(np.array(best[:_GROWN], np.int64), False, budget)
        best = sorted(gains, key=lambda group: -gains[group])
        proposals += [tuple(sorted(columns[i] for i in group)) for group in best]
    return proposals
