"""Training and test rows (slide 44)."""

import numpy as np
from sklearn.model_selection import StratifiedKFold

FOLDS = 5


def split_rows(y: np.ndarray, split: int, seed: int, folds: int = FOLDS) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the training rows and of the test rows of one split.

    Splits 0 to 4 are one stratified 5-fold cross-validation, 5 to 9 the next. A target of floats has no strata.
    """
    state = int(np.random.SeedSequence([seed, split // folds]).generate_state(1)[0])
    strata = np.zeros(len(y)) if y.dtype.kind == "f" else y
    return list(StratifiedKFold(folds, shuffle=True, random_state=state).split(y, strata))[split % folds]
