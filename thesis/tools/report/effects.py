"""Plots of the data itself: the target against each chosen column, and against columns that interact."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thesis.common.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Plot, caption, styled
from thesis.tools.report.drawing import canvas, label, page_axes, unescaped
from thesis.tools.report.ranges import Ranges, cut_into_ranges, short_text

MOST_PANELS = 12
_PANELS_ACROSS = 3
_TITLE_WIDTH = 34  # characters that fit over a panel
_CLASS_WIDTH = 18  # characters of a class's name, in the legend of a page's panel
_AXIS_WIDTH = 22  # characters of a column's name, beside a page's map
_LEGEND_LINE = 0.2  # inches
_COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY)  # one for each of the largest classes
MOST_CLASSES = len(_COLOURS)
_ROWS_PER_MEAN = 10  # a small table is cut more coarsely, so that each mean rests on about so many rows
_FEWEST_RANGES = 3  # in a panel, which is enough to show a bend
_MOST_RANGES = 8  # whose names fit under a panel
_MOST_RANGES_OF_PAIR = 5  # along one side of a map
_MOST_RANGES_OF_TRIPLE = 4  # fewer, since several maps share the width
_FEWEST_ROWS_IN_CELL = 3  # below which a cell of a map is left blank


def _classes(y: pd.Series) -> dict[str, np.ndarray]:
    """Whether a row belongs to each of the largest classes, by name."""
    text = y.map(short_text).astype(str)
    classes = sorted(text.value_counts().index[:MOST_CLASSES])
    if len(classes) == 2:  # the share of one tells that of the other
        classes = classes[1:]
    return {name: (text == name).to_numpy(float) for name in classes}


def _outcomes(y: pd.Series, regression: bool) -> dict[str, np.ndarray]:
    """What the plots average, by name: the quantity, or whether a row belongs to each of the largest classes."""
    target = label("y" if y.name is None else str(y.name))
    if regression:
        return {f"mean {target}": y.to_numpy(float)}
    return {f"share of {target} = {label(name)}": members for name, members in _classes(y).items()}


def _panel_title(name: str) -> str:
    lines = textwrap.wrap(name, _TITLE_WIDTH, max_lines=3, placeholder="…")
    return "\n".join(label(line, _TITLE_WIDTH) for line in lines)


def _draw_effect(ax: Axes, column: pd.Series, outcomes: dict[str, np.ndarray]) -> None:
    """Draw each outcome's mean in each range, and a line through the ranges that have an order."""
    n_ranges = int(np.clip(len(column) // _ROWS_PER_MEAN, _FEWEST_RANGES, _MOST_RANGES))
    ranges = cut_into_ranges(column, n_ranges)
    for colour, (name, values) in zip(_COLOURS, outcomes.items(), strict=False):
        by_range = pd.Series(values).groupby(ranges.positions)
        means = by_range.mean().fillna(0)
        errors = by_range.sem().fillna(0)
        ax.errorbar(means.index, means, errors, fmt="o", markersize=4, color=colour, label=name)
        ax.plot(means.iloc[: ranges.n_ordered], color=colour)
    ticks = range(len(ranges.names))
    ax.set_xticks(ticks, ranges.names, rotation=40, ha="right", rotation_mode="anchor", fontsize=8)
    ax.set_xlim(-0.5, len(ticks) - 0.5)


@styled
def plot_effects(X: pd.DataFrame, y: pd.Series, regression: bool) -> Figure:
    """The mean target along each of the first columns of X."""
    shown = X.iloc[:, :MOST_PANELS]
    n_panels = shown.shape[1]
    outcomes = _outcomes(y, regression)

    panels_down = math.ceil(n_panels / _PANELS_ACROSS)
    figure = Plot(figsize=(8.5, 0.9 + 2.1 * panels_down))
    axes = figure.subplots(panels_down, _PANELS_ACROSS, sharey=True, squeeze=False).ravel()
    for ax, (name, column) in zip(axes, shown.items(), strict=False):
        _draw_effect(ax, column, outcomes)
        ax.set_title(_panel_title(str(name)), loc="left", fontsize=9)
    for unused in axes[n_panels:]:
        unused.remove()
    handles, names = axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper left", ncols=_PANELS_ACROSS, fontsize=9)
    ranges = "A numeric column is cut into ranges, and each range is labelled with its median."
    return caption(figure, f"Means ± one standard error, one column at a time. {ranges}")


@styled
def effect_panels(X: pd.DataFrame, y: pd.Series, regression: bool) -> list[Figure]:
    """The panels of `plot_effects` as figures on one scale, for a page. Each has its column's name as its caption."""
    outcomes = {"mean": y.to_numpy(float)} if regression else _classes(y)
    axes = []
    figures = []
    for name, column in X.iloc[:, :MOST_PANELS].items():
        figure, ax = canvas(page_axes(height=2.4 + _LEGEND_LINE * math.ceil(len(outcomes) / 2)))
        _draw_effect(ax, column, outcomes)
        ax.tick_params(labelsize=9)
        ax.set_ylabel("mean of the target" if regression else "share of the rows")
        if not regression:
            names = [label(name, _CLASS_WIDTH) for name in outcomes]
            if len(names) == 1:  # there is room to say what it is a class of
                names = [f"{label(str(y.name), _CLASS_WIDTH)} = {names[0]}"]
            handles, _ = ax.get_legend_handles_labels()
            figure.legend(handles, names, loc="outside upper left", ncols=2, handlelength=1, columnspacing=1)
        axes.append(ax)
        figures.append(caption(figure, str(name)))

    limits = np.array([ax.get_ylim() for ax in axes])
    for ax in axes:
        ax.set_ylim(limits.min(), limits.max())
    return figures


def _cell_means(values: np.ndarray, sides: Sequence[Ranges]) -> np.ndarray:
    """The mean in each combination of ranges, with an axis for each column. It is NaN where there are few rows."""
    shape = [len(side.names) for side in sides]
    n_cells = math.prod(shape)
    cells = np.ravel_multi_index([side.positions for side in sides], shape)
    sums = np.bincount(cells, weights=values, minlength=n_cells)
    counts = np.bincount(cells, minlength=n_cells)
    means = sums / np.where(counts >= _FEWEST_ROWS_IN_CELL, counts, np.nan)
    return means.reshape(shape)


def _draw_map(ax: Axes, means: np.ndarray, across: Ranges, up: Ranges, low: float, high: float) -> None:
    """Draw the means as coloured cells, on a scale from `low` to `high`, and write each mean in its cell."""
    ax.imshow(means.T, origin="lower", cmap="cividis", vmin=low, vmax=high, aspect="auto")
    are_fractions = max(abs(low), abs(high)) <= 1
    for (column, row), mean in np.ndenumerate(means):
        if np.isnan(mean):
            continue
        text = f"{mean:.2f}" if are_fractions else short_text(mean)
        colour = "black" if mean > (low + high) / 2 else "white"  # the scale runs from dark to light
        ax.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    ax.set_xticks(range(len(across.names)), across.names, fontsize=8)
    ax.set_yticks(range(len(up.names)), up.names, fontsize=8)
    ax.grid(visible=False)


def _map_sides(X: pd.DataFrame) -> list[Ranges]:
    """Each column's ranges, which are few enough that their combinations have rows."""
    n_rows, n_columns = X.shape
    affordable = (n_rows / _ROWS_PER_MEAN) ** (1 / n_columns)
    most = _MOST_RANGES_OF_PAIR if n_columns == 2 else _MOST_RANGES_OF_TRIPLE
    n_ranges = int(np.clip(affordable, 2, most))
    return [cut_into_ranges(column, n_ranges) for _, column in X.items()]


def _most_varied(y: pd.Series, regression: bool, sides: Sequence[Ranges]) -> tuple[str, np.ndarray]:
    """The name of the outcome whose mean varies most over the cells, and those means, on three axes."""
    outcomes = _outcomes(y, regression)
    means_of = {name: _cell_means(values, sides) for name, values in outcomes.items()}
    outcome = max(means_of, key=lambda name: np.nanvar(means_of[name]))
    return outcome[0].upper() + outcome[1:], np.atleast_3d(means_of[outcome])


@styled
def plot_interaction(X: pd.DataFrame, y: pd.Series, regression: bool) -> Figure:
    """The mean target in the cells of the two columns of X; with three, a map for each range of the third.

    Of many classes, it shows the one whose share varies most.
    """
    sides = _map_sides(X)
    names = [label(str(name)) for name in X.columns]
    outcome, means = _most_varied(y, regression, sides)
    low = np.nanmin(means)
    high = np.nanmax(means)

    figure = Plot(figsize=(5.5, 3.8) if len(sides) == 2 else (8.5, 3.3))
    axes = figure.subplots(1, means.shape[2], sharey=True, squeeze=False).ravel()
    for panel, ax in enumerate(axes):
        _draw_map(ax, means[..., panel], across=sides[0], up=sides[1], low=low, high=high)
        ax.set_xlabel(names[0])
        if len(sides) == 3:
            ax.set_title(f"{names[2]}: {sides[2].names[panel]}", fontsize=9, color=GREY)
    axes[0].set_ylabel(names[1])
    figure.suptitle(outcome, x=0.01, ha="left", fontsize=11)
    return caption(figure, f"A cell with fewer than {_FEWEST_ROWS_IN_CELL} rows is blank.")


@styled
def interaction_panels(X: pd.DataFrame, y: pd.Series, regression: bool) -> list[Figure]:
    """The maps of `plot_interaction` as figures on one scale, for a page. Each one's caption names its columns."""
    sides = _map_sides(X)
    outcome, means = _most_varied(y, regression, sides)
    figures = []
    for panel in range(means.shape[2]):
        figure, ax = canvas(page_axes(height=3.2))
        _draw_map(ax, means[..., panel], across=sides[0], up=sides[1], low=np.nanmin(means), high=np.nanmax(means))
        ax.set_xticks(ax.get_xticks(), sides[0].names, rotation=40, ha="right", rotation_mode="anchor")
        ax.set(xlabel=label(str(X.columns[0]), _AXIS_WIDTH), ylabel=label(str(X.columns[1]), _AXIS_WIDTH))
        text = f"{unescaped(outcome)}, by {X.columns[0]} (across) and {X.columns[1]} (up)"
        if len(sides) == 3:
            text += f", where {X.columns[2]} is {unescaped(sides[2].names[panel])}"
        figures.append(caption(figure, text))
    return figures
