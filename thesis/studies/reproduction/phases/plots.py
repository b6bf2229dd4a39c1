"""Slides 16 to 20: the phase diagrams of kernels between bags."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from thesis.bags.generator import Concept
from thesis.bags.question import error_bound
from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.evaluation.statistics import Interval, pivot
from thesis.studies.reproduction.phases.claims import BAND_OF_ERROR, FAILS, mean_error, share_of_q
from thesis.studies.reproduction.phases.units import LINE, TEST_BAGS

_LABELS = {"train": "training bags", "P_m": "predicates missed, Pm", "gamma": "bandwidth, gamma"}
_LABELS |= {"epsilon": "radius of a predicate", "alphabet": "symbols"}


@styled
def plot_concept(concept: Concept) -> Figure:
    """A positive and a negative bag of a concept with d = 2 and one symbol."""
    figure, c = Plot(figsize=(8, 4.4)), concept.controls
    bags, _ = concept.sample(2)
    for ax, z, colour, name in zip(
        figure.subplots(1, 2), bags.unpacked(), (BLUE, RED), ("positive", "negative"), strict=True
    ):
        for centre in concept.centres:
            hit = (np.abs(z - centre).max(axis=1) <= c.epsilon).any()
            look = {
                "facecolor": "#dddddd" if hit else "none",
                "edgecolor": GREY,
                "linestyle": "-" if hit else "--",
            }
            ax.add_patch(Rectangle(centre - c.epsilon, 2 * c.epsilon, 2 * c.epsilon, **look))  # type: ignore[arg-type]
        ax.plot(*z.T, "o", color=colour)
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title=f"A {name} bag")
        ax.grid(visible=False)
    return caption(figure, f"Dots are instances and squares are the {c.P} predicates; the dashed ones are missed.")


def _scale(rows: pd.DataFrame) -> str:
    return (
        f"d = 30, 100 instances, 30 predicates; {rows.couples.max()} couples of {rows.train.median():.0f} training "
        f"and {TEST_BAGS} test bags in each cell."
    )


def _map(figure: Figure, ax: Axes, rows: pd.DataFrame, column: str, label: str | None) -> None:
    table = rows.pivot(index="m_neg", columns="m_pos", values=column)
    look = {"vmax": 0.5, "cmap": "cividis_r"} if column == "error" else {"vmax": 1, "cmap": "cividis"}
    mesh = ax.pcolormesh(table.columns / 100, table.index / 100, table, vmin=0, **look)  # type: ignore[arg-type]
    ax.plot([0.3, 1], [0.3, 1], color=RED, linewidth=1, linestyle="--")
    ax.set(xlabel="r+", ylabel="r-")
    if label:
        figure.colorbar(mesh, ax=ax, label=label)


@styled
def plot_diagram(rows: pd.DataFrame, column: str) -> Figure:
    """`column` is "satisfied" or "error". Dark is failure in both."""
    figure = Plot(figsize=(5.8, 5))
    label = "SVM's test error" if column == "error" else "share of couples where Q holds"
    _map(figure, figure.subplots(), rows, column, label)
    return caption(figure, f"Averaging kernel. {_scale(rows)} Dashed: r+ = r-.")


@styled
def plot_kernels(diagram: pd.DataFrame, others: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(11, 3.7))
    kernels = pd.concat([diagram, others]).groupby("kernel", sort=False)
    for i, (ax, (name, rows)) in enumerate(zip(figure.subplots(1, 4, sharey=True), kernels, strict=True)):
        _map(figure, ax, rows, "error", "SVM's test error" if i == 3 else None)
        ax.set_title(name)
        ax.label_outer()
    return caption(figure, f"{_scale(others)} The averaging kernel has {diagram.couples.max()} couples.")


def areas(diagram: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    errors = pd.concat([diagram, others]).groupby("kernel", sort=False).error
    return pd.DataFrame({
        f"area with error > {FAILS}": errors.agg(lambda e: f"{np.mean(e > FAILS):.1%}"),
        "area with error > 0.1": errors.agg(lambda e: f"{np.mean(e > 0.1):.1%}"),
        "worst cell": errors.max().map("{:.2f}".format),
    }).reset_index()  # fmt: skip


def harder(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(change=rows.change.replace("", "none"))
    cells = rows.groupby(["change", "kernel"]).error.agg(
        lambda e: f"{e.mean():.2f}" + " (fails)" * int(e.mean() > FAILS)
    )
    return pivot(rows, "change", "kernel", cells)


@styled
def plot_band(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(11, 3.8))
    for ax, (name, sweep) in zip(figure.subplots(1, 3, sharey=True), rows.groupby("sweep", sort=False), strict=True):
        for value, line in sweep.groupby(name):
            ax.plot(line.m_neg / 100, line.error, marker="o", markersize=3, label=f"{value:g}")
        ax.legend(
            title=_LABELS[name], ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=0.7, handlelength=1
        )
        ax.set(xlabel="r-", ylabel="SVM's test error", ylim=(0, 0.55))
        ax.label_outer()
    return caption(figure, f"Averaging kernel at r+ = {LINE / 100}, one control changed at a time. {_scale(rows)}")


def _on_the_line(ax: Axes, cells: pd.DataFrame, control: str) -> None:
    """The error and the share of couples where Q holds, with their intervals, against one control."""
    measures = (mean_error, BLUE, "o", "SVM's test error"), (share_of_q, RED, "s", "share of couples where Q holds")
    for measure, colour, marker, label in measures:
        found: dict[float, Interval] = {value: measure(cell) for value, cell in cells.groupby(control)}
        estimate, low, high = np.transpose(list(found.values()))
        ax.plot(list(found), estimate, marker=marker, markersize=3, color=colour, label=label)
        ax.fill_between(list(found), low, high, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=_LABELS[control], ylim=(-0.02, 1.02))


def _line_scale(rows: pd.DataFrame) -> str:
    return (
        f"Averaging kernel at r+ = r- = {LINE / 100}; {rows.couples.max()} couples at each value, with 95% intervals."
    )


@styled
def plot_training(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    _on_the_line(ax, rows, "train")
    ax.axvline(TEST_BAGS, color=GREY, linestyle=":", label="as many as the test bags")
    ax.legend(loc="lower right")
    return caption(figure, _line_scale(rows))


@styled
def plot_controls(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(11, 3.8))
    axes = figure.subplots(1, rows.sweep.nunique(), sharey=True, width_ratios=[2, 1, 1, 1])
    for ax, (name, cells) in zip(axes, rows.groupby("sweep", sort=False), strict=True):
        _on_the_line(ax, cells, name)
        ax.axhline(BAND_OF_ERROR.rule.threshold, color=GREY, linestyle=":", label="threshold for the error")
        ax.set_xscale("log" if name in ("gamma", "alphabet") else "linear")
    axes[0].legend(loc="upper left")
    return caption(figure, f"{_line_scale(rows)} One control is changed at a time.")


def band_table(rows: pd.DataFrame) -> pd.DataFrame:
    step, found = min(np.diff(np.unique(rows.m_neg)), default=np.nan) / 100, []
    for name, sweep in rows.groupby("sweep", sort=False):
        for value, line in sweep.groupby(name):
            worst, width = line.error.max(), step * np.sum(line.error > FAILS)
            found.append((_LABELS[name], f"{value:g}", f"{worst:.2f}", f"{width:.2f}" if step > 0 else "unknown"))
    return pd.DataFrame(found, columns=["control", "value", "worst error", f"width in r- with error > {FAILS}"])


@styled
def plot_bound(rows: pd.DataFrame) -> Figure:
    figure, couples = Plot(figsize=(9, 3.9)), rows.couples.max()
    left, right = figure.subplots(1, 2, sharey=True)
    m_pos = min(rows.m_pos, key=lambda value: abs(value - LINE))
    line, sizes = rows[rows.m_pos == m_pos], np.unique(np.geomspace(1, 1000, 60).round())
    left.plot(line.m_neg / 100, line.error, marker="o", color=BLUE, label="measured error")
    left.plot(line.m_neg / 100, error_bound(line.satisfied, couples, TEST_BAGS), color=RED, label="95% lower bound")
    left.set(xlabel=f"r-, at r+ = {m_pos / 100}", ylabel="error")
    left.legend(loc="upper left")
    for share, style in ((0, "-"), (0.5, "--")):
        right.plot(sizes, error_bound(share, couples, sizes), style, color=RED, label=f"bound if τ = {share}")
    right.axvline(TEST_BAGS, color=GREY, linestyle=":", label="our test size")
    right.set(xscale="log", xlabel="test bags, t")
    right.legend()
    return caption(
        figure,
        f"{_scale(rows)} On the right is the formula alone: with fewer test bags, Q would hold more often.",
    )


@styled
def plot_scatter(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(10, 3.8))
    for ax, (m_neg, points) in zip(figure.subplots(1, 3), rows.groupby("m_neg"), strict=True):
        for y, colour, marker, label in ((1, BLUE, "+", "positive bags"), (-1, RED, ".", "negative bags")):
            ax.plot(
                points.K_pos[points.y == y],
                points.K_neg[points.y == y],
                marker,
                color=colour,
                alpha=0.6,
                label=label,
            )
        ax.set(xlabel="K(x+, x)", ylabel="K(x-, x)", title=f"r+ = {LINE / 100}, r- = {m_neg / 100}")
        ax.locator_params(nbins=4)
    ax.legend()
    return caption(
        figure, f"d = 30, 100 instances, 30 predicates; {rows.bags.max()} bags and one concept in each panel."
    )
