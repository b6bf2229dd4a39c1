"""How much work each search gets when no time is set.

The screens' work is counted in words of bits, each of which takes about a nanosecond.
"""

import math
from typing import NamedTuple

# The work is this times the rows times the root of the columns. A random forest takes about ten times as long.
_WORK_PER_CELL = 15_000
_MOST_WORK = 300_000_000  # about a third of a second
_PAIRS_FACTOR = 40  # pairs are the commonest interactions, so they get this much more
_LAST_RESORT_WORK = 200_000_000_000  # for pairs, when nothing else predicts the target: a few minutes
_FULL_ROWS = 500  # with fewer, an interaction can seldom be told from chance, and gets less work
_LONG_SEARCH = 20_000  # iterations of the tree: a tenth of the thesis's, and a few seconds
_ITERATIONS_PER_COLUMN = 400  # narrow tables have few subsets, and need fewer
_WORK_PER_PROBE = 1000  # a probe of the parities is made for each size, draw and round
_USEFUL_SCORE = 0.05  # below this, a parity may be nearly all that there is to find
_LAST_RESORT_PROBES = 1 << 21  # for parities: enough for a triple among 2,000 columns, or six among 150


class Effort(NamedTuple):
    """The default work on a table."""

    pairs: float  # words for the screen of pairs
    groups: float  # words for each other screen
    probes: float  # in each draw of the search for parities
    iterations: int  # of each tree


def long_search(columns: int) -> int:
    """The iterations of a search that has nothing to go on."""
    return min(_LONG_SEARCH, _ITERATIONS_PER_COLUMN * columns)


def default_effort(rows: int, columns: int, has_signal: bool, has_term: bool, score: float) -> Effort:
    """The work for a table of this shape, given what has been found in it so far.

    It is less once a column (`has_signal`) or a term predicts the target, since the answer is then of some use already.
    """
    discount = min(1, rows / _FULL_ROWS) ** 2
    work = min(_WORK_PER_CELL * rows * math.sqrt(columns), _MOST_WORK) * discount

    predicts = has_signal or has_term
    pair_work = _PAIRS_FACTOR * work if predicts else _LAST_RESORT_WORK

    predicts_well = has_term or (has_signal and score > _USEFUL_SCORE)
    probes = work / _WORK_PER_PROBE if predicts_well else _LAST_RESORT_PROBES * discount

    # The tree search's order of the columns won only on tables of this shape.
    is_short_and_wide = rows < _FULL_ROWS and columns > rows
    iterations = long_search(columns) if is_short_and_wide else 0
    return Effort(pairs=pair_work, groups=work, probes=probes, iterations=iterations)
