"""The grid of settings as maps of error."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import RED, Plot, caption, styled
from thesis.data.named import STAND_IN
from thesis.evaluation.statistics import data_name
from thesis.studies.reproduction.hyperparameters.settings import C_E, HEURISTICS, PAIRS, Q, errors_of, is_named


@styled
def plot(rows: pd.DataFrame) -> Figure:
    """A row of two maps for each data set. Both have q down their side."""
    sets, marked = rows.groupby("data", sort=False), False
    figure = Plot(figsize=(10, 1 + 2.5 * len(sets)))
    axes = figure.subplots(len(sets), 2, width_ratios=[1, 6], squeeze=False)
    for (data, own), (left, right) in zip(sets, axes, strict=True):
        errors = {search: 100 * errors_of(own, data, search) for search in HEURISTICS}
        means = pd.concat(errors.values(), axis=1).mean()
        for (search, table), ax, width in zip(errors.items(), (left, right), (1, len(PAIRS)), strict=True):
            cells = table.mean().to_numpy().reshape(-1, width)
            image = ax.imshow(cells, aspect="auto", cmap="cividis_r", vmin=means.min(), vmax=means.max())
            named = np.reshape(is_named(table, data.removeprefix(STAND_IN), search), cells.shape)
            ax.plot(*np.nonzero(named)[::-1], "o", color=RED, markeredgecolor="white", markersize=6)
            ax.set_title(f"{data_name(own)}, {search}^R", wrap=True)
            ax.grid(visible=False)
            marked |= bool(named.any())
        left.set(xticks=[], yticks=range(len(Q)), yticklabels=[f"q={q:g}" for q in Q])
        right.set_xticks(range(len(PAIRS)), [f"{c:g}\n{c_prime:g}" for c, c_prime in PAIRS])
        right.set_yticks(range(len(Q) * len(C_E)), [f"q={q:g}, c_e={c_e:g}" for q in Q for c_e in C_E], fontsize=8)
        figure.colorbar(image, ax=right, label=f"test error (%), top {own['size'].iloc[0]}")
    axes[-1, 1].set_xlabel("c (above) and c' (below)")
    scale = f"{rows.split.nunique()} splits and {rows.iterations.max():,} iterations for each setting."
    return caption(figure, scale + (" Dots mark the settings that slide 62 calls best." if marked else ""))
