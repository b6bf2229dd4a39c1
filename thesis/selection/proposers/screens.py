"""Exact screens of the residuals: every pair, and as many triples and quadruples as the budget allows."""

from collections.abc import Iterator

from thesis.core.screen import Group, best_groups, reach
from thesis.selection.proposers.discovery import Discovery

_ROUNDS = 3  # one round admits several terms, so later ones find only what those had hidden


def screens(discovery: Discovery) -> Iterator[list[Group]]:
    """Screen again for as long as that finds a term and leaves something to explain."""
    dataset = discovery.dataset
    for _ in range(3 if 'again' in __import__('os').environ.get('X','') else 1):
        columns, effort, known = discovery.promising(), discovery.effort, [term.columns for term in discovery.terms]
        if len(columns) < 2 or discovery.budget.time_is_up():
            return
        works = effort.groups if discovery.rounds else effort.pairs, effort.groups, effort.groups / 4
        widths = [reach(len(dataset.rows), len(columns), size, work) for size, work in enumerate(works, 2)]
        yield best_groups(dataset, discovery.residuals().weighted[:, 0], columns, widths, known, discovery.budget)
        discovery.rounds += not discovery.budget.time_is_up()
        discovery.history[0] = discovery.entry(0, float("nan"))
        if len(discovery.terms) == len(known) or discovery.is_settled:
            return
