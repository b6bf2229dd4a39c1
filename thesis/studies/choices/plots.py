"""A statement's quantity over the whole range of one of our choices."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from thesis.common.style import GREY, LINES, Plot, caption, look, styled
from thesis.common.symbols import typeset
from thesis.evaluation.statistics import REPEATS
from thesis.studies.overview.plots import HOLDS
from thesis.studies.verdicts import STATED


@styled
def plot(panels: Sequence[tuple[str, pd.DataFrame, float | None]]) -> Figure:
    """Each panel is the name of a choice, its rows from `tables.sweep`, and our own value, if we took just one."""
    lines = -(-len(panels) // 2)
    figure = Plot(figsize=(8.5, 0.3 + 2.7 * lines))
    for ax, (choice, swept, ours) in zip(figure.subplots(lines, 2).ravel(), panels, strict=False):
        statement = swept.statement.iloc[0]
        rule, threshold = statement.rule, statement.rule.threshold * statement.rule.scale
        if rule.log:
            ax.set_ylim(swept.estimate.min() / 5, 3 * max(swept.estimate.max(), threshold))
        for case, own in swept.groupby(swept.statement.map(lambda s: s.case), sort=False):
            estimate, low, high = rule.scale * own[["estimate", "low", "high"]].T.to_numpy()
            style = look(case.split(",")[0]) | {"label": typeset(case)} if case else LINES[2]
            (line,) = ax.plot(own.choice, estimate, **style)
            if rule.log:  # a speed-up's interval can be open at either end
                low, high = np.clip([low, high], *ax.get_ylim())
            ax.fill_between(own.choice, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        ax.set(xscale="log", yscale="log" if rule.log else "linear", xlabel=typeset(choice))
        for axis in [ax.xaxis, ax.yaxis][: 1 + rule.log]:
            axis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
            axis.set_major_formatter(FormatStrFormatter("%g"))
        ax.axhline(threshold, color="black", linewidth=1)
        ax.margins(y=0.15)
        limits = ax.get_ylim()
        ax.axhspan(threshold, limits[int(rule.below == np.inf)], color=HOLDS, zorder=0)
        ax.set_ylim(limits)
        if ours is not None:
            ax.axvline(ours, color=GREY, linestyle=":")
        ax.set_ylabel(typeset(textwrap.fill(rule.quantity, 30)), fontsize=9)
        source = "Slide" if statement.kind == STATED else "Inferred from slide"
        ax.set_title(textwrap.fill(f"{source} {statement.slide}. {statement.claim}", 52), fontsize=9, loc="left")
        if statement.case:
            ax.legend(frameon=True, edgecolor="none", framealpha=0.9)
    text = "Each statement's quantity, as one of our choices varies. "
    text += f"Bands are 95% intervals over {REPEATS.name}. The statement holds on the shaded side."
    if any(swept.statement.iloc[0].rule.log for _, swept, _ in panels):
        text += " A band that reaches the top has no upper end, and its point may be only a lower bound."
    return caption(figure, text + " The dotted vertical line is our choice." * any(ours for *_, ours in panels))
