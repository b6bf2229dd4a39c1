"""The training rows of the guided search, in the form that compiled code reads."""

from typing import NamedTuple

import numpy as np

from thesis.compute.neighbours import Points
from thesis.compute.random import Partition, partition


class Problem(NamedTuple):
    points: Points
    label: np.ndarray  # (n,) the class, from 0; in regression, always 0
    value: np.ndarray  # (n,) the weight that balances the classes; in regression, the standardised target
    classes: Partition
    regression: bool


def make_problem(points: Points, target: np.ndarray) -> Problem:
    """A target of floats means regression."""
    regression = target.dtype.kind == "f"
    label = np.zeros(len(target), np.int64) if regression else np.unique(target, return_inverse=True)[1]
    value = np.array(target, np.float64) if regression else 1 / np.bincount(label)[label]
    return Problem(points, label, value, partition(label), regression)
