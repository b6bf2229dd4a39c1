"""The evidence behind a fitted estimator's choice."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from sklearn.utils.validation import check_is_fitted

from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.common.symbols import plain_label

if TYPE_CHECKING:
    from thesis.tools.construction.estimator import FuseConstructor
    from thesis.tools.construction.evidence import Evidence
    from thesis.tools.selection.estimator import FuseSelector
    from thesis.tools.selection.explain.explanation import Explanation

_OPTIMISTIC = "The search chose its subsets on these rows, so this score is optimistic: it is not a held-out estimate."
_HELD_OUT = "Each fold ranks the features on its own training rows. These scores chose the size, so do not quote them."
NO_TREE = "No tree search was needed: the boosted trees, the screens and the kernel gave the answer."
_PALE = "#b8b8b8"


def names_of(selector: FuseSelector) -> np.ndarray:
    check_is_fitted(selector, "support_")
    return getattr(selector, "feature_names_in_", np.array([f"x{f}" for f in range(selector.n_features_in_)]))


def ranking_table(selector: FuseSelector) -> pd.DataFrame:
    columns = {"feature": names_of(selector), "rank": selector.ranking_, "score": selector.scores_.round(3)}
    return pd.DataFrame({**columns, "selected": selector.support_}).sort_values("rank", ignore_index=True)


def feature_table(selector: FuseSelector, explanation: Explanation | None) -> pd.DataFrame:
    """The ranking as a page shows it."""
    if explanation is None:
        return ranking_table(selector).round({"score": 1})
    table = explanation.features.sort_values("rank").round({"score": 1})
    table = table.assign(frequency=table.frequency.map("{:.0%}".format), **{"stands in for": table.stands_in_for})
    return table[["rank", "feature", "selected", "status", "frequency", "score", "stands in for"]]


def constructed_table(constructor: FuseConstructor, evidence: Evidence | None) -> pd.DataFrame:
    table = constructor.features_[["feature", "set", "rows", "records"]].copy()
    table["fill"] = constructor.features_.fill.map("{:g}".format, na_action="ignore")
    if evidence is not None:
        own = evidence.features
        table.insert(1, "gain", [f"{row.gain:z.3f} ± {row.standard_error:.3f}" for row in own.itertuples()])
        table.insert(2, "found again", own.frequency.map("{:.0%}".format))
    return table


def searched_a_tree(selector: FuseSelector) -> bool:
    return bool(selector.history_.iteration.max())


def label(name: str, most: int = 30) -> str:
    """A column name as plain text, shortened."""
    return plain_label(name if len(name) <= most else name[: most - 1] + "…")


def _canvas(ax: Axes | None, height: float = 4.0) -> tuple[Figure, Axes]:
    ax = ax or Plot(figsize=(7.5, height)).subplots()
    return ax.figure, ax  # type: ignore[return-value]


@styled
def plot_ranking(selector: FuseSelector, top: int = 20, ax: Axes | None = None) -> Figure:
    """The first features in rank order, with the evidence for each."""
    table = ranking_table(selector).head(top)
    figure, ax = _canvas(ax, 1.4 + 0.22 * len(table))
    ax.barh(table.index, table.score, color=np.where(table.selected, BLUE, _PALE))
    ax.set_yticks(table.index, [label(name) for name in table.feature])
    ax.set(xlabel="g-RAVE" if selector.published else "evidence (z-score)", ylim=(len(table) - 0.4, -0.6))
    ax.set_title("Ranking", loc="left")
    ax.grid(axis="y", visible=False)
    handles = [Patch(color=BLUE, label="selected"), Patch(color=_PALE, label="adds too little to those")]
    ax.legend(handles=handles, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return figure


@styled
def plot_sizes(selector: FuseSelector, ax: Axes | None = None) -> Figure:
    """The cross-validated score of the first 1, 2, 3... features, beside that of all."""
    check_is_fitted(selector, "support_")
    sizes = selector.size_scores_
    if sizes.empty:
        raise ValueError("The published algorithm keeps no score for each size; fit with published=False.")
    figure, ax = _canvas(ax)
    ax.errorbar(sizes["size"], sizes.score, sizes.standard_error, marker="o", label="score ± standard error")
    ax.axvline(selector.support_.sum(), color=RED, linestyle="--", label="selected size")
    if sizes["size"].iloc[-1] == selector.n_features_in_:
        ax.axhline(sizes.score.iloc[-1], color=GREY, linestyle=":", label="all features")
    own_metric = selector.estimator is not None or selector.scoring is not None
    ax.set(xlabel="number of top-ranked features", ylabel="score" if own_metric else "share of the target explained")
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes["size"].max() < 2000 else (1,)))
    ax.xaxis.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
    ax.set_title("Score against size, cross-validated", loc="left")
    ax.legend()
    return caption(figure, sizes.attrs.get("caption", _HELD_OUT))


@styled
def plot_convergence(selector: FuseSelector, ax: Axes | None = None) -> Figure:
    """The score and the mean reward, as the tree search went on."""
    check_is_fitted(selector, "support_")
    figure, ax = _canvas(ax)
    history = selector.history_
    if "score" in history:
        ax.plot(history.iteration, history.score, marker="o", label="score with what has been found")
    ax.plot(history.iteration, history.mean_reward, marker="s", color=GREY, label="mean reward")
    ax.set(xscale="symlog", xlim=(-0.2, None), xlabel="iterations", ylim=(-0.02, 1.02))
    ax.set_title("Convergence" if searched_a_tree(selector) else "No tree search was needed", loc="left")
    ax.legend()
    if not searched_a_tree(selector):
        return caption(figure, NO_TREE)
    advice = "A reward that still rises at the end calls for a longer search. "
    return caption(
        figure, advice + ("Iteration 0 is after the screens." if not history.iloc[0].iteration else _OPTIMISTIC)
    )


@styled
def plot_tree(selector: FuseSelector, nodes: int = 18, ax: Axes | None = None) -> Figure:
    """The most visited nodes of the search tree; a line's width shows its visits."""
    names, table = [*names_of(selector), "stop"], selector.tree_
    if not searched_a_tree(selector):
        figure, ax = _canvas(ax, 0.6)
        ax.text(0, 0.5, NO_TREE, va="center")
        ax.axis("off")
        return figure
    table = table[table.index.isin(table.visits.astype(int).nlargest(nodes).index)]
    figure, ax = _canvas(ax, 1.2 + 0.22 * len(table))
    place: dict[tuple[int, ...], tuple[int, int]] = {(): (0, -1)}
    ax.text(0, -1, "start", ha="center", va="bottom")
    for row, (path, visits, reward) in enumerate(table.itertuples(index=False)):
        if path[:-1] in place:
            (left, above), place[path] = place[path[:-1]], (len(path), row)
            colour = BLUE if path == tuple(selector.path_[: len(path)]) else _PALE
            width = 0.6 + 4 * np.sqrt(visits / table.visits.max())
            ax.plot(
                [left, left, len(path)], [above, row, row], color=colour, linewidth=width, zorder=1 + (colour == BLUE)
            )
            ax.plot(len(path), row, "o", color=colour, markersize=7, zorder=3)
            ax.text(len(path) + 0.15, row, f"{label(names[path[-1]])}  ({visits:,}; {reward:.2f})", va="center")
    ax.set(xlim=(-0.4, 8), ylim=(len(table), -2))
    ax.set_title("The most visited part of the tree (visits; mean reward)", loc="left")
    ax.axis("off")
    return figure


@styled
def plot_sets(constructor: FuseConstructor) -> Figure:
    """What each further set of queries explained of rows that the search did not see."""
    figure, ax = _canvas(None, 3.2)
    ax.plot(constructor.sizes_.sets, constructor.sizes_.explained, "o-", color=BLUE)
    ax.set(xlabel="sets of queries", ylabel="share of the variance", title="Explained in held-out rows")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
