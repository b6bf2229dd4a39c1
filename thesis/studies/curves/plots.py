"""The error curves."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import COLOURS, MARKERS, Plot, caption, styled
from thesis.evaluation.statistics import data_name, margin

BAND = "Bands are plain 95% intervals of the mean over splits; folds overlap, so they are narrower than they should be."


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """One line for each method, with its band. The most visited paths are dashed."""
    for method, own in rows.groupby("method", sort=False):
        mean, half = own.groupby(x)[y].mean(), own.groupby(x)[y].agg(margin)
        style = "--" if method in ("D-FUSE", "C-FUSE") and y == "error" else "-"
        ax.plot(mean, style, color=COLOURS[method], marker=MARKERS[method], label=method)
        ax.fill_between(mean.index, mean - half, mean + half, color=COLOURS[method], alpha=0.15, linewidth=0)


def scale_of(rows: pd.DataFrame) -> str:
    return f"{data_name(rows)}, {rows.split.nunique()} splits, {rows.iterations.max():,.0f} iterations."


@styled
def plot(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows, "size", "error")
    ax.set(xlabel="number of top-ranked features", ylabel="test error", title=data_name(rows), xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")
    return caption(figure, f"{scale_of(rows)} {BAND}")
