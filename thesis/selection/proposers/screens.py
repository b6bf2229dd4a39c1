"""Exact screens of the residuals: every pair, and as many triples and quadruples as the budget allows."""

from collections.abc import Iterator

from thesis.core.screen import Group, best_groups, reach
from thesis.selection.proposers.discovery import Discovery


def screens(discovery: Discovery) -> Iterator[list[Group]]:
    """The best pairs, then triples, then quadruples. Where not all can be tried, the promising columns go first."""
    dataset, columns, effort = discovery.dataset, discovery.promising(), discovery.effort
    if len(columns) < 2 or discovery.budget.time_is_up():
        return
    works = effort.pairs, effort.groups, effort.groups / 4
    widths = [reach(len(dataset.rows), len(columns), size, work) for size, work in enumerate(works, 2)]
    yield best_groups(dataset, discovery.residuals().weighted[:, 0], columns, widths, discovery.budget)
    discovery.is_screened = not discovery.budget.time_is_up()
    discovery.history[0] = discovery.entry(0, float("nan"))
