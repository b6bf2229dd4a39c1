"""Proposers find what boosted trees miss: groups of columns that matter only together.

A proposer is a generator. It reads the `Discovery` so far, and yields lists of groups, each with its best first.
Each list is tested on held-out rows before the proposer goes on, so it sees which of its groups became terms.
"""

from collections.abc import Callable, Iterator

from thesis.tools.core.screen import Group
from thesis.tools.selection.proposers.comparisons import comparisons
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.proposers.screens import last_resort, parities, screens
from thesis.tools.selection.proposers.tree import tree_search

Proposer = Callable[[Discovery], Iterator[list[Group]]]

PROPOSERS: tuple[Proposer, ...] = (comparisons, screens, parities, last_resort, tree_search)
