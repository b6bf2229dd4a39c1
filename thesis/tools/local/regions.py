"""The records of the tree of regions. Rows and columns go by their numbers in the data set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.local.rules import RuleSide

ROUNDING_ERROR = 1e-9  # costs and scores that differ by less are equal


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
    order: list[int]  # the columns that may matter, from the best
    subsets: list[ScoredSubset]
    preferred: ScoredSubset  # the subset to take if cost is no object
    cv: BoostedCV  # its data set holds the region's rows alone
    allowance: float  # the most that its rows can cost on average within the limit, if all other rows stop reading
    parent: "Region | None" = None
    leftovers: list[int] = field(default_factory=list)  # columns of use above a switch, which neither side kept
    is_searched: bool = True  # by the selector, as the root and the sides of a switch are
    path: list[RuleSide] = field(default_factory=list)  # from the root
    splits: list["RegionSplit"] = field(default_factory=list)  # alternatives, of which at most one is kept

    @property
    def searched(self) -> "Region":
        """The region since the last switch. Its rows share this one's causes, so a model learns from them all."""
        return self if self.is_searched or self.parent is None else self.parent.searched

    def can_afford(self, costs: np.ndarray, columns: Iterable[int]) -> bool:
        """Whether all its rows could read these columns, besides those that they read in any case."""
        return cost_of(costs, self.read, columns) <= self.allowance + ROUNDING_ERROR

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
