"""How much work each search gets when no time is set."""

import math
from typing import NamedTuple

# The screens' work is counted in words of bits, each of which takes about a nanosecond.
_WORK_PER_CELL = 15_000  # times rows and the root of the columns, as a forest's time grows: about a tenth of that
_MOST_WORK = 300_000_000
_PAIRS_FACTOR = 40  # pairs are the commonest interactions, so they get this much more
_LAST_RESORT_WORK = 200_000_000_000  # for pairs, when nothing else predicts the target: a few minutes
_FULL_ROWS = 500  # with fewer, an interaction can seldom be told from chance, and gets less work
_LONG_SEARCH = 20_000  # iterations of the tree: a tenth of the thesis's, and a few seconds
_ITERATIONS_PER_COLUMN = 400  # narrow tables have few subsets, and need fewer
_WORK_PER_PROBE = 1000  # a probe of the parities is made for each size, draw and round
_OF_USE = 0.05  # a score below which a parity may be nearly all that there is to find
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


def effort(rows: int, columns: int, has_signal: bool, has_term: bool, score: float) -> Effort:
    """Less once a column or a term predicts the target, since the answer is then of some use already."""
    power = min(1, rows / _FULL_ROWS)
    work = min(_WORK_PER_CELL * rows * math.sqrt(columns), _MOST_WORK) * power**2
    iterations = long_search(columns) if columns > rows < _FULL_ROWS else 0  # elsewhere, its order did not win
    is_of_use = has_term or (has_signal and score > _OF_USE)
    probes = work / _WORK_PER_PROBE if is_of_use else _LAST_RESORT_PROBES * power**2
    return Effort(_PAIRS_FACTOR * work if has_signal or has_term else _LAST_RESORT_WORK, work, probes, iterations)
