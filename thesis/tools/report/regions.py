"""Plots of a fitted `LocalSelector`."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.tools.report.plots import label

if TYPE_CHECKING:
    from thesis.tools.local.estimator import LocalSelector

_MOST_COLUMNS = 30  # that fit across the page


@styled
def plot_regions(local: LocalSelector) -> Figure:
    """A line for each region, with the order in which it reads its columns."""
    regions = local.regions_
    columns = list(dict.fromkeys(name for own in regions.features for name in own))
    rules = [textwrap.wrap(f"{row.rule} ({row.share:.0%})", 42) for row in regions.itertuples()]
    figure = Plot(figsize=(8.5, 1.7 + 0.22 * len(rules) * max(2, *map(len, rules))))
    ax, shown = figure.subplots(), columns[:_MOST_COLUMNS]
    for row, own in enumerate(regions.features):
        for turn, name in enumerate(own, 1):
            if name in shown:
                ax.plot(shown.index(name), row, "s", color=BLUE, markersize=min(20, 330 / len(shown)))
                ax.text(shown.index(name), row, str(turn), color="white", ha="center", va="center", fontsize=8)
    names = [label(name if isinstance(name, str) else f"x{name}", 20) for name in shown]
    ax.set_xticks(range(len(shown)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(rules)), ["\n".join(label(line, 42) for line in lines) for lines in rules], fontsize=9)
    ax.set(xlim=(-0.6, len(shown) - 0.4), ylim=(len(rules) - 0.5, -0.5))
    ax.set_title("What each region reads", loc="left")
    more = f" Only the first {len(shown)} of {len(columns)} columns are shown." * (len(shown) < len(columns))
    return caption(figure, f"A region's rule and share of the rows, and the order in which it reads its columns.{more}")


@styled
def plot_costs(local: LocalSelector) -> Figure:
    """The held-out score against the mean cost of a row, with regions and without."""
    figure = Plot(figsize=(7.5, 3.8))
    ax = figure.subplots()
    for kind, colour, name in (("global", GREY, "one subset for all rows"), ("local", BLUE, "with regions")):
        own = local.curve_[local.curve_.kind == kind]
        ax.plot(own.cost, np.maximum.accumulate(own.score), "o-", color=colour, markersize=4, label=name)
    ax.axvline(local.mean_cost_, color=RED, linestyle="--", label="chosen")
    ax.set(xlabel="mean cost of a row", ylabel="share of the target explained")
    ax.set_title("Score against cost", loc="left")
    ax.legend()
    return caption(
        figure, "The best score at each cost or less. These held-out scores chose the regions, so do not quote them."
    )
