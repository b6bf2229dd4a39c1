"""The error curves, and the gaps between them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thesis.common.style import GREY, Plot, caption, look, styled
from thesis.common.symbols import in_unicode, plain_label
from thesis.evaluation.statistics import CORRECTED, FOLDS, INDEPENDENT, REPEATS, Design, data_name
from thesis.studies.curves.claims import FUSE, WORLDS


def band(ax: Axes, values: pd.DataFrame, design: Design, line: dict, within: tuple | None = None) -> None:
    """The mean of each column of `values`, whose rows are splits, and its interval, if it has a round of the folds."""
    mean, *ends = np.transpose([design.interval(values[x]) for x in values])
    ax.plot(values.columns, mean, **line)
    if len(values) >= FOLDS and np.isfinite(ends).all():
        low, high = np.clip(ends, *within) if within else ends
        ax.fill_between(values.columns, low, high, color=line["color"], alpha=0.11, linewidth=0)


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str, design: Design) -> None:
    """One line for each method, with its band."""
    for method, own in rows.groupby("method", sort=False):
        line = look(method, rows.method.unique())
        band(ax, own.pivot(index="split", columns=x, values=y), design, line, (0, 1 if y == "error" else None))


def scale_of(rows: pd.DataFrame, design: Design) -> str:
    """The end of a caption: the data, the splits, the searches' settings, and what the bands are."""
    scale, count = f"{data_name(rows)}, {rows.split.nunique()} splits", rows.split.nunique()
    if "settings" in rows:
        scale += f", {rows.iterations.max():,.0f} iterations."
        for method, settings in rows.groupby("method", sort=False).settings.first().dropna().items():
            given = ", ".join(f"{name} = {value:g}" for name, value in settings.items() if name != "heuristic")
            scale += in_unicode(f" {method} has {given}.".replace("_prime", "'")) * bool(given and "FUSE^R" in method)
    enough = count >= max(FOLDS, 2 * design.folds)
    bands = f"Bands are 95% intervals over {design.name}." if enough else "So few splits give no interval."
    return f"{scale.removesuffix('.')}. {bands}"


@styled
def plot(rows: pd.DataFrame, design: Design = REPEATS) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows, "size", "error", design)
    ax.set(xlabel="number of top-ranked features", ylabel="test error", xlim=(0, None))
    ax.set_title(plain_label(data_name(rows)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")
    return caption(figure, f"The test error of an SVM on the first features of each ranking. {scale_of(rows, design)}")


def gaps_by_size(rows: pd.DataFrame, method: str, baseline: str) -> pd.DataFrame:
    """In points, with a row for each split and a column for each size."""
    errors = rows.pivot(index="split", columns=["method", "size"], values="error")
    return 100 * (errors[method] - errors[baseline])


@styled
def plot_gaps(rows: pd.DataFrame, drawn: pd.DataFrame | None = None) -> Figure:
    """FUSE^R against both baselines at every size: on these data above, and on new data below."""
    figure = Plot(figsize=(8, 5.2))
    axes = figure.subplots(2, 2, sharex=True, sharey=True)
    new = (rows, CORRECTED) if drawn is None else (drawn, INDEPENDENT)
    for pair, (own, design), question in zip(axes, [(rows, REPEATS), new], ("these data", "new data"), strict=True):
        for ax, baseline in zip(pair, WORLDS, strict=True):
            for method in FUSE:
                band(ax, gaps_by_size(own, method, baseline), design, look(method))
            ax.axhline(0, color=GREY, linewidth=1)
            ax.set(title=f"Against {baseline}, on {question}", xlabel="number of top-ranked features")
            ax.set(ylabel="difference in error (points)")
            ax.label_outer()
    axes[0, 1].legend()
    below = CORRECTED.name if drawn is None else f"{drawn.split.nunique()} fresh draws of the recipe"
    text = "FUSE's test error minus each baseline's. Below 0, FUSE is better."
    return caption(figure, f"{text} {scale_of(rows, REPEATS)} In the lower row, the bands are over {below}.")
