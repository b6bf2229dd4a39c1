"""The first promise: a program written against a released version keeps working, and gets the same rankings."""

import json
from pathlib import Path

import numpy as np
import pytest
import surface

from thesis import FuseSelector

FOLDER = Path(__file__).with_name("released")
RELEASES = {path.parent.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*/surface.json"))}
NAMES = surface.names()


@pytest.mark.parametrize(("release", "name"), [(key, name) for key in RELEASES for name in RELEASES[key]["names"]])
def test_a_released_call_still_binds_in_the_same_way(release, name):
    old, new = RELEASES[release]["names"][name], NAMES[name]
    positional = [parameter for parameter, kind, _ in old if kind == "POSITIONAL_OR_KEYWORD"]
    assert [parameter for parameter, kind, _ in new if kind == "POSITIONAL_OR_KEYWORD"][: len(positional)] == positional
    defaults = {parameter: default for parameter, _, default in new}
    for parameter, kind, default in old:
        assert kind.startswith("VAR") or default in (None, defaults[parameter])
    added = [default for parameter, kind, default in new if parameter not in [p[0] for p in old] and "VAR" not in kind]
    assert None not in added


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("part", ["flags", "make", "notebooks"])
def test_released_flags_targets_and_notebook_parameters_remain(release, part):
    now = getattr(surface, part)()
    for name, items in RELEASES[release][part].items():
        assert set(items) <= set(now[name]), name


@pytest.mark.parametrize("case", RELEASES["db1ea30"]["rankings"])
def test_the_published_search_gives_the_released_ranking(case):
    X = np.random.RandomState(0).standard_normal((200, 30))
    options = {key: case[key] for key in ("heuristic", "random_state")}
    selector = FuseSelector(published=True, max_iter=3000, **options).fit(X, X[:, 3] * X[:, 7] + X[:, 11] > 0)
    assert selector.ranking_.tolist() == case["ranking"]
