"""The error and the size of each answer, as the iterations go by."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import RED, Plot, caption, styled
from thesis.evaluation.statistics import Design
from thesis.studies.reproduction.curves.plots import lines, scale_of
from thesis.studies.reproduction.effort.speedup import NEAR


@styled
def plot_error(rows: pd.DataFrame, design: Design) -> Figure:
    """The rankings on the left, and the most visited paths on the right. RAND^R is in both."""
    figure, rand, ranked = Plot(figsize=(8, 3.9)), rows.method == "RAND^R", rows.method.str.endswith("^R")
    goal = rows.error[rand & (rows.iterations == rows.iterations.max())].mean() + NEAR
    panels = {f"The top {rows['size'][rand].max()} of the ranking": ranked, "The most visited path": rand | ~ranked}
    for ax, (title, drawn) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        lines(ax, rows[drawn], "iterations", "error", design)
        ax.axhline(goal, color=RED, linewidth=0.8, label="target")
        ax.set(xscale="log", xlabel="iterations", ylabel="test error", title=title)
        ax.legend(loc="lower left", bbox_to_anchor=(0, 0.15))
        ax.label_outer()
    text = f"The test error as the search goes on. The target is {100 * NEAR:g} points above RANDᴿ's last error."
    return caption(figure, f"{text} {scale_of(rows, design)}")


@styled
def plot_size(rows: pd.DataFrame, design: Design) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows[~rows.method.str.endswith("^R")], "iterations", "size", design)
    ax.set(
        xscale="log",
        xlabel="iterations",
        ylabel="features on the most visited path",
        ylim=(0, max(20, ax.get_ylim()[1])),
    )
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.legend()
    return caption(figure, f"The length of the most visited path as the search goes on. {scale_of(rows, design)}")
