"""The grid of settings as maps of error."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import RED, Plot, caption, styled
from thesis.data.named import STAND_IN
from thesis.evaluation.statistics import data_name
from thesis.studies.hyperparameters.claims import CONSTANTS, HEURISTICS, is_named


@styled
def plot(rows: pd.DataFrame) -> Figure:
    """A row of two maps for each data set."""
    sets, marked = rows.groupby("data", sort=False), False
    figure = Plot(figsize=(10, 1 + 2.5 * len(sets)))
    axes = figure.subplots(len(sets), 2, width_ratios=[1, 3], sharey=True, sharex="col", squeeze=False)
    for (data, own), pair in zip(sets, axes, strict=True):
        means = own.groupby(["heuristic", *CONSTANTS], as_index=False).error.mean()
        limits = {"vmin": 100 * means.error.min(), "vmax": 100 * means.error.max()}
        for (search, heuristic), ax in zip(HEURISTICS.items(), pair, strict=True):
            cells = means[means.heuristic == heuristic]
            cells = cells.assign(named=is_named(cells, data.removeprefix(STAND_IN), search))
            errors, named = (
                cells.pivot(index=["q", "c_e"], columns=["c", "c_prime"], values=v) for v in ("error", "named")
            )
            image = ax.imshow(100 * errors, aspect="auto", cmap="cividis_r", **limits)
            ax.plot(*np.nonzero(named.to_numpy())[::-1], "o", color=RED, markeredgecolor="white", markersize=6)
            labels = [f"{c_prime:g}" if search == "D-FUSE" else f"{c:g}\n{c_prime:g}" for c, c_prime in errors.columns]
            ax.set_xticks(range(len(labels)), labels)
            ax.set_yticks(range(len(errors)), [f"q={q:g}, c_e={c_e:g}" for q, c_e in errors.index], fontsize=8)
            ax.set_title(f"{data_name(own)}, {search}^R", wrap=True)
            ax.grid(visible=False)
            marked |= cells.named.any()
        figure.colorbar(image, ax=pair, label=f"test error (%), top {own['size'].iloc[0]}")
    axes[-1, 0].set_xlabel("c'")
    axes[-1, 1].set_xlabel("c (above) and c' (below)")
    scale = f"{rows.split.nunique()} splits and {rows.iterations.max():,} iterations for each setting."
    return caption(figure, scale + (" Dots mark the settings that slide 62 calls best." if marked else ""))
