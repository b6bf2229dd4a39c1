"""How much sooner than RAND^R a method reaches a given quality."""

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import NO_DATA, Design, Interval, mean_interval

NEAR = 0.02  # a search has arrived when its error stays within this of RAND^R's final one


def _log_arrivals(curves: pd.DataFrame, goals: np.ndarray) -> np.ndarray:
    """When each row last crosses its goal, interpolated on a logarithmic axis.

    One that never does is given the last snapshot, which favours it.
    """
    losses, last = curves.to_numpy(), curves.shape[1] - 1
    short = losses > goals[:, None]
    after = np.where(short.any(axis=1), last + 1 - short[:, ::-1].argmax(axis=1), 0)  # the first snapshot that stays
    span = np.clip([after - 1, after], 0, last)
    (worse, better), (early, late) = losses[np.arange(len(losses)), span], np.log(curves.columns.to_numpy(float))[span]
    share = np.divide(worse - goals, worse - better, out=np.zeros(len(goals)), where=worse > better)
    return early + share * (late - early)


def speedup(rows: pd.DataFrame, method: str, design: Design, loss: str = "error", near: float = NEAR) -> Interval:
    """RAND^R's iterations over the method's, to stay within `near` of RAND^R's final loss.

    Each independent unit gives a ratio, from its own mean curves. The interval is of their geometric mean.
    """
    both = rows[rows.method.isin([method, "RAND^R"])]
    if both.method.nunique() < 2:
        return NO_DATA
    curves = design.units(both.pivot(index="split", columns=["method", "iterations"], values=loss).sort_index(axis=1))
    goals = curves["RAND^R"].iloc[:, -1].to_numpy() + near
    theirs, ours = (_log_arrivals(curves[name], goals) for name in ("RAND^R", method))
    return Interval(*np.exp(mean_interval(theirs - ours, design.overlap)))
