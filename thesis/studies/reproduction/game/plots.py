"""Pictures of the lattice, the tree, the reward and the heuristics."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thesis.common.style import BLUE, COLOURS, GREY, RED, Plot, caption, styled
from thesis.studies.reproduction.game.lattice import Lattice, horizon


def name(subset: frozenset[int]) -> str:
    return "{" + ",".join(map(str, sorted(subset))) + "}"


def _layout(ax: Axes, values: Lattice) -> dict[frozenset[int], tuple[float, int]]:
    place: dict[frozenset[int], tuple[float, int]] = {}
    for size in {len(subset) for subset in values}:
        level = [subset for subset in values if len(subset) == size]
        place |= {subset: (i - (len(level) - 1) / 2, -size) for i, subset in enumerate(level)}
    ax.axis("off")
    ax.set(xlim=(-3, 3), ylim=(-4.4, 0.4))
    return place


def _node(ax: Axes, at: tuple[float, int], text: str, colour: str, size: int) -> None:
    ax.text(
        *at,
        text,
        ha="center",
        va="center",
        fontsize=size,
        bbox={"boxstyle": "round", "fc": "white", "ec": colour},
    )


@styled
def plot_lattice(values: Lattice, best: Lattice, path: list[int]) -> Figure:
    figure = Plot(figsize=(7.5, 5.2))
    ax = figure.subplots()
    place, optimal = _layout(ax, values), {frozenset(path[:i]) for i in range(len(path) + 1)}
    for subset, at in place.items():
        for child in (other for other in place if subset < other and len(other) == len(subset) + 1):
            chosen = {subset, child} <= optimal
            ax.plot(
                *zip(at, place[child], strict=True),
                color=RED if chosen else "#cccccc",
                linewidth=3 if chosen else 1,
            )
        _node(
            ax,
            at,
            f"{name(subset)}\nV {values[subset]:.2f}\nV* {best[subset]:.2f}",
            RED if subset in optimal else GREY,
            8,
        )
    return caption(
        figure,
        "V: the expected reward of stopping here. V*: the best that can still be reached. Red: an optimal policy.",
    )


@styled
def plot_growth(values: Lattice, snapshots: list[pd.DataFrame]) -> Figure:
    """Each snapshot is a tree's `edges()`."""
    figure = Plot(figsize=(11, 4))
    for ax, edges in zip(figure.subplots(1, len(snapshots)), snapshots, strict=True):
        place, total = _layout(ax, values), edges.trials[edges.subset == frozenset()].sum()
        reached = {frozenset[int]()}
        for subset, feature, trials, *_ in edges[edges.feature >= 0].itertuples(index=False):
            reached.add(subset | {feature})
            ax.plot(
                *zip(place[subset], place[subset | {feature}], strict=True),
                color=BLUE,
                linewidth=0.4 + 9 * trials / total,
            )
        for subset, at in place.items():
            if subset in reached:
                _node(ax, at, name(subset), BLUE, 7)
            else:
                ax.plot(*at, ".", color="#cccccc")
        ax.set_title(f"{total:,} iterations")
    return caption(
        figure,
        "An edge's width is the share of iterations that took it. Grey dots are subsets not yet in the tree.",
    )


@styled
def plot_noise(samples: dict[str, dict[int, np.ndarray]], m: int) -> Figure:
    """`samples[subset][m]` holds rewards. The histograms are of the given m."""
    figure = Plot(figsize=(9, 3.8))
    left, right = figure.subplots(1, 2)
    for label, by_m in samples.items():
        left.hist(by_m[m], np.linspace(0, 1, 51), alpha=0.6, label=label)
        right.loglog(list(by_m), [draws.std() for draws in by_m.values()], marker="o", base=2)
    left.set(xlabel=f"reward at m = {m}", ylabel="draws")
    right.set(xlabel="rows drawn, m", ylabel="standard deviation of the reward")
    for axis in (right.xaxis, right.yaxis):
        axis.set_major_formatter("{x:.3g}")
    figure.legend(loc="outside upper center", ncols=3)
    return caption(figure, f"Data from Madelon's recipe; {len(by_m[m]):,} draws for each subset and each m.")


@styled
def plot_traces(traces: dict[str, pd.DataFrame], relevant: np.ndarray) -> Figure:
    figure = Plot(figsize=(9, 3.9))
    left, right = figure.subplots(1, 2)
    for label, trace in traces.items():
        left.loglog(trace.iterations, trace.arms, color=COLOURS[label], label=label)
    left.set(xlabel="iterations", ylabel="arms opened at the root")
    left.legend()
    late = traces["D-FUSE"].tail(14)  # the first snapshots have scored few of the features
    rave = np.vstack(late.rave.tolist())
    probes = right.plot(late.iterations, np.delete(rave, relevant, axis=1), color="#bbbbbb", linewidth=0.4)
    right.legend(
        [right.plot(late.iterations, rave[:, relevant], color=BLUE, linewidth=0.9)[0], probes[0]],
        ["relevant", "probes"],
    )
    right.set(xscale="log", xlabel="iterations", ylabel="g-RAVE in D-FUSE")
    return caption(figure, f"Data from Madelon's recipe, with {rave.shape[1]} features; one search of each kind.")


@styled
def plot_horizons(qs: list[float]) -> Figure:
    figure = Plot(figsize=(7.5, 3.4))
    ax = figure.subplots()
    for q in qs:
        chance = horizon(q)
        size = np.arange(len(chance))
        ax.semilogx(size[1:], chance.cumsum()[1:], label=f"q = {q:g}: {chance @ size:.0f} on average")
    ax.set(xlabel="features", ylabel="chance of having stopped")
    figure.legend(loc="outside upper center", ncols=3)
    return caption(figure, "The random phase from the empty set, computed exactly.")
