"""What each part buys, table by table; and the kinds of table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.common.symbols import plain_label, typeset
from thesis.studies.parts.findings import by_table, gap
from thesis.studies.parts.methods import FUSE
from thesis.studies.parts.units import FEW


@styled
def gaps(rows: pd.DataFrame, names: Sequence[str]) -> Figure:
    """Each ranking's error minus D-FUSE^R's: a dot for each table, and their mean with its interval."""
    figure = Plot(figsize=(8.5, 1.3 + 0.34 * len(names)))
    panels = {"over all sizes": by_table(rows), f"with the top {FEW}": by_table(rows, FEW)}
    for ax, (title, errors) in zip(figure.subplots(1, 2, sharex=True, sharey=True), panels.items(), strict=True):
        for place, name in enumerate(names):
            each = 100 * (errors[name] - errors[FUSE])
            mean, low, high = np.multiply(gap(errors, name), 100)
            ax.plot(each, np.full(len(each), place + 0.2), ".", color=GREY, alpha=0.5, markersize=4)
            ax.plot([low, high], [place - 0.1] * 2, color=BLUE)
            ax.plot(mean, place - 0.1, "o", color=BLUE)
        ax.axvline(0, color="black", linewidth=1)
        ax.set_yticks(range(len(names)), [typeset(plain_label(name)) for name in names])
        ax.set(title=title, xlabel=typeset(f"error minus {FUSE}'s (points)"), ylim=(len(names) - 0.4, -0.6))
    scale = f"{rows.table.nunique()} tables, {rows.groupby(['repeat', 'fold']).ngroups} folds of each"
    text = "A grey dot is one table, and a bar is the 95% interval of their mean. Left of 0, D-FUSEᴿ is beaten."
    return caption(figure, f"{text} There are {scale}, and {rows.iterations.max():,.0f} rewards for every search.")


@styled
def kinds(traits: pd.DataFrame, behind: pd.Series, marked: Sequence[str]) -> Figure:
    """How far D-FUSE^R is behind the baselines, against each trait of a table."""
    figure = Plot(figsize=(8.5, 2.9))
    colours = np.where(traits.index.isin(marked), RED, BLUE)
    for ax, (name, own) in zip(figure.subplots(1, traits.shape[1], sharey=True), traits.items(), strict=True):
        ax.scatter(own, 100 * behind[own.index], c=colours, s=16)
        ax.axhline(0, color="black", linewidth=1)
        ax.set(xscale="log" if "row" in str(name) else "linear", ylabel="lag (points)")
        ax.set_xlabel(str(name).replace(" over ", "\nover "))
        ax.label_outer()
    text = "D-FUSEᴿ's error minus the mean of those of CFS, the forest and the Lasso, on each table."
    return caption(figure, f"{text} The thesis's own three are orange.")
