"""Plots of the data itself: the target against each chosen column, and against columns that interact."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thesis.common.schema import as_numbers, as_text
from thesis.common.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Plot, caption, styled
from thesis.tools.core.binning import merged
from thesis.tools.report.plots import label

MOST_PANELS = 12
_ACROSS = 3
_TITLE_WIDTH = 34  # letters that fit over a panel
_COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY)  # one for each of the largest classes
_MOST_BARS = 8  # ranges or levels of one column, whose labels fit under a panel
_ROWS_PER_BAR = 10
_MOST_CELLS = 5  # along one side of a map
_LEAST_CELL = 3  # rows, below which a cell is left blank


class Ranges(NamedTuple):
    place: np.ndarray  # (n,) each row's range or level
    names: list[str]
    ordered: int  # how many of them, from the first, have an order


def _short(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 100 <= abs(float(value)) < 1e7 else f"{value:.3g}"
    return str(value)


def ranges(column: pd.Series, most: int) -> Ranges:
    """At most `most` ranges of about equal size, named by their medians, or the commonest levels; then the missing."""
    column, numbers = column.reset_index(drop=True), as_numbers(column)
    if numbers is None:
        text = as_text(column)
        counts = text.value_counts()
        names = sorted(counts.index if len(counts) <= most else counts.index[: most - 1])
        index = pd.Index(names).get_indexer(text)
        index[(index < 0) & text.notna().to_numpy()] = len(names)
        names, ordered = names + ["others"] * (len(counts) > most), 0
    else:
        present = np.flatnonzero(~np.isnan(numbers))
        present = present[np.argsort(numbers[present], kind="stable")]
        _, level, counts = np.unique(numbers[present], return_inverse=True, return_counts=True)
        level = merged(counts, most)[level]
        index = np.full(len(column), -1)
        index[present] = level
        parts = np.split(present, np.flatnonzero(np.diff(level)) + 1) if len(present) else []
        names = [_short(column.iloc[part[len(part) // 2]]) for part in parts]
        ordered = len(names)
    missing = ["missing"] * bool((index < 0).any())
    return Ranges(np.where(index < 0, len(names), index), [label(name, 14) for name in names + missing], ordered)


def _outcomes(y: pd.Series, regression: bool) -> dict[str, np.ndarray]:
    """What is averaged, by its name: the quantity, the later of two classes, or each of the largest classes."""
    name = "y" if y.name is None else str(y.name)
    if regression:
        return {f"mean {label(name)}": y.to_numpy(float)}
    text = y.map(_short).astype(str)
    classes = sorted(text.value_counts().index[: len(_COLOURS)])
    return {f"share of {label(name)} = {label(c)}": (text == c).to_numpy(float) for c in classes[len(classes) == 2 :]}


@styled
def plot_effects(X: pd.DataFrame, y: pd.Series, regression: bool) -> Figure:
    """The mean target along each of the first columns of X."""
    X, outcomes = X.iloc[:, :MOST_PANELS], _outcomes(y, regression)
    down = -(-X.shape[1] // _ACROSS)
    figure = Plot(figsize=(8.5, 0.9 + 2.1 * down))
    axes = figure.subplots(down, _ACROSS, sharey=True, squeeze=False).ravel()
    for ax, (name, column) in zip(axes, X.items(), strict=False):
        cut = ranges(column, int(np.clip(len(X) // _ROWS_PER_BAR, 3, _MOST_BARS)))
        for colour, (outcome, values) in zip(_COLOURS, outcomes.items(), strict=False):
            means = pd.Series(values).groupby(cut.place).agg(["mean", "sem"]).fillna(0)
            ax.errorbar(means.index, means["mean"], means["sem"], fmt="o", markersize=4, color=colour, label=outcome)
            ax.plot(means["mean"].iloc[: cut.ordered], color=colour)
        ax.set_xticks(range(len(cut.names)), cut.names, rotation=40, ha="right", rotation_mode="anchor", fontsize=8)
        ax.set_xlim(-0.5, len(cut.names) - 0.5)
        lines = textwrap.wrap(str(name), _TITLE_WIDTH, max_lines=3, placeholder="…")
        ax.set_title("\n".join(label(line, _TITLE_WIDTH) for line in lines), loc="left", fontsize=9)
    for ax in axes[X.shape[1] :]:
        ax.remove()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper left", ncols=_ACROSS, fontsize=9)
    return caption(
        figure, "Means ± one standard error, one column at a time. A range of numbers is named by its median."
    )


def _cell_means(values: np.ndarray, cuts: Sequence[Ranges]) -> np.ndarray:
    shape = [len(cut.names) for cut in cuts]
    cells = np.ravel_multi_index([cut.place for cut in cuts], shape)
    counts = np.bincount(cells, minlength=np.prod(shape))
    return (np.bincount(cells, values, len(counts)) / np.where(counts >= _LEAST_CELL, counts, np.nan)).reshape(shape)


def _draw_map(ax: Axes, means: np.ndarray, cuts: Sequence[Ranges], limits: tuple[float, float]) -> None:
    ax.imshow(means.T, origin="lower", cmap="cividis", vmin=limits[0], vmax=limits[1], aspect="auto")
    for (i, j), mean in np.ndenumerate(means):
        if not np.isnan(mean):
            colour = "black" if mean > sum(limits) / 2 else "white"
            text = f"{mean:.2f}" if max(map(abs, limits)) <= 1 else _short(mean)
            ax.text(i, j, text, ha="center", va="center", fontsize=8, color=colour)
    ax.set_xticks(range(len(cuts[0].names)), cuts[0].names, fontsize=8)
    ax.set_yticks(range(len(cuts[1].names)), cuts[1].names, fontsize=8)
    ax.grid(visible=False)


@styled
def plot_interaction(X: pd.DataFrame, y: pd.Series, regression: bool) -> Figure:
    """The mean target in the cells of the two columns of X; with three, a map for each range of the third."""
    most = int(np.clip((len(X) / _ROWS_PER_BAR) ** (1 / X.shape[1]), 2, _MOST_CELLS if X.shape[1] == 2 else 4))
    cuts, names = [ranges(column, most) for _, column in X.items()], [label(str(name)) for name in X.columns]
    tables = {outcome: _cell_means(values, cuts) for outcome, values in _outcomes(y, regression).items()}
    outcome = max(tables, key=lambda outcome: np.nanvar(tables[outcome]))  # of many classes, the one that varies most
    means = np.atleast_3d(tables[outcome])
    figure = Plot(figsize=(5.5 if len(cuts) == 2 else 8.5, 3.8 if len(cuts) == 2 else 3.3))
    axes = figure.subplots(1, means.shape[2], sharey=True, squeeze=False)[0]
    for k, ax in enumerate(axes):
        _draw_map(ax, means[..., k], cuts, (np.nanmin(means), np.nanmax(means)))
        ax.set_xlabel(names[0])
        if len(cuts) == 3:
            ax.set_title(f"{names[2]}: {cuts[2].names[k]}", fontsize=9, color=GREY)
    axes[0].set_ylabel(names[1])
    figure.suptitle(outcome[0].upper() + outcome[1:], x=0.01, ha="left", fontsize=11)
    return caption(figure, f"A cell with fewer than {_LEAST_CELL} rows is blank.")
