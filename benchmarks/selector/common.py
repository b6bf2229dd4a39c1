"""What the selector's studies share."""

from functools import cache
from typing import Any

import numpy as np

from thesis.tools.selection.estimator import FuseSelector

from .. import measure


@cache
def _warm_up() -> None:
    """Load the compiled code, the tree search's too, so that this is not on the clock."""
    X = np.random.default_rng(0).standard_normal((100, 5))
    measure.cpu_timed(FuseSelector(max_iter=8).fit, X, X[:, 0] > X[:, 1])


def fit_seconds(selector: FuseSelector, *data: Any) -> float:
    """Fit without warnings, and return the CPU seconds."""
    _warm_up()
    _, seconds = measure.cpu_timed(selector.fit, *data)
    return seconds
