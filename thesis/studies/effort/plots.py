"""Slides 48, 49 and 61: the challenge, the cost, and what more iterations buy."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import Plot, caption, styled
from thesis.evaluation.statistics import OVERLAP, data_name, margin, of_data, percent
from thesis.studies.curves.plots import BAND, FUSE, lines, scale_of
from thesis.studies.verdicts import UNTESTABLE, Claim, verdict

SLIDE_48 = [
    ("Madelon", "FSPP2 (Shen et al. 2008)", "hidden test set", "6.22%", "1", 12, "0"),
    ("Madelon", "D-FUSE^R (thesis)", "hidden test set", "6.50%", "24", 18, "0"),
    ("Arcene", "Bayes-NN-red (Neal and Zhang 2006)", "hidden test set", "7.20%", "1", 100, "0"),
    ("Arcene", 'D-FUSE^R, "on all" (thesis)', "hidden test set", "8.42%", "3", 500, "34"),
    ("Arcene", "D-FUSE^R (thesis)", "hidden test set", "9.42%", "8", 500, "0"),
]
NEAR = 0.02  # a search has arrived when its error stays within this of RAND^R's final one


def _balanced(runs: pd.DataFrame) -> str:
    """The mean over runs, with the 95% interval that the size of the test set gives."""
    sides = [(runs[f"wrong_{s}"].mean() / runs[s].mean(), runs[s].mean()) for s in ("positives", "negatives")]
    half = 1.96 * np.sqrt(sum(rate * (1 - rate) / size for rate, size in sides)) / 2
    return f"{50 * (sides[0][0] + sides[1][0]):.1f}% ± {100 * half:.1f}"


def _probes(runs: pd.DataFrame) -> str:
    return ", ".join(f"{count:.0f}" for count in runs.probes.dropna())


def nips_table(rows: pd.DataFrame) -> pd.DataFrame:
    ours = [
        (
            data_name(runs),
            f"{method} (ours, {len(runs)} seeds)",
            "validation set",
            _balanced(runs),
            "",
            size,
            _probes(runs),
        )
        for (_, method, size), runs in rows.groupby(["data", "method", "size"], sort=False)
    ]
    columns = ["data", "entry", "tested on", "balanced error", "rank", "features", "irrelevant"]
    table = pd.DataFrame(SLIDE_48 + ours, columns=columns)
    return table.sort_values("data", key=lambda names: names.str.endswith("Arcene"), kind="stable")


def nips_claim(rows: pd.DataFrame) -> Claim:
    madelon, arcene = (of_data(rows[rows.method == FUSE[0]], name) for name in ("madelon", "arcene"))
    return Claim(
        "nips-table",
        48,
        "D-FUSE^R scores 6.50% on Madelon with 18 features and no probe, and 9.42% on Arcene with 500.",
        f"On the validation sets: Madelon {_balanced(madelon)}, with no probe in {(madelon.probes == 0).sum()} of "
        f"{len(madelon)} seeds; Arcene {_balanced(arcene)}",
        UNTESTABLE,
        "The challenge's test labels are not public, so our figures come from another test set.",
    )


def cost_table(speed: pd.DataFrame) -> pd.DataFrame:
    ours = speed[speed.what == "iteration"]
    rows = [(f"{r.search}, {r.iterations:,.0f} iterations", r.machine, f"{r.seconds:.0f} s") for r in ours.itertuples()]
    return pd.DataFrame(
        [("the thesis (slide 49)", "a machine of 2010", "45 minutes"), *rows],
        columns=["run", "machine", "time"],
    )


def cost_claim(speed: pd.DataFrame) -> Claim:
    ours = speed[speed.what == "iteration"]
    times = ", ".join(f"{row.search} {row.seconds:.0f} s" for row in ours.itertuples())
    return Claim(
        "cost",
        49,
        "A search of Madelon takes 45 minutes.",
        f"{times}, one run each on one core of: {ours.machine.iloc[0]}",
        UNTESTABLE,
        "The thesis's machine and code are not available, so no speed-up is claimed.",
    )


@styled
def plot_error(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(9, 4.2))
    left, right = figure.subplots(1, 2, sharey=True)
    lines(left, rows, "iterations", "error")
    figure.legend(loc="outside right center")
    lines(
        right,
        rows.assign(seconds=rows.groupby(["method", "iterations"]).seconds.transform("mean")),
        "seconds",
        "error",
    )
    left.set(xscale="log", xlabel="iterations", ylabel="test error")
    right.set(xscale="log", xlabel="seconds on one core")
    return caption(figure, f"{scale_of(rows)} Solid: the top 20 of the ranking. Dashed: the most visited path. {BAND}")


@styled
def plot_size(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows[~rows.method.str.endswith("^R")], "iterations", "size")
    ax.set(xscale="log", xlabel="iterations", ylabel="features on the most visited path", ylim=(0, 20))
    ax.set_yticks(range(0, 21, 5))
    ax.legend()
    return caption(figure, f"{scale_of(rows)} {BAND}")


def _arrivals(rows: pd.DataFrame, unit: str, splits: np.ndarray) -> dict[str, float]:
    """When each mean curve last crosses the goal, interpolated on a logarithmic axis; infinity if never."""
    means = (
        rows.set_index("split")
        .loc[splits]
        .groupby(["method", "iterations"], as_index=False)[["error", "seconds"]]
        .mean()
    )
    goal, found = means[means.method == "RAND^R"].error.iloc[-1] + NEAR, {}
    for method in rows.method.unique():
        error, effort = means[means.method == method][["error", unit]].to_numpy().T
        last = max(np.flatnonzero(error > goal), default=0)
        span = [min(last + 1, len(error) - 1), last]
        crossing = np.exp(np.interp(goal, error[span], np.log(effort[span].clip(1e-5))))
        found[method] = float(crossing) if error[-1] <= goal else np.inf
    return found


def _speedups(rows: pd.DataFrame, unit: str) -> dict[str, np.ndarray]:
    """RAND^R's effort over each other method's: the estimate, then a 95% bootstrap interval over splits."""
    splits, rng = rows.split.unique(), np.random.default_rng(0)
    draws = [_arrivals(rows, unit, s) for s in (splits, *rng.choice(splits, (200, len(splits))))]
    ratios = {m: np.array([draw["RAND^R"] / draw[m] for draw in draws]) for m in draws[0] if m != "RAND^R"}
    return {m: np.r_[r[0], np.quantile(r[1:], [0.025, 0.975])] for m, r in ratios.items()}


def _times(ratio: np.ndarray) -> str:
    return f"{ratio[0]:.1f} times ({ratio[1]:.1f} to {ratio[2]:.1f})"


def speedup_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = {
        f"sooner than RAND^R, in {unit}": {m: _times(r) for m, r in _speedups(rows, unit).items()}
        for unit in ("iterations", "seconds")
    }
    return pd.DataFrame(table).reset_index(names="method")


def error_claim(rows: pd.DataFrame) -> Claim:
    counted, clocked = _speedups(rows, "iterations"), _speedups(rows, "seconds")
    return Claim(
        "effort-error",
        61,
        "FUSE^R is 10 times faster than RAND^R.",
        "; ".join(f"{m} {_times(counted[m])} in iterations, {_times(clocked[m])} in seconds" for m in FUSE),
        verdict(*(any(ratio[side] >= least for ratio in counted.values()) for side, least in ((0, 10), (1, 1)))),
        "To come within 2 points of RAND^R's final error, a FUSE^R needs (1) a tenth of its iterations, "
        "(2) fewer at all, by the lower end of the interval.",
    )


def size_claim(rows: pd.DataFrame) -> Claim:
    last = rows[rows.iterations == rows.iterations.max()]
    size, error = (last.pivot(index="split", columns="method", values=v) for v in ("size", "error"))
    gaps = {m: error[m] - error[f"{m}^R"] for m in ("D-FUSE", "C-FUSE")}
    return Claim(
        "effort-size",
        61,
        "The most visited path keeps too few features.",
        "; ".join(
            f"{m} keeps {size[m].mean():.1f} ± {margin(size[m]):.1f}, "
            f"with an error {percent(gap, OVERLAP)} above its ranking's"
            for m, gap in gaps.items()
        ),
        verdict(*(size[m].mean() < 20 and gap.mean() > margin(gap) for m, gap in gaps.items())),
        "For (1) D-FUSE and (2) C-FUSE, the path is shorter than 20 and has a higher error than the top 20 of "
        "the same search, plain p < 0.05.",
    )
