"""The statements that did not reproduce, judged again under each other choice."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import OVERLAP, Interval, mean_interval
from thesis.studies.choices.units import OURS
from thesis.studies.curves.claims import FUSE, beats_cfs, drops_redundant
from thesis.studies.curves.tables import by_split
from thesis.studies.effort.claims import ten_times
from thesis.studies.effort.speedup import speedup
from thesis.studies.verdicts import Finding, points, shown


def _by_choice(choices: Iterable[str], judge: Callable[[str, str], Finding | None]) -> pd.DataFrame:
    """A row for each choice, with our figure and the verdict for both heuristics."""
    rows = []
    for choice in choices:
        row = {"choice": choice}
        for method in FUSE:
            found = judge(choice, method)
            row |= {method: found.ours if found else "", f"verdict on {method[0]}": found.verdict if found else ""}
        rows.append(row)
    return pd.DataFrame(rows)


def arcene(choices: pd.DataFrame, curves: pd.DataFrame, column: str) -> pd.DataFrame:
    """Slide 46's statement on "redundancy" or on "error", against the baselines of the same splits."""
    size = 20 if column == "redundancy" else 100
    baselines = curves[~curves.method.isin(FUSE) & curves.split.isin(choices.split)]

    def judge(choice: str, method: str) -> Finding | None:
        own = choices[(choices.choice == choice) & (choices.method == method)]
        if own.empty:
            return None
        rows = pd.concat([own.assign(size=size), baselines])
        values = by_split(rows, size, column)
        if column == "redundancy":
            return drops_redundant(method, size, rows)._replace(ours=shown(mean_interval(values[method])))
        return beats_cfs(method, rows)._replace(ours=points(mean_interval(values[method] - values["CFS"], OVERLAP)))

    return _by_choice(choices.choice.unique(), judge)


def redundancy_by_size(curves: pd.DataFrame) -> pd.DataFrame:
    """The statement on redundancy, with other numbers of top features."""
    sizes = {f"top {size}": size for size in (5, 10, 20, 50, 100, 200)}

    def judge(choice: str, method: str) -> Finding:
        values = by_split(curves, sizes[choice], "redundancy")
        excess = mean_interval(values[method] - values[["CFS", "Random Forest"]].mean(axis=1))
        return drops_redundant(method, sizes[choice], curves)._replace(ours=shown(excess, "{:+.2f}"))

    return _by_choice(sizes, judge)


def madelon(choices: pd.DataFrame) -> pd.DataFrame:
    """The speed-up over RAND^R, to come within one probe of its final count. RAND^R shares any change of reward."""
    rows = choices.assign(iterations=choices.snapshot)
    rand = rows[rows.method == "RAND^R"]

    def judge(choice: str, method: str) -> Finding | None:
        own = rows[(rows.choice == choice) & (rows.method == method)]
        rival = rand[rand.choice == (choice if choice in set(rand.choice) else OURS)]
        return None if own.empty else ten_times(speedup(pd.concat([own, rival]), method, loss="probes", near=1))

    return _by_choice(rows.choice.unique(), judge)


def _widened(ratio: Interval, splits: int) -> Interval:
    """A ratio's interval, stretched on a logarithmic axis as the correction for overlapping folds stretches one."""
    if not ratio.estimate > 0 or np.isinf(ratio.low):
        return ratio
    return Interval(*ratio.estimate * (np.array(ratio) / ratio.estimate) ** np.sqrt(1 + splits * OVERLAP))


def yardsticks(effort: pd.DataFrame) -> pd.DataFrame:
    """The speed-up over RAND^R, under other readings of "10 times faster"."""
    readings: dict[str, Callable[[str], Interval]] = {
        "within 2 points (ours)": lambda method: speedup(effort, method),
        "within 0.5 points": lambda method: speedup(effort, method, near=0.005),
        "within 5 points": lambda method: speedup(effort, method, near=0.05),
        "within 10 points": lambda method: speedup(effort, method, near=0.1),
        "in seconds": lambda method: speedup(effort, method, effort="seconds"),
        "interval widened for overlapping folds": lambda m: _widened(speedup(effort, m), effort.split.nunique()),
        "the path, in place of the top 20": lambda method: speedup(effort, method.removesuffix("^R")),
        "the path, within 0.5 points": lambda method: speedup(effort, method.removesuffix("^R"), near=0.005),
    }
    return _by_choice(readings, lambda choice, method: ten_times(readings[choice](method)))
