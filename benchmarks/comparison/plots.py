"""The benchmark's figures."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common import style
from thesis.common.style import Plot, caption, styled
from thesis.common.symbols import typeset
from thesis.evaluation.statistics import margin

from . import real_tables
from .methods import OURS
from .real import SIZES, features_at

_ACROSS = 5
# Each method's colour and marker. Methods of one family share the colour.
LOOKS = {
    OURS: (style.BLUE, "o"),
    "D-FUSE^R": (style.SKY, "s"),
    "ANOVA": (style.GREY, "v"),
    "Random Forest": (style.GREEN, "P"),
    "Boruta": (style.GREEN, "X"),
    "Lasso": (style.PINK, "d"),
    "mRMR": (style.ORANGE, "^"),
    "LightGBM": ("#000000", "*"),
    "TuRF": (style.RED, "<"),
    "ReliefF": (style.RED, ">"),
    "MultiSURF": (style.RED, "p"),
}


def _look(method: str) -> dict[str, Any]:
    colour, marker = LOOKS[method]
    return {"color": colour, "marker": marker, "linewidth": 2.5 if method == OURS else 1.1, "label": typeset(method)}


@styled
def plot_ranks(rows: pd.DataFrame) -> Figure:
    """Mean rank against the number of features, in each group of tables."""
    parts = {label: part for label, part in real_tables.groups(rows).items() if "all" not in label}
    figure = Plot(figsize=(2.5 + 2.7 * len(parts), 3.7))
    for ax, (label, part) in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts.items(), strict=True):
        ranks = [real_tables.ranks(part, size) for size in SIZES]
        for method in ranks[0]:
            bars = [margin(own[method]) for own in ranks] if method == OURS else None
            ax.errorbar(SIZES, [own[method].mean() for own in ranks], bars, **_look(method))
        ax.set(xscale="log", xlabel="features", ylabel="mean rank (1 is best)", title=label, ylim=(0.8, 6.2))
        ax.set_xticks(SIZES, SIZES)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
    text = "Methods are ranked by the judges' mean loss. The bars are 95% intervals across tables."
    return caption(figure, f"{text} {real_tables.scale_of(rows)}")


@styled
def plot_curves(rows: pd.DataFrame) -> Figure:
    """Each table's loss against the number of features."""
    tables = real_tables.answered(rows[rows["method"] != "TuRF"]).groupby("table", sort=False)
    down, lines = -(-len(tables) // _ACROSS), {}
    figure = Plot(figsize=(10, 1 + 1.55 * down))
    for place, (table, own) in enumerate(tables, 1):
        ax, sizes = figure.add_subplot(down, _ACROSS, place), [features_at(s, own["columns"].max()) for s in SIZES]
        for method, losses in own.pivot_table("loss", "size", "method", sort=False).items():
            (lines[method],) = ax.plot(sizes, 100 * losses, markersize=3, **_look(method))
        ax.set_xscale("log")
        ticks = [size for size, more in pairwise([*sizes, np.inf]) if more > 1.3 * size]  # or labels would overlap
        ax.set_xticks(ticks, [f"{size:.0f}" for size in ticks], fontsize=7)
        ax.minorticks_off()
        ax.set_title(table, fontsize=9)
    figure.legend(handles=list(lines.values()), loc="outside upper center", ncols=4)
    figure.supylabel("held-out loss (%)", fontsize=10)
    return caption(figure, f"The judges' mean loss against the number of features. {real_tables.scale_of(rows)}")


@styled
def plot_parity(rows: pd.DataFrame) -> Figure:
    """For each order, the seeds in which each method found the parity, by the number of columns."""
    orders = rows["order"].unique()
    figure = Plot(figsize=(2 + 4.5 * len(orders), 2.6))
    methods, widths = rows["method"].unique(), np.sort(rows["columns"].unique())
    for ax, order in zip(figure.subplots(1, len(orders), sharey=True, squeeze=False)[0], orders, strict=True):
        cells = rows[rows["order"] == order].groupby(["method", "columns"])["found"]
        found, tried = (c.unstack().reindex(index=methods, columns=widths) for c in (cells.sum(), cells.count()))
        ax.imshow(found / tried, vmin=0, vmax=1, aspect="auto")
        for (i, j), share in np.ndenumerate(found / tried):
            if not np.isnan(share):
                text = f"{found.iloc[i, j]:.0f}/{tried.iloc[i, j]:.0f}"
                ax.text(j, i, text, ha="center", va="center", color="black" if share > 0.5 else "white")
        ax.set_xticks(range(len(widths)), widths)
        ax.set_yticks(range(len(methods)), methods)
        ax.set(xlabel="columns", title=f"parity of order {order}", facecolor="#eeeeee")
        ax.grid(visible=False)
    failed = rows[~rows["found"]].groupby("method", sort=False)["seconds"].median()
    return caption(
        figure,
        f"In how many of the seeds tried each method found the parity, in 1,000 rows. A method stops once it has "
        f"failed in more than a fifth of {rows['seeds'].max()} seeds. A fit may take {rows['limit'].max():g} s on one "
        f"thread of: {rows['machine'].iloc[0]}. The median seconds of the fits that failed: "
        f"{', '.join(f'{method} {seconds:.1f}' for method, seconds in failed.items()) or 'none failed'}.",
    )
