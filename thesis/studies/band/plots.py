"""What the band depends on: the norm, the learner, and the number of training bags."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from thesis.bags.learners import TUNED
from thesis.bags.question import C
from thesis.common.style import BLUE, LINES, RED, Plot, caption, styled
from thesis.evaluation.statistics import INDEPENDENT
from thesis.studies.band.findings import diagonal_errors, widths
from thesis.studies.band.region import by_method
from thesis.studies.curves.plots import band
from thesis.studies.phases.claims import FAILS
from thesis.studies.phases.plots import draw_map, scale_of
from thesis.studies.phases.units import LINE

_NORMS = {"size": "norm: the bag's size", "feature": "norm: its length in feature space"}
_LEARNERS = {"linear": "SVM on the kernel", "gaussian": "Gaussian SVM on slide 10's vector"}
_SVMS = {"linear": "SVM on the kernel", "gaussian": "Gaussian SVM"}
_COSTS: dict[float | str, str] = {C: "$C = 10^6$", TUNED: "$C$ tuned on the training bags"}


@styled
def plot_norm(values: pd.DataFrame, y: np.ndarray) -> Figure:
    """A histogram of each column of `values`, in each class. It has a row for each bag."""
    figure = Plot(figsize=(8.5, 2.9))
    for ax, column in zip(figure.subplots(1, values.shape[1]), values, strict=True):
        bins = np.histogram_bin_edges(values[column], 40).tolist()
        ax.hist(values[column][y > 0], bins, color=BLUE, alpha=0.6, label="positive bags")
        ax.hist(values[column][y < 0], bins, color=RED, histtype="step", linewidth=1.5, label="negative bags")
        ax.set(xlabel=column)
        ax.locator_params(nbins=4)
    figure.axes[0].set_ylabel("bags")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return caption(figure, f"What the mean and the norm see of {len(y):,} bags of one concept, at r⁺ = r⁻.")


@styled
def plot_readings(rows: pd.DataFrame) -> Figure:
    """The phase diagram, with a row of panels for each learner and a column for each norm."""
    figure, panels = Plot(figsize=(7.5, 6.4)), rows.groupby(["learner", "norm"], sort=False)
    axes = figure.subplots(len(_LEARNERS), len(_NORMS), sharex=True, sharey=True)
    for (learner, norm), own in panels:
        ax = axes[list(_LEARNERS).index(learner), list(_NORMS).index(norm)]
        draw_map(figure, ax, own, "error", None)
        ax.set_title(f"{_LEARNERS[learner]}\n{_NORMS[norm]}", fontsize=10)
        ax.label_outer()
    figure.colorbar(ax.collections[0], ax=axes, label="test error", shrink=0.6)
    text = "The phase diagram of the averaging kernel under both norms and both learners, on the same bags."
    return caption(figure, f"{text} Our choices are at the top left. The dashed line is r⁺ = r⁻. {scale_of(rows)}")


@styled
def plot_width(rows: pd.DataFrame) -> Figure:
    figure, bags = Plot(figsize=(8, 3.3)), sorted(set(rows.train))
    panels = {"width of the band in $r^-$": widths, "test error at $r^+ = r^-$": diagonal_errors}
    for ax, (label, measure) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for line, (cost, name) in zip(LINES, _COSTS.items(), strict=False):
            band(ax, measure(rows, cost), INDEPENDENT, line | {"label": name}, (0, 1))
        ax.set(xscale="log", xlabel="training bags", ylabel=label, ylim=(0, 0.6))
        ax.set_xticks(bags, map(str, bags))
        ax.xaxis.set_minor_locator(NullLocator())
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    text = f"The band as the training set grows. Its width is the range of r⁻ over which the error is above {FAILS}"
    shading = f"The shading shows 95% intervals over {rows.cut.nunique()} repeats."
    return caption(figure, f"{text}, at r⁺ = {LINE / 100}. {shading}")


@styled
def plot_region(rows: pd.DataFrame) -> Figure:
    """A row of panels for each learner, and a column for each kernel and norm."""
    figure, maps = Plot(figsize=(9.5, 5.6)), by_method(rows)
    axes = figure.subplots(len(_LEARNERS), len(maps) // len(_LEARNERS), sharex=True, sharey=True)
    for ax, ((kernel, learner), errors) in zip(axes.T.ravel(), maps.items(), strict=True):
        image = ax.imshow(errors, origin="lower", aspect="auto", vmin=0, vmax=0.5, cmap="cividis_r")
        ax.plot(*np.nonzero(errors.T > FAILS), "x", color="white", markersize=4)
        ax.set_xticks(range(errors.shape[1]), errors.columns)
        ax.set_yticks(range(errors.shape[0]), errors.index)
        ax.set(xlabel="training bags", ylabel="predicates missed, $P_m$")
        ax.set_title(f"{kernel}\n{_SVMS[learner]}", fontsize=9)
        ax.tick_params(labelsize=8)
        ax.grid(visible=False)
        ax.label_outer()
    figure.colorbar(image, ax=axes, label="test error", shrink=0.6, pad=0.02)
    text = f"Where each kernel, norm and learner fails at r⁺ = r⁻ = {LINE / 100}. A cross marks an error above {FAILS}."
    return caption(figure, f"{text} C is tuned on the training bags, and each cell has {rows.couples.max()} couples.")
