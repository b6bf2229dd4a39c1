"""The published search gives the rankings that it gave in the first release."""

import json
from pathlib import Path

import numpy as np
import pytest

from thesis import FuseSelector

CASES = json.loads((Path(__file__).with_name("released") / "db1ea30/rankings.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_the_published_search_gives_the_released_ranking(case):
    X = np.random.RandomState(0).standard_normal((200, 30))
    options = {key: case[key] for key in ("heuristic", "random_state")}
    selector = FuseSelector(published=True, max_iter=3000, **options).fit(X, X[:, 3] * X[:, 7] + X[:, 11] > 0)
    assert selector.ranking_.tolist() == case["ranking"]
