"""The collapse, the test on new concepts, and the diagrams of six rankers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import BLUE, GREEN, GREY, LINES, ORANGE, PINK, RED, SKY, Plot, caption, styled
from thesis.common.symbols import plain_label, typeset
from thesis.evaluation.statistics import share_interval
from thesis.studies.recovery.findings import at_checkpoints
from thesis.studies.recovery.rivals import MAP_Q, RANKERS
from thesis.studies.recovery.units import BASE

_AXIS = "order parameter Λ"
_SUCCESS = "share of searches that succeed"
_LOOKS = {"method": BLUE, "columns": RED, "rows": GREEN, "noise": PINK, "q": ORANGE}
_WORDS = {"method": "{}", "columns": "{} columns", "rows": "{} rows", "noise": "{:.0%} noise", "q": "q = {}"}


@styled
def collapse(rows: pd.DataFrame) -> Figure:
    """The same curves against the iterations, and against the order parameter. Each control parameter has a colour."""
    figure, used = Plot(figsize=(8.5, 4.3)), list[str]()
    raw, collapsed = figure.subplots(1, 2, sharey=True)
    for values, own in at_checkpoints(rows).groupby(list(BASE), sort=False):
        changed = {name: value for name, value in zip(BASE, values, strict=True) if value != BASE[name]}
        colour = _LOOKS[next(iter(changed))] if changed else "black"
        label = ", ".join(_WORDS[name].format(value) for name, value in changed.items()) or "the base"
        line = LINES[used.count(colour) % len(LINES)] | {"color": colour, "markersize": 4}
        used.append(colour)
        curve = own.groupby("iterations").agg(found=("found", "mean"), order=("order", "median"))
        raw.semilogx(curve.found, **line, label=label)
        collapsed.semilogx(curve.order, curve.found, **line)
    raw.set(xlabel="iterations", ylabel=_SUCCESS, title="apart")
    collapsed.set(xlabel=_AXIS, title="collapsed", xlim=(1e-2, 1e2))
    collapsed.axvline(1, color=GREY, linewidth=1)
    figure.legend(*raw.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    base = ", ".join(_WORDS[name].format(value) for name, value in BASE.items())
    count = rows.groupby(list(BASE)).size().min()
    return caption(figure, f"Each curve is of {count} searches, each on a table of its own. The base is: {base}.")


@styled
def calibration(searches: pd.DataFrame) -> Figure:
    """The share of searches that succeed, in steps of half a decade, above their number."""
    figure = Plot(figsize=(6.5, 4))
    ax, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    steps = (np.floor(2 * np.log10(searches.order.clip(1e-3, 999))) + 0.5) / 2
    counts = searches.found.groupby(10**steps).agg(["sum", "size"])
    share, low, high = np.transpose([share_interval(*row) for row in counts.to_numpy()])
    ax.errorbar(counts.index, share, np.abs([share - low, high - share]), color=BLUE, marker="o", capsize=2)
    ax.axvline(1, color=GREY, linewidth=1)
    ax.set(xscale="log", ylabel=_SUCCESS)
    below.bar(counts.index, counts["size"], width=0.8 * counts.index, color=SKY)
    below.set(xlabel=_AXIS, ylabel="searches")
    concepts = searches.method.nunique()
    scale = f"Success in {len(searches):,} searches, on {concepts} concept{'s' * (concepts > 1)}"
    return caption(figure, f"{scale}, with 95% intervals. The first and last bins also hold the searches beyond them.")


@styled
def maps(rows: pd.DataFrame) -> Figure:
    """A row of diagrams for each concept. On FUSE's, a dot marks the cells whose median order parameter is above 1."""
    concepts = rows.groupby("method", sort=False)
    figure = Plot(figsize=(8.5, 0.8 + 1.6 * len(concepts)))
    grid = figure.subplots(len(concepts), len(RANKERS), sharex=True, sharey=True, squeeze=False)
    for axes, (concept, own) in zip(grid, concepts, strict=True):
        for ax, ranker in zip(axes, RANKERS, strict=True):
            shares = own.pivot_table(ranker, "rows", "columns")
            image = ax.imshow(shares, vmin=0, vmax=1, origin="lower", aspect="auto")
            ax.set_xticks(range(shares.shape[1]), shares.columns, rotation=90)
            ax.set_yticks(range(len(shares)), shares.index)
            ax.set(xlabel="columns", ylabel=f"{plain_label(str(concept))}\nrows")
            ax.grid(False)
            ax.label_outer()
        above = np.argwhere(own.pivot_table("foretold", "rows", "columns", "median") > 1)
        axes[0].plot(above[:, 1], above[:, 0], "o", color="white", markeredgecolor="black", markersize=4)
    for ax, ranker in zip(grid[0], RANKERS, strict=True):
        ax.set_title(typeset(ranker))
    figure.colorbar(image, ax=grid, label="share of successes", aspect=10 * len(concepts))
    tables = rows.groupby(["method", "rows", "columns"]).size().min()
    effort = f"The searches have {rows.iterations.max():,} iterations, and FUSE has q = {MAP_Q}."
    return caption(figure, f"A cell has {tables} tables, without noise. {effort} A dot marks a median Λ above 1.")


@styled
def lasso_line(rows: pd.DataFrame) -> Figure:
    figure, targets = Plot(figsize=(8, 3.2)), rows.groupby("target", sort=False)
    for ax, (target, own) in zip(figure.subplots(1, len(targets), sharey=True), targets, strict=True):
        for line, ((columns, relevant), one) in zip(LINES, own.groupby(["columns", "relevant"]), strict=False):
            ax.plot(one.ratio, one.found / one.problems, **line, label=f"k = {relevant} of p = {columns}")
        ax.axvline(1, color=GREY, linewidth=1)
        ax.set(title=f"the target is {target}", xlabel="rows over 2k ln(p - k)", ylabel="share of successes")
        ax.label_outer()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return caption(
        figure, f"How often the first k columns on the Lasso's path are the true ones, in {rows.problems.max()} tables."
    )
