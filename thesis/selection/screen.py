"""Exact screens of pairs, triples and quadruples, for columns that matter only together.

Each column is cut into thirds, which keeps a genotype whole. Rows are sorted by their residual and packed 64 to a
word, and each word carries its rows' mean residual. A cell's sum is then a weighted count of bits, for any target.
"""

from itertools import combinations, pairwise

import numpy as np

from thesis.selection import bitcount
from thesis.selection.clock import Clock, ParallelMap
from thesis.selection.ordering import joined, top
from thesis.selection.terms import Residuals, Term

Group = tuple[int, ...]

_PROPOSALS = 64  # the best groups of each size, which go on to the exact test
_GROWN = 12  # of those, which are tried with every other column
_PATIENCE = 3  # proposals that may fail the test before the weaker ones are given up
_TASK_WORDS = 30_000_000  # counted between two looks at the clock: a few hundredths of a second
_TASK_BYTES = 1 << 22  # of one task's cells
MOST_TERMS = 12


class Screen:
    """Some columns as bits, against one vector of residuals. Groups hold places in `columns`."""

    def __init__(self, residuals: Residuals, direction: int, columns: list[int]) -> None:
        values, sample = residuals.weighted[:, direction], residuals.sample
        rows = np.argsort(values, kind="stable")
        negative = int((values < 0).sum())  # no word holds both signs, so two classes are counted exactly
        sides = [np.linspace(a, b, -(-(b - a) // bitcount.WORD) + 1) for a, b in pairwise([0, negative, len(rows)])]
        starts = np.unique(np.concatenate(sides).astype(np.int64))
        means = np.add.reduceat(values[rows], starts[:-1]) / np.diff(starts)
        whole = np.rint(means * ((bitcount.OFFSET - 1) / max(np.abs(means).max(), 1e-300))).astype(np.int64)
        self.factors = ((whole + bitcount.OFFSET) << bitcount.COUNT_BITS | 1).astype(np.uint32)
        self.bits = np.empty((3, len(whole), len(columns)), np.uint64)
        bitcount.pack_bits(sample.binned.bins, sample.thirds, np.array(columns, np.int64), rows, starts, self.bits)
        counts = np.bitwise_count(self.bits)
        self.margins = np.einsum("twf,w->tf", counts, self.factors.astype(np.int64))
        sums = np.einsum("twf,w->tf", counts, whole).astype(float)
        self.own = (sums**2 / (counts.sum(axis=1) + bitcount.PRIOR_ROWS)).sum(axis=0).astype(np.float32)

    def _partners(self, groups: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = self.bits[:, :, groups[:, 0]].transpose(2, 0, 1)
        for column in groups.T[1:]:
            thirds = self.bits[:, :, column].transpose(2, 0, 1)
            cells = (cells[:, :, None] & thirds[:, None]).reshape(len(groups), -1, cells.shape[-1])
        best, partner = np.zeros(len(groups), np.float32), np.zeros(len(groups), np.int64)
        scratch = np.empty((4, bitcount.BLOCK), np.int64), np.empty(bitcount.BLOCK, np.float32)
        table = self.bits, self.factors, self.margins, self.own
        bitcount.best_partners(np.ascontiguousarray(cells), first, *table, *scratch, best, partner)
        return best, partner

    def extend(
        self, groups: np.ndarray, later_only: bool, clock: Clock, parallel_map: ParallelMap
    ) -> dict[Group, float]:
        """The best of `groups` (count, size) with each one's best further column, and what that column gains."""
        if not len(groups):
            return {}
        _, words, width = self.bits.shape
        cell_words = 3 ** groups.shape[1] * words
        step = max(8, min(_TASK_WORDS // (cell_words * width), _TASK_BYTES // (8 * cell_words)))
        first = groups[:, -1] + 1 if later_only else np.zeros(len(groups), np.int64)
        gains, partner = np.zeros(len(groups)), np.zeros(len(groups), np.int64)

        def work(start: int) -> None:
            if not clock.due():
                part = slice(start, start + step)
                gains[part], partner[part] = self._partners(groups[part], first[part])

        list(parallel_map(work, range(0, len(groups), step)))
        return {
            tuple(sorted([*groups[i].tolist(), int(partner[i])])): gains[i]
            for i in top(gains, _PROPOSALS)
            if gains[i] > 0 and partner[i] not in groups[i]
        }


def propose(
    residuals: Residuals,
    direction: int,
    columns: list[int],
    reach: tuple[int, ...],
    known: list[Group],
    clock: Clock,
    parallel_map: ParallelMap,
) -> list[list[Group]]:
    """The most promising pairs, triples and so on of `columns`, each list best first.

    All pairs of the first `reach[0]` columns are tried, all triples of the first `reach[1]`, and so on. The best
    groups of each size, and the `known` ones, are then tried with every column.
    """
    whole, place = Screen(residuals, direction, columns), {f: i for i, f in enumerate(columns)}
    known = [tuple(place[f] for f in group) for group in known if all(f in place for f in group)]
    best: list[Group] = [(i,) for i in range(min(_GROWN, len(columns)))]
    proposals = []
    for size, width in enumerate(reach, 1):
        screen = whole if width >= len(columns) else Screen(residuals, direction, columns[:width])
        groups = np.array(list(combinations(range(min(width, len(columns)) - 1), size)), np.int64)
        gains = screen.extend(groups, True, clock, parallel_map)
        if screen is not whole:
            seeds = best[:_GROWN] + [group for group in known if len(group) == size]
            gains |= whole.extend(np.array(seeds, np.int64), False, clock, parallel_map)
        best = sorted(gains, key=lambda group: -gains[group])
        proposals.append([tuple(sorted(columns[i] for i in group)) for group in best])
    return proposals


def admit(residuals: Residuals, proposals: list[Group], known: list[Term]) -> tuple[list[Term], list[Term]]:
    """Test proposals in turn, each on what the admitted ones leave. Returns the admitted terms and the failed."""
    admitted: list[Term] = []
    failed: list[Term] = []
    failures = 0
    for group in proposals:
        if failures == _PATIENCE or len(known) + len(admitted) >= MOST_TERMS:
            break
        if any(term.columns == group for term in known):
            continue
        term = residuals.test(group)
        if term.significant:
            residuals.remove(term)
            admitted.append(term)
        else:
            failed.append(term)
            # An echo of an admitted term says nothing about the proposals behind it.
            failures += set(group).isdisjoint(joined(*(term.columns for term in admitted)))
    return admitted, failed
