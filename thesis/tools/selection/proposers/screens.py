"""Screens of the residuals: every pair, as many triples and quadruples as the budget allows, and larger parities."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count

from thesis.tools.core.budget import Budget
from thesis.tools.core.screen import Group, best_groups, reach
from thesis.tools.core.terms import LARGEST
from thesis.tools.selection.proposers import parity
from thesis.tools.selection.proposers.discovery import Discovery

_DRAWS = 16  # of rows in one round. An exact parity is met in about one draw of five
_FIRST_PROBES, _MOST_PROBES = 1 << 13, 1 << 25  # in one draw, which at most takes a tenth of a second
_OVERHEAD = 1 << 17  # probes that take as long as it does to set up a draw
_MOST_PARTS = 1 << 21  # in one table, which then takes 130 MB
_LAST_RESORT = 16  # times the usual work: a few seconds
_SHARE = 0.8  # of `max_time`, which leaves some to the tree search


def screens(discovery: Discovery, factor: int = 1) -> Iterator[list[Group]]:
    """The best pairs, then triples, then quadruples. Where not all can be tried, the promising columns go first.

    A `factor` multiplies the work, most of which then goes to the triples.
    """
    dataset, columns, effort = discovery.dataset, discovery.promising(), discovery.effort
    if len(columns) < 2 or discovery.budget.time_is_up():
        return
    is_done = factor > 1 and reach(len(dataset.rows), len(columns), 2, effort.pairs) >= len(columns)
    works = effort.groups / factor if is_done else effort.pairs, effort.groups, effort.groups / 4 / factor**0.5
    widths = [reach(len(dataset.rows), len(columns), size, work * factor) for size, work in enumerate(works, 2)]
    yield best_groups(dataset, discovery.residuals().weighted[:, 0], columns, widths, discovery.budget)
    discovery.is_screened |= not discovery.budget.time_is_up()


def last_resort(discovery: Discovery) -> Iterator[list[Group]]:
    """Far more triples, if nothing has been found."""
    if not discovery.beats_chance:
        yield from screens(discovery, _LAST_RESORT)


def _draw(search: parity.Parities, seed: list[int], budget: Budget, number: int) -> tuple[int, Group] | None:
    return None if budget.time_is_up(_SHARE) else search.draw([*seed, number], middle=number % 4 == 3)


def _round(discovery: Discovery, probes: int, turn: int) -> Iterator[list[Group]]:
    """Each size in turn, among as many columns as the probes allow. What all columns leave over buys more draws."""
    budget, state, columns = discovery.budget, discovery.request.state, discovery.promising()
    for size in range(3, min(LARGEST, len(columns)) + 1):
        if discovery.is_settled or budget.time_is_up(_SHARE):
            return
        most = probes if size % 2 else min(probes // 4, _MOST_PARTS)  # two equal parts need a large, slow table
        some, values = columns[: parity.reach(len(columns), size, most)], discovery.residuals().weighted[:, 0]
        draws = _DRAWS * max(1, most // (math.comb(len(some), size - size // 2) + _OVERHEAD))
        seed = [state["seed"], state["iterations"] * math.isfinite(budget.seconds), turn]
        found = budget.map(
            partial(_draw, parity.Parities(discovery.dataset, values, some, size), seed, budget), range(draws)
        )
        yield [group for _, group in sorted(filter(None, found))[:1] if len(group) > 1]


def parities(discovery: Discovery) -> Iterator[list[Group]]:
    """Rounds of growing width, up to the default effort. With `max_time`, they go on, and the screens widen too.

    A round that finds a term is repeated on what that leaves.
    """
    probes, factor, budget = _FIRST_PROBES, _LAST_RESORT // 4, discovery.budget
    for turn in count():
        terms = len(discovery.terms)
        yield from _round(discovery, min(probes, _MOST_PROBES), turn)
        if discovery.is_settled or budget.time_is_up(_SHARE) or len(discovery.promising()) < 3:
            return
        if len(discovery.terms) > terms:
            continue
        probes *= 4
        if math.isinf(budget.seconds) and probes > discovery.effort.probes:
            return
        if probes > 4 * max(discovery.effort.probes, _OVERHEAD):
            factor = min(4 * factor, _MOST_PROBES)
            yield from screens(discovery, factor)
