"""How much sooner than RAND^R a method reaches a given quality."""

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import NO_DATA, Interval

NEAR = 0.02  # a search has arrived when its error stays within this of RAND^R's final one
_RESAMPLES = 2000
_LEAST_SPLITS = 5  # a bootstrap of fewer is far too narrow
_SHORTEST = 1e-5  # seconds; the first snapshots round to 0


def _arrivals(curves: np.ndarray, efforts: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """When each row of `curves` last crosses its goal, interpolated on a logarithmic axis; infinity if never."""
    short = curves > goals[:, None]
    after = np.where(
        short.any(axis=1), short.shape[1] - short[:, ::-1].argmax(axis=1), 0
    )  # the first snapshot that stays
    rows, span = np.arange(len(curves)), np.clip([after - 1, after], 0, short.shape[1] - 1)
    (worse, better), (early, late) = curves[rows, span], np.log(efforts.clip(_SHORTEST))[rows, span]
    share = np.divide(worse - goals, worse - better, out=np.zeros(len(goals)), where=worse > better)
    return np.where(short[:, -1], np.inf, np.exp(early + share * (late - early)))


def speedup(
    rows: pd.DataFrame, method: str, *, loss: str = "error", near: float = NEAR, effort: str = "iterations"
) -> Interval:
    """RAND^R's effort over the method's, to stay within `near` of RAND^R's final loss; 0 if the method never does.

    It compares mean curves over the splits, and its interval comes from resampling those.
    """
    both = rows[rows.method.isin([method, "RAND^R"])].assign(loss=rows[loss], effort=rows[effort])
    if both.method.nunique() < 2:
        return NO_DATA
    table = both.pivot(index="split", columns=["method", "iterations"], values=["loss", "effort"])
    table = table.sort_index(axis=1).dropna().astype(float)
    if (splits := len(table)) == 0:
        return NO_DATA
    drawn = np.vstack([np.arange(splits), np.random.default_rng(0).integers(splits, size=(_RESAMPLES, splits))])
    means = {key: table[key].to_numpy()[drawn].mean(axis=1) for key in table.columns.droplevel(2).unique()}
    goals = means["loss", "RAND^R"][:, -1] + near
    theirs, ours = (_arrivals(means["loss", name], means["effort", name], goals) for name in ("RAND^R", method))
    ratios = theirs / ours
    return Interval(
        ratios[0], *(np.quantile(ratios[1:], [0.025, 0.975]) if splits >= _LEAST_SPLITS else (-np.inf, np.inf))
    )
