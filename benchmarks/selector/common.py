"""What the selector's studies share."""

from functools import cache
from typing import Any

import numpy as np

from thesis.tools.selection.estimator import FuseSelector
from thesis.tools.selection.explain.resampling import HeldOut, select_and_score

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


def fit_and_score(selector: FuseSelector, X: Any, y: np.ndarray, fresh_X: Any, fresh_y: np.ndarray) -> dict[str, float]:
    """Fit the selector, and return what `explain` estimates: the fresh rows' scores of boosted trees on its columns."""
    labels, counts = np.unique(y, return_counts=True)
    sought = [labels[counts.argmin()]] if len(labels) == 2 else list(labels)
    held_out = HeldOut(fresh_X, fresh_y, np.ones((1, len(fresh_y))), sought)
    scores = select_and_score(selector, selector._inputs(X, y, None, None), held_out).scores
    return {name: float(values[0]) for name, values in scores.items()}
