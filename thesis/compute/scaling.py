"""Standardised columns."""

import numpy as np


def standardise(X: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """`X` less the mean, over the standard deviation, of `reference` (by default, itself).

    Unlike scikit-learn's scaler, it makes a column that is constant in `reference` exactly 0 in every row.
    """
    reference = X if reference is None else reference
    deviation = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0), np.inf)
    return (X - reference.mean(axis=0)) / deviation
