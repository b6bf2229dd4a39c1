"""The error curves, and the gaps between them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import COLOURS, GREY, MARKERS, Plot, caption, styled
from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, REPEATS, Design, data_name
from thesis.studies.reproduction.curves.claims import FUSE, WORLDS


def band(ax: Axes, values: pd.DataFrame, design: Design, method: str, style: str = "-") -> None:
    """The mean of each column of `values`, whose rows are splits, and its interval."""
    mean, low, high = np.transpose([design.interval(values[x]) for x in values])
    ax.plot(values.columns, mean, style, color=COLOURS[method], marker=MARKERS[method], label=method)
    ax.fill_between(values.columns, low, high, color=COLOURS[method], alpha=0.15, linewidth=0)


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str, design: Design) -> None:
    """One line for each method, with its band. The most visited paths are dashed."""
    for method, own in rows.groupby("method", sort=False):
        style = "--" if method in ("D-FUSE", "C-FUSE") and y == "error" else "-"
        band(ax, own.pivot(index="split", columns=x, values=y), design, method, style)


def scale_of(rows: pd.DataFrame, design: Design) -> str:
    scale = f"{data_name(rows)}, {rows.split.nunique()} splits, {rows.iterations.max():,.0f} iterations."
    return f"{scale} Bands are 95% intervals over {design.name}."


@styled
def plot(rows: pd.DataFrame, design: Design = REPEATS) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows, "size", "error", design)
    ax.set(xlabel="number of top-ranked features", ylabel="test error", title=data_name(rows), xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")
    return caption(figure, scale_of(rows, design))


def gaps_by_size(rows: pd.DataFrame, method: str, baseline: str) -> pd.DataFrame:
    """In points, with a row for each split and a column for each size."""
    errors = rows.pivot(index="split", columns=["method", "size"], values="error")
    return 100 * (errors[method] - errors[baseline])


@styled
def plot_gaps(rows: pd.DataFrame, drawn: pd.DataFrame | None = None) -> Figure:
    """FUSE^R against both baselines at every size: on these data above, and on new data below."""
    figure = Plot(figsize=(9, 5.6))
    axes = figure.subplots(2, 2, sharex=True, sharey=True)
    new = (rows, CORRECTED) if drawn is None else (drawn, INDEPENDENT)
    for pair, (own, design), question in zip(axes, [(rows, REPEATS), new], ("these data", "new data"), strict=True):
        for ax, baseline in zip(pair, WORLDS, strict=True):
            for method in FUSE:
                band(ax, gaps_by_size(own, method, baseline), design, method)
            ax.axhline(0, color=GREY, linewidth=1)
            ax.set(title=f"Against {baseline}, on {question}", xlabel="number of top-ranked features")
            ax.set(ylabel="difference in error (points)")
            ax.label_outer()
    axes[0, 1].legend()
    below = CORRECTED.name if drawn is None else f"{drawn.split.nunique()} fresh draws of the recipe"
    return caption(
        figure, f"{scale_of(rows, REPEATS)} In the lower row they are over {below}. Below 0, FUSE is better."
    )
