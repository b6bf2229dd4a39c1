"""Search trees as a fitted selector keeps them: plain arrays, from which a warm start goes on."""

from typing import Any, NamedTuple

import numpy as np

from thesis.fuse import rave, tree
from thesis.fuse.search import PublishedSearch

STOP = -1  # in a path, the stopping feature


class OutlineNode(NamedTuple):
    path: tuple[int, ...]  # the columns on the way from the root
    visits: int
    mean_reward: float


class Outline(NamedTuple):
    """The most visited part of some trees, taken together. Columns go by their position in the user's table."""

    most_visited_path: np.ndarray
    nodes: list[OutlineNode]  # parents come before their children


def new_state(seed: int) -> dict[str, Any]:
    """All that a warm start needs besides the data. The rest of a fit is computed again from `seed`."""
    return {
        "seed": seed,
        "trees": [],  # the `saved` searches under way
        "iterations": 0,  # of all the trees
        "found": [],  # the groups, of the user's columns, that became terms
    }


def saved(search: PublishedSearch) -> dict[str, Any]:
    """All that a search has learned. It holds no row of the data."""
    return {
        "tree": search._arrays,
        "g_rave": search.g_rave._asdict(),
        "rng": search.rng,
        "rows": search.classes.rows,  # only their numbers, in the order in which the draws have left them
    }


def restore(search: PublishedSearch, checkpoint: dict[str, Any]) -> None:
    """Put a new search where a `saved` one stood."""
    search._arrays = checkpoint["tree"]
    search.g_rave = rave.GlobalRave(**checkpoint["g_rave"])
    search.rng = checkpoint["rng"]
    if len(checkpoint["rows"]) == len(search.classes.rows):  # other folds may hold another number of rows
        search.classes.rows[:] = checkpoint["rows"]


def outline(checkpoints: list[dict[str, Any]], columns: np.ndarray) -> Outline:
    """The outline of some `saved` searches, whose features are these columns."""
    trees = [tree.Tree(**checkpoint["tree"]) for checkpoint in checkpoints]
    column_of_action = np.append(columns, STOP)
    nodes = []
    for actions, visits, mean_reward in tree.busiest(trees):
        path = tuple(column_of_action[list(actions)].tolist())
        nodes.append(OutlineNode(path, visits, mean_reward))
    return Outline(columns[tree.most_visited_path(trees)], nodes)
