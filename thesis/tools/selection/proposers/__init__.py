"""Proposers find what boosted trees miss: groups of columns that matter only together.

A proposer is a generator. It reads the `Discovery` so far, and yields lists of groups, each with its best first.
Each list is tested on held-out rows before the proposer goes on, so it sees which of its groups became terms.

discovery       the model of all columns, and the test by which a group becomes one of its terms
comparisons     pairs that matter by which of the two is larger
screens         pairs, triples and quadruples, by counting bits
parity_rounds   parities of up to eight columns, by the search in `parity`
tree            the thesis's tree search
"""

from collections.abc import Callable, Iterator

from thesis.tools.core.screen import Group
from thesis.tools.selection.proposers import comparisons, parity_rounds, screens, tree
from thesis.tools.selection.proposers.discovery import Discovery

Proposer = Callable[[Discovery], Iterator[list[Group]]]

PROPOSERS: tuple[Proposer, ...] = (
    comparisons.comparisons,
    screens.screens,
    parity_rounds.parities,
    screens.last_resort,
    tree.tree_search,
)
