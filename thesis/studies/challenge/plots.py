"""The challenge's table, the cost of a search, and Arcene's learning curve."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import LINES, RED, Plot, caption, styled
from thesis.common.symbols import typeset
from thesis.evaluation.statistics import data_name, error_rate, margin, pivot

THESIS_ON_ARCENE = 0.0942  # slide 48
_OVERLAP = 1 / 9  # test rows over training rows, in 10-fold cross-validation
SLIDE_48 = [
    ("Madelon", "FSPP2 (Shen et al. 2008)", "hidden test set", "6.22%", "1", 12, "0"),
    ("Madelon", "D-FUSE^R (thesis)", "hidden test set", "6.50%", "24", 18, "0"),
    ("Arcene", "Bayes-NN-red (Neal and Zhang 2006)", "hidden test set", "7.20%", "1", 100, "0"),
    ("Arcene", 'D-FUSE^R, "on all" (thesis)', "hidden test set", "8.42%", "3", 500, "34"),
    ("Arcene", "D-FUSE^R (thesis)", "hidden test set", "9.42%", "8", 500, "0"),
]


def balanced_error(runs: pd.DataFrame) -> str:
    """The mean over runs, with the 95% interval that the size of the test set gives."""
    sides = [(runs[f"wrong_{s}"].mean() / runs[s].mean(), runs[s].mean()) for s in ("positives", "negatives")]
    half = 1.96 * np.sqrt(sum(rate * (1 - rate) / size for rate, size in sides)) / 2
    return f"{50 * (sides[0][0] + sides[1][0]):.1f}% ± {100 * half:.1f}"


def _probes(runs: pd.DataFrame) -> str:
    counts = runs.probes.dropna().value_counts().sort_index()
    return ", ".join(
        f"{probes:.0f} in {seeds} runs" if seeds > 1 else f"{probes:.0f} in one run" for probes, seeds in counts.items()
    )


def nips_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Slide 48's entries, with ours among them."""
    ours = [
        (
            data_name(runs),
            f"{method} (ours, {len(runs)} runs)",
            "validation set",
            balanced_error(runs),
            "",
            size,
            _probes(runs),
        )
        for (_, method, size), runs in rows.groupby(["data", "method", "size"], sort=False)
    ]
    columns = ["data", "entry", "tested on", "balanced error", "rank", "features", "irrelevant"]
    table = pd.DataFrame(SLIDE_48 + ours, columns=columns)
    return table.sort_values("data", key=lambda names: names.str.endswith("Arcene"), kind="stable")


def cost_table(rows: pd.DataFrame) -> pd.DataFrame:
    ours = [
        (f"{r.search}, {r.iterations:,} iterations, on one core, with the others idle", r.machine, f"{r.seconds:.0f} s")
        for r in rows.itertuples()
    ]
    return pd.DataFrame(
        [("the thesis (slide 49)", "a machine of 2010", "45 minutes"), *ours], columns=["run", "machine", "time"]
    )


def learning_table(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(training=rows.rows.map("{} training rows".format))
    return pivot(rows, "method", "training", rows.groupby(["method", "training"]).error.agg(error_rate, _OVERLAP))


@styled
def plot_learning(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    for shift, line, (method, own) in zip((0, 2, -2), LINES, rows.groupby("method", sort=False), strict=False):
        errors = own.groupby("rows").error
        half = errors.agg(margin, _OVERLAP)
        ax.errorbar(half.index + shift, errors.mean(), half, **line, elinewidth=0.8, label=typeset(method))
    ax.axhline(THESIS_ON_ARCENE, color=RED, linewidth=0.8, label="the thesis, on the hidden test set")
    ax.set(xlabel="training rows", ylabel="balanced test error", ylim=(0, None), xticks=rows.rows.unique())
    figure.legend(loc="outside upper center", ncols=2)
    scale = f"{data_name(rows)}, {rows.split.nunique()} folds, {rows.iterations.max():,} iterations, top 500 features."
    bars = "Bars are 95% intervals, corrected for the overlap of folds."
    return caption(figure, f"Error against the number of training rows. {scale} {bars}")
