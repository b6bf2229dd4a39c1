"""The error and the size of each answer, as the iterations go by."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import Plot, caption, styled
from thesis.studies.curves.plots import BAND, lines, scale_of


@styled
def plot_error(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(9, 4.2))
    left, right = figure.subplots(1, 2, sharey=True)
    lines(left, rows, "iterations", "error")
    figure.legend(loc="outside right center")
    lines(
        right,
        rows.assign(seconds=rows.groupby(["method", "iterations"]).seconds.transform("mean").clip(1e-4)),
        "seconds",
        "error",
    )
    left.set(xscale="log", xlabel="iterations", ylabel="test error")
    right.set(xscale="log", xlabel="seconds on one core")
    top = rows["size"][rows.method == "RAND^R"].max()
    return caption(
        figure, f"{scale_of(rows)} Solid: the top {top} of the ranking. Dashed: the most visited path. {BAND}"
    )


@styled
def plot_size(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows[~rows.method.str.endswith("^R")], "iterations", "size")
    ax.set(
        xscale="log",
        xlabel="iterations",
        ylabel="features on the most visited path",
        ylim=(0, max(20, ax.get_ylim()[1])),
    )
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.legend()
    return caption(figure, f"{scale_of(rows)} {BAND}")
