"""All that is known of old pickles. `thesis.common.pickling` calls it; nothing else needs to.

A pickle names its classes by module. Those of format 0 that have since changed are read into the stand-ins below,
and `upgrade` rebuilds today's objects from them.
"""

from collections import namedtuple
from typing import Any

from thesis.compute.neighbours import Points
from thesis.compute.random import Partition
from thesis.fuse import rave
from thesis.fuse.parameters import Parameters
from thesis.fuse.reward import TrainingSet
from thesis.fuse.search import PublishedSearch
from thesis.selection.ensemble import Ensemble
from thesis.selection.estimator import FuseSelector
from thesis.selection.guide import Guide
from thesis.selection.guided import Options
from thesis.selection.notices import ChanceWarning
from thesis.selection.problem import Problem
from thesis.selection.tree_search import TreeSearch

_Parts = namedtuple("_Parts", "prior racing polish")
_Prepared = namedtuple("_Prepared", "problem guide columns effect additive effective_rows")
_Guide = namedtuple("_Guide", "coarse cap spread forced leader favourites")
_Settings = namedtuple("_Settings", "heuristic q c_e c c_prime b m random_size smooth lookahead bias scouts")
_Problem = namedtuple(
    "_Problem", "columns first label value class_start class_rows group group_start group_rows regression k"
)


class _Team:
    """The trees of one fit."""


MOVED_CLASSES: dict[str, dict[str, type]] = {
    "thesis.fuse.selector": {"FuseSelector": FuseSelector, "ChanceWarning": ChanceWarning},
    "thesis.fuse.team": {"Team": _Team, "Parts": _Parts},
    "thesis.fuse.prepare": {"Prepared": _Prepared},
    "thesis.fuse.guide": {"Guide": _Guide},
    "thesis.fuse.problem": {"Problem": _Problem},
    "thesis.fuse.settings": {"Settings": _Settings},
}
# This module still exists. A pickle names FuseSelector first, so the old name is in place before it is sought.
vars(rave)["Global"] = rave.GlobalRave


def upgrade(estimator: Any, state: dict[str, Any], version: int) -> None:
    """Bring an estimator's pickled attributes, in place, from their format to today's."""
    for name, default in type(estimator)().get_params(deep=False).items():
        state.setdefault(name, default)  # a new parameter's default is the old behaviour
    if version == 0 and isinstance(estimator, FuseSelector) and "_state" in state:
        _upgrade_selector(state)


def _upgrade_selector(state: dict[str, Any]) -> None:
    checksum, settings, forced = state["_identity"]
    parameters = Parameters._make([*settings[:6], settings.random_size, 1.0])  # an untried arm counted as tried once
    state["_identity"] = checksum, parameters, not settings.smooth, state["k"], state["m"], forced
    old = state["_state"]
    if isinstance(old, _Team):
        problem = _problem(vars(old)["data"].problem)
        state["_state"] = _tree_search(old, problem, parameters, state["k"], settings.m)
    else:
        problem = _problem(old.problem)
        data = TrainingSet(problem.points, problem.label, settings.m)
        state["_state"] = _resumed(PublishedSearch(data, parameters, 0), vars(old))
    state["task_"] = "regression" if problem.regression else "classification"
    state["notices_"], state["_terms"] = [], []
    state["_held_out"] = False  # its scores by size were measured on the rows that chose the subsets


def _tree_search(team: Any, problem: Problem, parameters: Parameters, k: int | None, m: int) -> TreeSearch:
    """The same trees, which go on searching the target itself."""
    guide = Guide(*team.data.guide[:3])
    ensemble = Ensemble(problem, guide, team.data.columns, parameters, Options(), m, 0)
    ensemble.searches = [_resumed(new, vars(old)) for new, old in zip(ensemble.searches, team.searches, strict=True)]
    ensemble.leader, ensemble.reviewed = team.leader, team.reviewed
    return TreeSearch(parameters, Options(), k, m, 0, ensemble, history=team.history)


def _problem(old: Any) -> Problem:
    points = Points(old.columns, old.first, old.group, Partition(old.group_start, old.group_rows), old.k)
    return Problem(points, old.label, old.value, Partition(old.class_start, old.class_rows), old.regression)


def _resumed(new: Any, old: dict[str, Any]) -> Any:
    """A new search, with the tree, g-RAVE and random state of an old one."""
    new._arrays, new.g_rave, new.rng = old["tree"]._asdict(), old["rave"], old["rng"]
    new.classes = new.classes._replace(rows=old["deck"])
    return new
