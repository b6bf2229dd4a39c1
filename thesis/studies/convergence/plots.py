"""Regret against iterations."""

import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import Plot, caption, look, styled
from thesis.evaluation.statistics import margin, pivot

SOLVED = 0.01  # a regret below this counts as none: it is a tenth of the noise of one reward
_ANSWERS = ("D-FUSE", "C-FUSE", "RAND^R")


@styled
def plot(rows: pd.DataFrame, *others: str) -> Figure:
    """The most visited path of D-FUSE and of C-FUSE, and the ranking of RAND, which has no path; and `others`."""
    figure, families = Plot(figsize=(8.5, 3.1)), rows.groupby("family", sort=False)
    for ax, (family, own) in zip(figure.subplots(1, len(families), sharey=True), families, strict=True):
        for method in (*_ANSWERS, *others):
            regret = own[own.method == method].groupby("snapshot").regret
            mean, half = regret.mean(), regret.agg(margin)
            colour = ax.semilogx(mean, **look(method, others))[0].get_color()
            ax.fill_between(mean.index, (mean - half).clip(0), mean + half, color=colour, alpha=0.15, linewidth=0)
        ax.set(title=family, xlabel="iterations", ylabel="mean regret")
        ax.label_outer()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=len(_ANSWERS) + len(others))
    scale = f"{rows.problem.nunique()} lattices of {rows.features.min()} to {rows.features.max()} features"
    text = f"The regret as the search goes on, over {scale} in each panel."
    return caption(figure, f"{text} Bands are 95% intervals. RANDᴿ's ranking is cut at its best length.")


def solved(rows: pd.DataFrame) -> pd.DataFrame:
    """In how many problems each answer is optimal, or within `SOLVED` of it, at the last iteration."""
    last = rows[rows.snapshot == rows.snapshot.max()].sort_values("method", key=lambda m: m.str.len(), kind="stable")
    cells = last.groupby(["method", "family"]).regret.agg(lambda regret: f"{sum(regret < SOLVED)} of {len(regret)}")
    return pivot(last, "method", "family", cells)
