"""The benchmark's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common import style
from thesis.common.style import Plot, caption, styled
from thesis.common.symbols import typeset
from thesis.evaluation.statistics import data_name, margin
from thesis.studies.benchmarks.comparison import real_tables
from thesis.studies.benchmarks.comparison.methods import OURS, PUBLISHED

# Each method's colour and marker. Methods of one family share the colour.
LOOKS = {
    OURS: (style.BLUE, "o"),
    PUBLISHED: (style.SKY, "s"),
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


@styled
def plot_ranks(rows: pd.DataFrame) -> Figure:
    """Mean rank against CPU time on the real tables."""
    figure, seconds = Plot(figsize=(8.5, 3.7)), real_tables.mean_seconds(rows).median()
    for ax, size in zip(figure.subplots(1, 2, sharex=True, sharey=True), real_tables.SIZES, strict=True):
        ranks = real_tables.ranks(rows, size)
        for method in ranks:
            colour, marker = LOOKS[method]
            label = method if size == "small" else None
            look = {"color": colour, "marker": marker, "markersize": 9, "linestyle": "none", "label": label}
            ax.errorbar(seconds[method], ranks[method].mean(), margin(ranks[method]), **look)
        ax.set(
            xscale="log",
            xlabel="median CPU seconds of a fit",
            ylabel="mean rank (1 is best)",
            title=real_tables.SIZES[size],
        )
        ax.set_ylim(0.8, ranks.shape[1] + 0.2)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.label_outer()
    figure.legend(loc="outside right center")
    text = "Quality against cost. Methods are ranked by the judges' mean loss; bars are 95% intervals across tables."
    return caption(figure, f"{text} {real_tables.scale_of(rows)}")


@styled
def plot_madelon(rows: pd.DataFrame) -> Figure:
    """Loss against CPU time. The published algorithm is a line, with a point for each number of iterations."""
    figure, rows = Plot(figsize=(8.5, 3.7)), real_tables.answered(rows)
    for ax, size in zip(figure.subplots(1, 2, sharex=True, sharey=True), real_tables.SIZES, strict=True):
        sized = rows[rows["size"] == size]
        for method, own in sized.groupby("method", sort=False):
            points = own.groupby("iterations", dropna=False)[["seconds", "loss"]].mean()
            colour, marker = LOOKS[method]
            look = {
                "color": colour,
                "marker": marker,
                "markersize": 8,
                "label": typeset(method) if size == "small" else None,
            }
            ax.plot(points["seconds"], 100 * points["loss"], linestyle="-" if len(points) > 1 else "none", **look)
        title = f"{len(sized['chosen'].iloc[0])} features"
        ax.set(xscale="log", xlabel="CPU seconds", ylabel="held-out 1 - AUC (%)", title=title, ylim=(0, 50))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.label_outer()
    figure.legend(loc="outside right center")
    iterations = ", ".join(f"{count:,.0f}" for count in rows["iterations"].dropna().unique())
    text = f"Loss against cost on {data_name(rows)}, as the mean of {rows['split'].nunique()} splits and both judges."
    text += f" The thesis's search has {iterations} iterations."
    return caption(figure, f"{text} One thread of: {rows['machine'].iloc[0]}.")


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
