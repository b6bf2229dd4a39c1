"""Methods that confirm columns and guard against false ones. Each takes (X, y, seed) and returns those columns."""

from collections.abc import Callable

import numpy as np

from thesis.evaluation import peers

FALSE_DISCOVERY_RATE = 0.1  # the target given to IPSS


def _fuse(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    features = peers.fuse_selector(y, seed).fit(X, y).explain(X, y, progress=False).features
    return np.flatnonzero(features["status"] == "confirmed")


def _ipss(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """Integrated path stability selection (Melikechi and Miller), with its default base learner, boosting."""
    from ipss import ipss

    target = y if peers.is_quantity(y) else (y == y.max()).astype(int)
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002 - the package draws from NumPy's global generator
    try:
        return np.array(ipss(X, target, target_fdr=FALSE_DISCOVERY_RATE)["selected_features"], int)
    finally:
        np.random.set_state(state)  # noqa: NPY002


METHODS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {"FUSE": _fuse, "IPSS": _ipss}
