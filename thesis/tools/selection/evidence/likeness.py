"""Which columns resemble each other."""

import numpy as np

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import NEGLIGIBLE

LOOK_ALIKE = 0.7  # a correlation at which two columns share half of their variance
NEAR_COPY = 0.9  # a correlation at which either column serves as well as the other


def correlations(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(columns, columns) the absolute correlation of each with each. That of a category is 0."""
    values = dataset.codes(columns).astype(float)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True) + NEGLIGIBLE
    return np.abs(values @ values.T).round(9)  # the last bits differ between CPUs
