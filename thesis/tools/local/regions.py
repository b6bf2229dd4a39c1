"""The records of the tree of regions. Rows and columns go by their numbers in the data set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.local.rules import RuleSide


class ScoredSubset(NamedTuple):
    """A subset of the columns, as it was scored in a region or in one above it."""

    columns: list[int]
    losses: np.ndarray  # for each row of the data set, held out, as a share of the target's variance


@dataclass(eq=False)
class Region:
    """Some rows, the subsets that they might read, and the ways in which they might be split further."""

    rows: np.ndarray
    share: float  # of the weight of all rows
    read: list[int]  # the columns that it reads in any case: the included ones, and those of the rules that lead here
    order: list[int]  # all columns, from the best
    subsets: list[ScoredSubset]
    preferred: ScoredSubset  # the subset to take if cost is no object
    cv: BoostedCV
    model_rows: np.ndarray  # its model learns from all rows since the last switch, because those share its causes
    parent: "Region | None" = None
    path: list[RuleSide] = field(default_factory=list)  # from the root
    splits: list["RegionSplit"] = field(default_factory=list)  # alternatives, of which at most one is kept

    def with_descendants(self) -> Iterator["Region"]:
        """This region and all those below it, parents before their children."""
        yield self
        for split in self.splits:
            yield from split.left.with_descendants()
            yield from split.right.with_descendants()


class RegionSplit(NamedTuple):
    """The two sides into which a rule divides a region."""

    left: Region
    right: Region
    is_switch: bool  # whether some column matters on one side only; otherwise the split only saves cost


def cost_of(costs: np.ndarray, *subsets: Iterable[int]) -> float:
    """What one row pays to read all these subsets. A column that is in several is paid for once."""
    return float(costs[without_repeats(*subsets)].sum())
