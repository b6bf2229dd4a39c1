"""Search trees as a fitted selector keeps them: plain arrays, from which a warm start goes on."""

from typing import Any

import numpy as np

from thesis.fuse import rave, tree

Branch = tuple[tuple[int, ...], int, float]  # a path, in which -1 means "stop", its visits and its mean reward


def new_state(seed: int) -> dict[str, Any]:
    """All that a warm start needs besides the data. The rest of a fit is computed again from `seed`."""
    return {
        "seed": seed,
        "trees": [],  # the `saved` searches under way
        "iterations": 0,  # of all the trees
        "found": [],  # the groups, of the user's columns, that became terms
    }


def saved(search: Any) -> dict[str, Any]:
    """All that a search has learned. It holds no row of the data."""
    return {"tree": search._arrays, "g_rave": search.g_rave._asdict(), "rng": search.rng, "rows": search.classes.rows}


def resumed(search: Any, arrays: dict[str, Any] | None) -> Any:
    """A new search, put where a `saved` one stood, if there is one."""
    if arrays:
        search._arrays, search.g_rave, search.rng = arrays["tree"], rave.GlobalRave(**arrays["g_rave"]), arrays["rng"]
        if len(arrays["rows"]) == len(search.classes.rows):
            search.classes.rows[:] = arrays["rows"]
    return search


def outline(trees: list[dict[str, Any]], columns: np.ndarray) -> tuple[np.ndarray, list[Branch]]:
    """The most visited path and branches of some `saved` searches, whose features are these columns."""
    index, grown = np.append(columns, -1), [tree.Tree(**arrays["tree"]) for arrays in trees]  # "stop" is last
    branches = [(tuple(index[list(path)].tolist()), visits, mean) for path, visits, mean in tree.busiest(grown)]
    return columns[tree.most_visited_path(grown)], branches
