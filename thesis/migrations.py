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
from thesis.selection.ensemble import Ensemble, Stages
from thesis.selection.estimator import ChanceWarning, FuseSelector
from thesis.selection.guide import Guide
from thesis.selection.guided import GuidedSearch, Options
from thesis.selection.prepare import Prepared
from thesis.selection.problem import Problem

_Settings = namedtuple("_Settings", "heuristic q c_e c c_prime b m random_size smooth lookahead bias scouts")
_Problem = namedtuple(
    "_Problem", "columns first label value class_start class_rows group group_start group_rows regression k"
)

MOVED_CLASSES: dict[str, dict[str, type]] = {
    "thesis.fuse.selector": {"FuseSelector": FuseSelector, "ChanceWarning": ChanceWarning},
    "thesis.fuse.team": {"Team": Ensemble, "Parts": Stages},
    "thesis.fuse.prepare": {"Prepared": Prepared},
    "thesis.fuse.guide": {"Guide": Guide},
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
    if isinstance(old, Ensemble):
        problem = _problem(old.data.problem)
        old.data = old.data._replace(problem=problem)
        old.stages = vars(old).pop("parts")
        old.searches = [
            _resumed(GuidedSearch(problem, search.guide, parameters, Options(), settings.m, 0), vars(search))
            for search in old.searches
        ]
    else:
        problem = _problem(old.problem)
        data = TrainingSet(problem.points, problem.label, settings.m)
        state["_state"] = _resumed(PublishedSearch(data, parameters, 0), vars(old))


def _problem(old: Any) -> Problem:
    points = Points(old.columns, old.first, old.group, Partition(old.group_start, old.group_rows), old.k)
    return Problem(points, old.label, old.value, Partition(old.class_start, old.class_rows), old.regression)


def _resumed(new: Any, old: dict[str, Any]) -> Any:
    """A new search, with the tree, g-RAVE and random state of an old one."""
    new._arrays, new.g_rave, new.rng = old["tree"]._asdict(), old["rave"], old["rng"]
    new.classes = new.classes._replace(rows=old["deck"])
    return new
