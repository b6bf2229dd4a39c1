"""Screens of the residuals: every pair, and as many triples and quadruples as the budget allows."""

from collections.abc import Iterator

from thesis.tools.core.screen import Group, best_groups, most_columns_screened
from thesis.tools.selection.proposers.discovery import Discovery

LAST_RESORT = 16  # times the usual work, which makes a few seconds


def screens(discovery: Discovery, factor: int = 1) -> Iterator[list[Group]]:
    """Propose the best pairs, triples and quadruples. Where not all can be tried, the promising columns go first.

    A `factor` multiplies the work, most of which then goes to the triples.
    """
    columns = discovery.promising()
    if len(columns) < 2 or discovery.budget.time_is_up():
        return
    widths = _widths(discovery, len(columns), factor)
    residuals = discovery.residuals().weighted[:, 0]
    yield best_groups(discovery.dataset, residuals, columns, widths, discovery.budget)
    if not discovery.budget.time_is_up():
        discovery.is_screened = True


def last_resort(discovery: Discovery) -> Iterator[list[Group]]:
    """Screen far more triples, if nothing has been found."""
    if not discovery.has_a_lead:
        yield from screens(discovery, LAST_RESORT)


def _widths(discovery: Discovery, n_columns: int, factor: int) -> list[int]:
    """Among how many of the first columns all pairs, all triples and all quadruples are screened."""
    n_rows = len(discovery.dataset.rows)
    effort = discovery.effort
    # Each size's work, before it is multiplied by the factor.
    for_pairs = effort.pairs
    for_triples = effort.groups
    for_quadruples = effort.groups / 4 / factor**0.5
    if factor > 1 and most_columns_screened(n_rows, n_columns, 2, effort.pairs) >= n_columns:
        for_pairs = effort.groups / factor  # the first screen tried every pair, so they need little more
    return [
        most_columns_screened(n_rows, n_columns, 2, for_pairs * factor),
        most_columns_screened(n_rows, n_columns, 3, for_triples * factor),
        most_columns_screened(n_rows, n_columns, 4, for_quadruples * factor),
    ]
