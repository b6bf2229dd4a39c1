"""The proposer of parities. It spends the budget on ever wider rounds of the search in `parity`."""

import math
from collections.abc import Iterator
from itertools import count

from thesis.tools.core.screen import Group
from thesis.tools.core.terms import MOST_TERM_COLUMNS
from thesis.tools.selection.proposers import parity
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.proposers.screens import LAST_RESORT, screens

_SMALLEST = 3  # columns in a parity; the screens cover pairs
_DRAWS = 16  # of rows, in one round; an exact parity is met in about one draw of five
_MIDDLE_EVERY = 4  # one draw in so many marks each column's middle instead of its upper half
_FIRST_PROBES = 1 << 13  # in each draw of the first round
_MOST_PROBES = 1 << 25  # in one draw, which then takes a tenth of a second
_GROWTH = 4  # each round does this many times the work of the last
_OVERHEAD = 1 << 17  # so many probes take as long as it does to set up a draw
_MOST_PARTS = 1 << 21  # in one table, which then takes 130 MB
_TIME_SHARE = 0.8  # of `max_time`, which leaves some to the tree search


def parities(discovery: Discovery) -> Iterator[list[Group]]:
    """Run rounds of growing width, up to the default effort. With `max_time` they go on, and the screens widen too.

    A round that finds a term is repeated on what that term leaves.
    """
    probes = _FIRST_PROBES
    screen_factor = LAST_RESORT // _GROWTH
    for round_number in count():
        n_terms = len(discovery.terms)
        yield from _round(discovery, min(probes, _MOST_PROBES), round_number)
        if _should_stop(discovery) or len(discovery.promising()) < _SMALLEST:
            return
        if len(discovery.terms) > n_terms:
            continue
        probes *= _GROWTH
        default_probes = discovery.effort.probes
        if math.isinf(discovery.budget.seconds) and probes > default_probes:
            return
        if probes > _GROWTH * max(default_probes, _OVERHEAD):
            screen_factor = min(_GROWTH * screen_factor, _MOST_PROBES)
            yield from screens(discovery, screen_factor)


def _should_stop(discovery: Discovery) -> bool:
    return discovery.is_settled or discovery.budget.time_is_up(_TIME_SHARE)


def _round(discovery: Discovery, probes: int, round_number: int) -> Iterator[list[Group]]:
    """Propose the best parity of each size in turn."""
    columns = discovery.promising()
    seed = _seed(discovery, round_number)
    for size in range(_SMALLEST, min(MOST_TERM_COLUMNS, len(columns)) + 1):
        if _should_stop(discovery):
            return
        group = _best_group(discovery, columns, size, probes, seed)
        if len(group) > 1:
            yield [group]


def _seed(discovery: Discovery, round_number: int) -> list[int]:
    """A warm start with a time limit draws new rows. Without one, it repeats the draws of the first fit."""
    state = discovery.request.state
    progress = state["iterations"] if math.isfinite(discovery.budget.seconds) else 0
    return [state["seed"], progress, round_number]


def _best_group(discovery: Discovery, columns: list[int], size: int, probes: int, seed: list[int]) -> Group:
    """Search among as many of the first columns as the probes allow. Probes that are left over buy more draws."""
    if size % 2 == 0:  # two equal sides need a large table, which is slow
        probes = min(probes // 4, _MOST_PARTS)
    width = parity.reach(len(columns), size, probes)
    cost_of_draw = parity.count_probes(width, size) + _OVERHEAD
    n_draws = _DRAWS * max(1, probes // cost_of_draw)
    residuals = discovery.residuals().weighted[:, 0]
    search = parity.Parities(discovery.dataset, residuals, columns[:width], size)

    def draw(number: int) -> parity.ParityMatch | None:
        if discovery.budget.time_is_up(_TIME_SHARE):
            return None
        return search.draw([*seed, number], middle=(number + 1) % _MIDDLE_EVERY == 0)

    matches = [match for match in discovery.budget.map(draw, range(n_draws)) if match is not None]
    return min(matches).group if matches else ()
