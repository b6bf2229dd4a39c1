"""Slides 16 to 20: the phase diagrams of kernels between bags."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from thesis.bags.generator import Concept
from thesis.bags.question import error_bound
from thesis.common.style import BLUE, GREY, LINES, RED, Plot, caption, styled
from thesis.evaluation.statistics import Interval, pivot
from thesis.studies.phases.claims import BAND_OF_ERROR, FAILS, mean_error, share_of_q
from thesis.studies.phases.units import LINE, TEST_BAGS, controls_of, shares

CELLS = Path(__file__).with_name("cells.html")  # draws the result of `views`
_LABELS = {"train": "training bags", "P_m": "predicates missed, $P_m$", "gamma": r"bandwidth, $\gamma$"}
_LABELS |= {"epsilon": r"radius, $\varepsilon$", "alphabet": r"symbols, $|\Sigma|$"}


@styled
def plot_concept(concept: Concept) -> Figure:
    """A positive and a negative bag of a concept with d = 2 and one symbol."""
    figure, c = Plot(figsize=(6.5, 3.4)), concept.controls
    sides = (BLUE, "positive"), (RED, "negative")
    for ax, z, (colour, name) in zip(figure.subplots(1, 2), concept.sample(2)[0].unpacked(), sides, strict=True):
        for centre in concept.centres:
            face, line = ("#dddddd", "-") if (np.abs(z - centre).max(axis=1) <= c.epsilon).any() else ("none", "--")
            ax.add_patch(Rectangle(centre - c.epsilon, 2 * c.epsilon, 2 * c.epsilon, fc=face, ec=GREY, ls=line))
        ax.plot(*z.T, "o", color=colour)
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title=f"A {name} bag")
        ax.grid(visible=False)
    return caption(figure, f"Dots are instances, and squares are the {c.P} predicates. The dashed ones are missed.")


def _problem(rows: pd.DataFrame) -> str:
    c = controls_of(rows.dropna(axis=1).to_dict("records")[0])
    sizes = f"{c.M_pos}" if c.M_pos == c.M_neg else f"{c.M_pos} (positive) and {c.M_neg} (negative)"
    return f"Bags of {sizes} instances, d = {c.d}, {c.alphabet} symbols, P = {c.P}, Pₘ = {c.P_m}, ε = {c.epsilon:g}"


def _reading(rows: pd.DataFrame) -> str:
    """The norm, learner and C that a reader chose for all these rows."""
    listed = {name: rows[f"{name}s"].dropna().iloc[0] for name in ("norm", "learner", "C") if f"{name}s" in rows}
    chosen = ", ".join(f"{name} = {values[0]}" for name, values in listed.items() if len(values) == 1)
    return f" Here, {chosen}." if chosen else ""


def scale_of(rows: pd.DataFrame) -> str:
    bags = f"{rows.train.median():.0f} training and {TEST_BAGS} test bags"
    return f"{_problem(rows)}; {rows.couples.max()} couples of {bags} in each cell.{_reading(rows)}"


def draw_map(figure: Figure, ax: Axes, rows: pd.DataFrame, column: str, label: str | None) -> None:
    table = shares(rows).pivot(index="r_neg", columns="r_pos", values=column)
    look = {"vmax": 0.5, "cmap": "cividis_r"} if column == "error" else {"vmax": 1, "cmap": "cividis"}
    mesh = ax.pcolormesh(table.columns, table.index, table, vmin=0, **look)  # type: ignore[arg-type]
    ax.plot(table.columns, table.columns, color=RED, linewidth=1, linestyle="--")
    ax.set(xlabel="$r^+$", ylabel="$r^-$")
    if label:
        figure.colorbar(mesh, ax=ax, label=label)


@styled
def plot_diagram(rows: pd.DataFrame, column: str) -> Figure:
    """`column` is "satisfied" or "error". Dark is failure in both."""
    figure = Plot(figsize=(4.8, 4))
    label = "test error of the SVM" if column == "error" else "share of couples where Q holds"
    draw_map(figure, figure.subplots(), rows, column, label)
    return caption(figure, f"The {label}, for the averaging kernel. The dashed line is r⁺ = r⁻. {scale_of(rows)}")


def views(diagram: pd.DataFrame, points: pd.DataFrame) -> list[dict[str, object]]:
    """Each cell of the diagram, with its bags as the kernel sees them."""
    cells = shares(diagram).merge(points[["m_pos", "m_neg", "K_pos", "K_neg"]])
    return cells[["r_pos", "r_neg", "error", "satisfied", "K_pos", "K_neg"]].round(3).to_dict("records")


@styled
def plot_kernels(diagram: pd.DataFrame, others: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(8.5, 2.8))
    kernels = pd.concat([diagram, others]).groupby("kernel", sort=False)
    for i, (ax, (name, rows)) in enumerate(zip(figure.subplots(1, 4, sharey=True), kernels, strict=True)):
        draw_map(figure, ax, rows, "error", "test error of the SVM" if i == 3 else None)
        ax.set_title(name)
        ax.label_outer()
    text = f"The test error of an SVM on each of four kernels. {scale_of(others)}"
    return caption(figure, f"{text} The averaging kernel has {diagram.couples.max()} couples.")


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
    figure = Plot(figsize=(8.5, 3.7))
    for ax, (name, sweep) in zip(figure.subplots(1, 3, sharey=True), rows.groupby("sweep", sort=False), strict=True):
        for look, (value, line) in zip(LINES, sweep.groupby(name), strict=False):
            ax.plot(line.m_neg / 100, line.error, **look, markersize=4, linewidth=1.2, label=f"{value:g}")
        ax.legend(title=_LABELS[name], ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=0.7)
        ax.set(xlabel="$r^-$", ylabel="test error of the SVM", ylim=(0, 0.55))
        ax.label_outer()
    text = f"A cut through the band at r⁺ = {LINE / 100}. Each panel changes one control, from these values:"
    return caption(figure, f"{text} {scale_of(rows).replace('Bags', 'bags')}")


def _on_the_line(ax: Axes, cells: pd.DataFrame, control: str) -> None:
    """The error and the share of couples where Q holds, with their intervals, against one control."""
    measures = (mean_error, "test error of the SVM"), (share_of_q, "share of couples where Q holds")
    for look, (measure, label) in zip(LINES, measures, strict=False):
        found: dict[float, Interval] = {value: measure(cell) for value, cell in cells.groupby(control)}
        estimate, low, high = np.transpose(list(found.values()))
        ax.plot(list(found), estimate, **look, markersize=3.5, label=label)
        ax.fill_between(list(found), low, high, color=look["color"], alpha=0.15, linewidth=0)
    ax.set(xlabel=_LABELS[control], ylim=(-0.02, 1.02))


def _line_scale(rows: pd.DataFrame) -> str:
    return f"Averaging kernel at r⁺ = r⁻ = {LINE / 100}; {rows.couples.max()} couples at each value; 95% intervals."


@styled
def plot_training(rows: pd.DataFrame, shuffled: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    _on_the_line(ax, rows, "train")
    ax.plot(shuffled.train, shuffled.satisfied, **LINES[3], label="where Q holds for shuffled test labels")
    ax.axvline(TEST_BAGS, color=GREY, linestyle=":", label="as many as the test bags")
    figure.legend(loc="outside upper center", ncols=2, handlelength=2, columnspacing=1)
    return caption(figure, f"Q and the error as the training set grows. {_line_scale(rows)}")


@styled
def plot_controls(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(8.5, 3.2))
    axes = figure.subplots(1, rows.sweep.nunique(), sharey=True, width_ratios=[2, 1, 1, 1])
    for ax, (name, cells) in zip(axes, rows.groupby("sweep", sort=False), strict=True):
        _on_the_line(ax, cells, name)
        ax.axhline(BAND_OF_ERROR.rule.threshold, color=GREY, linestyle=":", label="threshold for the error")
        ax.set_xscale("log" if name in ("gamma", "alphabet") else "linear")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return caption(figure, f"Q and the error as each of four controls varies. {_line_scale(rows)}")


def band_table(rows: pd.DataFrame) -> pd.DataFrame:
    step, found = min(np.diff(np.unique(rows.m_neg)), default=np.nan) / 100, []
    for name, sweep in rows.groupby("sweep", sort=False):
        for value, line in sweep.groupby(name):
            worst, width = line.error.max(), step * np.sum(line.error > FAILS)
            found.append(
                (_LABELS[name].split(",")[0], f"{value:g}", f"{worst:.2f}", f"{width:.2f}" if step > 0 else "unknown")
            )
    return pd.DataFrame(found, columns=["control", "value", "worst error", f"width in r- with error > {FAILS}"])


@styled
def plot_bound(rows: pd.DataFrame) -> Figure:
    figure, couples, cells = Plot(figsize=(8, 3.3)), rows.couples.max(), shares(rows)
    left, right = figure.subplots(1, 2, sharey=True)
    r_pos = min(cells.r_pos, key=lambda value: abs(value - LINE / 100))
    line, sizes = cells[cells.r_pos == r_pos], np.unique(np.geomspace(1, 1000, 60).round())
    left.plot(line.r_neg, line.error, marker="o", color=BLUE, label="measured error")
    left.plot(line.r_neg, error_bound(line.satisfied, couples, TEST_BAGS), color=RED, label="95% lower bound")
    left.set(xlabel=f"$r^-$, at $r^+$ = {r_pos:.2g}", ylabel="error")
    left.legend(loc="upper left")
    for share, style in ((0, "-"), (0.5, "--")):
        right.plot(sizes, error_bound(share, couples, sizes), style, color=RED, label=rf"bound if $\tau$ = {share}")
    right.axvline(TEST_BAGS, color=GREY, linestyle=":", label="our test size")
    right.set(xscale="log", xlabel="test bags, $t$")
    right.legend(loc="upper center")
    text = "Left: the measured error and the bound, across the band. Right: the formula alone, for other test sizes."
    return caption(figure, f"{text} {scale_of(rows)}")


@styled
def plot_scatter(rows: pd.DataFrame) -> Figure:
    figure, cells = Plot(figsize=(8.5, 3.1)), shares(rows).groupby(["r_pos", "r_neg"])
    for ax, ((r_pos, r_neg), points) in zip(figure.subplots(1, len(cells)), cells, strict=True):
        for y, colour, marker, label in ((1, BLUE, "+", "positive bags"), (-1, RED, "o", "negative bags")):
            own = points[points.y == y]
            ax.plot(own.K_pos, own.K_neg, marker, color=colour, mfc="none", ms=4, mew=0.7, label=label)
        ax.set(xlabel="$K(x^+, x)$", ylabel="$K(x^-, x)$", title=f"$r^+$ = {r_pos:.2g}, $r^-$ = {r_neg:.2g}")
        ax.locator_params(nbins=3)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2, markerscale=1.5)
    text = "Each bag x is placed by its kernel with one positive bag, x⁺, and one negative bag, x⁻."
    return caption(figure, f"{text} {_problem(rows)}; {rows.bags.max()} bags in each panel.{_reading(rows)}")
