"""Every statement's two intervals, against its threshold."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.common.symbols import typeset
from thesis.studies.overview.tables import tested
from thesis.studies.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, Rule

COLOURS = {REPRODUCED: BLUE, NOT_REPRODUCED: RED, INCONCLUSIVE: GREY}
HOLDS = "#f4efdc"  # shades the side of a threshold on which the thesis is right
_QUESTIONS = {"verdict": ("o", "on the thesis's data"), "generalises": ("D", "on new data")}
_COLUMNS = 2


def _limits(values: np.ndarray, rule: Rule) -> np.ndarray:
    """Wide enough for the finite values and the threshold, with a margin."""
    there, back = (np.log, np.exp) if rule.log else (np.asarray, np.asarray)
    bounded = np.isfinite(values) & (values > (0 if rule.log else -np.inf))
    ends = there([*values[bounded], rule.threshold * rule.scale])
    return back([ends.min(), ends.max()] + np.array([-0.12, 0.12]) * (np.ptp(ends) or 1))


def _panel(ax: Axes, cases: pd.DataFrame) -> None:
    rule, slide, topic = cases[["rule", "slide", "topic"]].iloc[0]
    intervals = np.array(cases.intervals.tolist()) * rule.scale
    limits, threshold = _limits(intervals, rule), rule.threshold * rule.scale
    ax.axvspan(threshold, limits[int(rule.below == np.inf)], color=HOLDS, linewidth=0)
    ax.axvline(threshold, color="black", linewidth=1)
    for question, (column, (marker, _)) in enumerate(_QUESTIONS.items()):
        for case, verdict in enumerate(cases[column]):
            (estimate, *ends), y = intervals[case, question], case + 0.4 * question - 0.2
            colour, unbounded = COLOURS.get(verdict, GREY), np.isinf(ends[1])
            ax.plot(np.clip(ends, *limits), [y, y], color=colour, linestyle=":" if unbounded else "-")
            ax.plot(estimate, y, marker, color=colour, markerfacecolor="white" if question else colour)
    ax.set(xscale="log" if rule.log else "linear", xlim=limits, ylim=(len(cases) - 0.4, -0.6))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if rule.log else MaxNLocator(5))
    ax.xaxis.set(minor_locator=NullLocator(), major_formatter=FormatStrFormatter("%g"))
    ax.set_yticks(range(len(cases)), cases.case.map(typeset))
    ax.set_xlabel(typeset(rule.quantity), fontsize=8, labelpad=1)
    ax.set_title(typeset(textwrap.fill(f"Slide {slide}. {topic}", 56)), fontsize=8.5, loc="left")
    ax.tick_params(labelsize=8)
    ax.tick_params(axis="y", length=0)
    ax.grid(visible=False)


@styled
def plot(statements: pd.DataFrame) -> Figure:
    """A panel for each claim that gets a verdict, from the rows of `tables.table`."""
    claims = [cases for _, cases in tested(statements).groupby("topic", sort=False)]
    lines = [claims[start : start + _COLUMNS] for start in range(0, len(claims), _COLUMNS)]
    heights = [0.3 + max(map(len, line)) for line in lines]
    figure = Plot(figsize=(9.5, 0.6 + 0.8 * len(lines) + 0.22 * sum(heights)))
    axes = figure.subplots(len(lines), _COLUMNS, height_ratios=heights, squeeze=False).ravel()
    for ax, cases in zip(axes, claims, strict=False):
        _panel(ax, cases)
    for ax in axes[len(claims) :]:
        ax.set_axis_off()
    keys = [
        Line2D([], [], marker=marker, color="black", markerfacecolor=face, linestyle="", label=label)
        for (marker, label), face in zip(_QUESTIONS.values(), ("black", "white"), strict=True)
    ]
    keys += [Line2D([], [], color=colour, linewidth=3, label=verdict) for verdict, colour in COLOURS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), handlelength=1.5)
    text = "Each statement's quantity, with its 95% interval. The thesis is right on the shaded side of the threshold."
    text += " A dotted interval has no upper end: a method may never reach the goal, or the repeats are too few."
    return caption(figure, text)
