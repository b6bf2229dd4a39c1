"""The error and the size of each answer, as the iterations go by."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import RED, Plot, caption, styled
from thesis.common.symbols import typeset
from thesis.evaluation.statistics import Design
from thesis.studies.curves.plots import lines, scale_of
from thesis.studies.effort.speedup import NEAR, goal
from thesis.studies.effort.tables import rankings_by_size

_COLUMNS = 3


@styled
def plot_error(rows: pd.DataFrame, design: Design) -> Figure:
    """A panel for each number of features taken from the rankings, and one for the most visited paths."""
    tops = rankings_by_size(rows)
    panels = {f"The top {size}": own for size, own in tops.items()}
    panels["The most visited path"] = rows[~rows.method.str.endswith("^R")]
    height = -(-len(panels) // _COLUMNS)
    figure = Plot(figsize=(9, 0.6 + 2.7 * height))
    axes = figure.subplots(height, _COLUMNS, sharex=True, sharey=True).ravel()
    for ax, (title, own) in zip(axes, panels.items(), strict=False):
        lines(ax, own, "iterations", "error", design)
        ax.set(xscale="log", xlabel="iterations", ylabel="test error", title=title)
        ax.label_outer()
    for ax, own in zip(axes, tops.values(), strict=False):
        for method, dashes in (("D-FUSE^R", "-"), ("C-FUSE^R", "--")):
            label = typeset(f"the goal for {method}")
            ax.axhline(goal(own, method, design), color=RED, linewidth=0.8, linestyle=dashes, label=label)
    for ax in axes[len(panels) :]:
        ax.set_axis_off()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    text = "The test error as the search goes on. The last panel shows the same searches' paths, and not rankings. "
    text += f"A ranking's goal lies {100 * NEAR:g} point above the lowest error that it or RANDᴿ reaches."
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
