"""What the user asks of one fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from thesis.fuse.parameters import Parameters


class FitRequest(NamedTuple):
    """The selector's parameters, checked."""

    included: np.ndarray  # places in the user's table
    wanted: int  # the number of columns, or 0 for "auto"
    fdr: float | None
    most: int  # columns that may be kept
    estimator: Any
    scoring: Any
    cv: Any
    iterations: int | None  # of the tree search; None leaves that to the budget
    parameters: Parameters
    k: int | None
    m: int
    state: Any = None  # see `checkpoints.new_state`
    tick: Callable[[int], object] = int  # is told of iterations as they are done
