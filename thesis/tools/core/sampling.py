"""A sample of many rows, which takes rare classes first and says how many rows each of its own stands for."""

from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import interleave_classes
from thesis.tools.core.target import is_numeric


class Sample(NamedTuple):
    rows: np.ndarray  # rising positions
    counts: np.ndarray  # each stands for itself and those of its class that were left out. Its weight is times this


def sample_rows(target: np.ndarray, most: int) -> Sample:
    """At most so many of some shuffled rows, with the classes as even as they can be."""
    label = np.zeros(len(target), np.int64) if is_numeric(target) else target
    rows = np.sort(interleave_classes(label)[:most])
    in_all = np.bincount(label)[label[rows]]
    in_sample = np.bincount(label[rows])[label[rows]]
    return Sample(rows, in_all / in_sample)
