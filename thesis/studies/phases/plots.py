"""Slides 16 to 20: the phase diagrams of kernels between bags."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from thesis.bags.question import error_bound
from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.evaluation.statistics import percent, pivot
from thesis.studies.phases.units import LINE, TEST_BAGS
from thesis.studies.verdicts import Claim, verdict

FAILS = 0.25  # a cell fails when its mean test error is above this: nearer to a coin than to perfection
_FAR = 30  # "away from the diagonal", in instances out of 100
_LABELS = {"train": "training bags", "P_m": "predicates missed, Pm", "gamma": "bandwidth, gamma"}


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


def band_table(rows: pd.DataFrame) -> pd.DataFrame:
    step, found = np.diff(np.unique(rows.m_neg))[0] / 100, []
    for name, sweep in rows.groupby("sweep", sort=False):
        for value, line in sweep.groupby(name):
            worst, width = line.error.max(), step * np.sum(line.error > FAILS)
            found.append((_LABELS[name], f"{value:g}", f"{worst:.2f}", f"{width:.2f}"))
    return pd.DataFrame(found, columns=["control", "value", "worst error", f"width in r- with error > {FAILS}"])


@styled
def plot_bound(rows: pd.DataFrame) -> Figure:
    figure, couples = Plot(figsize=(9, 3.9)), rows.couples.max()
    left, right = figure.subplots(1, 2, sharey=True)
    line, sizes = rows[rows.m_pos == LINE], np.unique(np.geomspace(1, 1000, 60).round())
    left.plot(line.m_neg / 100, line.error, marker="o", color=BLUE, label="measured error")
    left.plot(line.m_neg / 100, error_bound(line.satisfied, couples, TEST_BAGS), color=RED, label="95% lower bound")
    left.set(xlabel=f"r-, at r+ = {LINE / 100}", ylabel="error")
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


def scatter_claim(rows: pd.DataFrame) -> Claim:
    wrong = {}
    for m_neg, points in rows.groupby("m_neg"):
        Z = points[["K_pos", "K_neg"]]
        wrong[m_neg] = LinearDiscriminantAnalysis().fit(Z, points.y).predict(Z) != points.y
    return Claim(
        "kernel-scatter",
        16,
        "Under the averaging kernel, the classes overlap when they have the same share of instances in predicates "
        "(r+ = r-).",
        f"At r+ = {LINE / 100}, a fitted line misplaces "
        + ", ".join(f"{percent(w, digits=0)} at r- = {m / 100}" for m, w in wrong.items()),
        verdict(
            wrong[LINE].mean() > 0.4,
            all(w.mean() < wrong[LINE].mean() - 0.1 for m, w in wrong.items() if m != LINE),
        ),
        "(1) The line misplaces over 40% of the bags at r+ = r-, and (2) at least 10 points fewer off it.",
    )


def _zones(rows: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series, str]:
    gap = (rows.m_pos - rows.m_neg).abs()
    on, far = rows[column][gap == 0], rows[column][gap >= _FAR]
    return on, far, f"{percent(on)} on r+ = r-, and {percent(far)} at {_FAR / 100} or more from it"


def satisfiability_claim(rows: pd.DataFrame) -> Claim:
    on, far, text = _zones(rows, "satisfied")
    return Claim(
        "phase-satisfiability",
        19,
        "In a band around r+ = r-, no SVM separates the test bags (question Q).",
        f"Q holds in {text}",
        verdict(on.mean() < 0.1, far.mean() > 0.9),
        "Q holds in (1) under 10% of the couples on the diagonal, (2) over 90% away from it.",
    )


def error_claim(rows: pd.DataFrame) -> Claim:
    on, far, text = _zones(rows, "error")
    return Claim(
        "phase-error",
        19,
        "The SVM's error nears 0.5 in that band, with at most 100 training bags.",
        f"The error is {text}",
        verdict(on.mean() > 0.4, far.mean() < 0.1),
        "The error is (1) above 40% on the diagonal, (2) under 10% away from it.",
    )


def bound_claim(rows: pd.DataFrame) -> Claim:
    bound = error_bound(rows.satisfied, rows.couples.max(), TEST_BAGS)
    speaks = bound > 0
    above = np.sum(rows.error[speaks] > bound[speaks])
    return Claim(
        "error-bound",
        18,
        "The measured error lies above the bound that follows from Q.",
        f"It does in {above} of the {speaks.sum()} cells where the bound is positive; there the bound is at most "
        f"{bound.max():.2%}, and the error {percent(rows.error[speaks])}",
        verdict(speaks.any() and above == speaks.sum()),
        "The mean error exceeds the 95% bound in every cell where that is positive.",
    )
