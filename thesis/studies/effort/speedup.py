"""How much sooner than RAND^R a method reaches a level of error."""

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import NO_DATA, Design, Interval

RIVAL = "RAND^R"
NEAR = 0.01  # the goal lies this far above the lowest error of either method: slide 62's margin for "best"


class LowerBound(Interval):
    """RAND^R never reached the goal, so the estimate is the least that the speed-up can be."""


class UpperBound(Interval):
    """The method never reached the goal, so the estimate is the most that the speed-up can be."""


def _arrivals(curves: np.ndarray, snapshots: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The earliest and the latest iteration at which each row of `curves` may first have reached its goal.

    Between two snapshots, both are interpolated on a logarithmic axis. They differ only for a curve that is there at
    the first snapshot, or is not there at the last.
    """
    reached = curves <= goals[:, None]
    after = reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rows = np.arange(len(curves))
    worse, better = curves[rows, before], curves[rows, after]
    share = np.divide(worse - goals, worse - better, out=np.zeros(len(goals)), where=after > 0)
    crossing = snapshots[before] * (snapshots[after] / snapshots[before]) ** share
    never = ~reached.any(axis=1)
    earliest = np.select([never, after == 0], [snapshots[-1], 1], crossing)
    latest = np.where(never, np.inf, crossing)
    return earliest, latest


def _curves(rows: pd.DataFrame, method: str, design: Design, loss: str) -> pd.DataFrame:
    """A row for each independent unit, and a column for each snapshot of the method and of RAND^R."""
    both = rows[rows.method.isin([method, RIVAL])]
    if both.method.nunique() < 2:
        return pd.DataFrame()
    return design.units(both.pivot(index="split", columns=["method", "iterations"], values=loss).sort_index(axis=1))


def goal(rows: pd.DataFrame, method: str, design: Design) -> float:
    """The error at which `speedup` compares the two by default."""
    return _curves(rows, method, design, "error").mean().min() + NEAR


def speedup(
    rows: pd.DataFrame,
    method: str,
    design: Design,
    loss: str = "error",
    near: float = NEAR,
    level: float | None = None,
    stay: bool = False,
) -> Interval:
    """The iterations that RAND^R's mean curve needs to reach a goal, over those that the method's needs.

    The goal is `level`, or else `near` above the lowest point of the two curves. The interval comes from reading the
    same ratio off many pairs of mean curves that the rows make plausible. Where a curve never arrives, its side of the
    interval is open. There is no answer if neither arrives. With `stay`, each point of a curve counts as the worst from
    there on, so a curve must stay at the goal once it has arrived.
    """
    units = _curves(rows, method, design, loss)
    if units.empty:
        return NO_DATA
    means = np.vstack([units.mean(), design.plausible_means(units)])  # the measured curves come first
    curves = [means[:, units.columns.get_level_values("method") == name] for name in (RIVAL, method)]
    if stay:
        curves = [np.maximum.accumulate(own[:, ::-1], axis=1)[:, ::-1] for own in curves]
    goals = np.hstack(curves).min(axis=1) + near if level is None else np.full(len(means), level)

    rival_earliest, rival_latest = _arrivals(curves[0], units[RIVAL].columns.to_numpy(float), goals)
    earliest, latest = _arrivals(curves[1], units[method].columns.to_numpy(float), goals)
    least, most = rival_earliest / latest, rival_latest / earliest
    low, high = 0.0, np.inf
    if len(units) > 1:
        low = np.quantile(least[1:], 0.025, method="lower")
        high = np.quantile(most[1:], 0.975, method="higher")

    rival_arrives, arrives = np.isfinite([rival_latest[0], latest[0]])
    if rival_arrives and arrives:
        estimate = rival_latest[0] / latest[0]
        return Interval(estimate, min(low, estimate), max(high, estimate))
    if arrives:
        return LowerBound(least[0], min(low, least[0]), np.inf)
    if rival_arrives:
        return UpperBound(most[0], 0.0, max(high, most[0]))
    return NO_DATA


def times(ratio: Interval, unit: str = " times") -> str:
    """A speed-up and its interval, in words."""
    if np.isnan(ratio.estimate):
        return "no rows"
    estimate, low, high = (f"{x:.0f}" if x >= 19.95 else f"{x:.1f}" if x >= 0.1 else f"{x:.1g}" for x in ratio)
    bound = {LowerBound: "at least ", UpperBound: "at most "}.get(type(ratio), "")
    if ratio.low > 0:
        interval = f"{low} to {high}" if np.isfinite(ratio.high) else f"{low} or more"
    else:
        interval = f"{high} or less" if np.isfinite(ratio.high) else "too noisy for an interval"
    return f"{bound}{estimate}{unit} ({interval})"
