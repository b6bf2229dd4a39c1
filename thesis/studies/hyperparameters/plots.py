"""Slide 62: the grid of hyper-parameters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import RED, Plot, caption, styled
from thesis.evaluation.statistics import data_name, of_data, percent
from thesis.studies.protocol import BEST, DATA
from thesis.studies.verdicts import Claim, verdict

_KEYS = ["heuristic", "q", "c_e", "c", "c_prime"]


def _thesis(name: str, search: str) -> tuple[str | float, ...]:
    return tuple({"c": 0.0, **BEST[search][name]}[key] for key in _KEYS)


def _named(setting: tuple[str | float, ...]) -> str:
    return ", ".join(
        f"{key}={value:g}"
        for key, value in zip(_KEYS[1:], setting[1:], strict=True)
        if (key, setting[0]) != ("c", "discrete")
    )


@styled
def plot(rows: pd.DataFrame) -> Figure:
    figure = Plot(figsize=(10, 8.5))
    axes = figure.subplots(3, 2, width_ratios=[1, 3], sharey=True, sharex="col")
    for name, pair in zip(DATA, axes, strict=True):
        own = of_data(rows, name)
        means = 100 * own.groupby(_KEYS).error.mean()
        for search, ax in zip(("D-FUSE", "C-FUSE"), pair, strict=True):
            heuristic, q, c_e, c, c_prime = _thesis(name, search)
            table = means[heuristic].unstack(["c", "c_prime"])
            image = ax.imshow(table, aspect="auto", vmin=means.min(), vmax=means.max(), cmap="cividis_r")
            ax.plot(
                table.columns.get_loc((c, c_prime)),
                table.index.get_loc((q, c_e)),
                "*",
                color=RED,
                markersize=12,
                markeredgecolor="white",
            )
            ax.set_xticks(
                range(table.shape[1]),
                [f"{b:g}" if search == "D-FUSE" else f"{a:g}\n{b:g}" for a, b in table.columns],
            )
            ax.set_yticks(range(len(table)), [f"q={a:g}, c_e={b:g}" for a, b in table.index], fontsize=8)
            ax.set_title(f"{data_name(own)}, {search}^R", wrap=True)
            ax.grid(visible=False)
        figure.colorbar(image, ax=pair, label=f"test error (%), top {own['size'].iloc[0]}")
    axes[-1, 0].set_xlabel("c'")
    axes[-1, 1].set_xlabel("c (above) and c' (below)")
    scale = f"{rows.split.nunique()} splits and {rows.iterations.max():,} iterations for each setting."
    return caption(figure, f"{scale} A star marks the setting used for the curves, after slide 62.")


def _comparisons(rows: pd.DataFrame) -> list[dict[str, object]]:
    found = []
    for name in DATA:
        table = of_data(rows, name).pivot(index=_KEYS, columns="split", values="error")
        for search in ("D-FUSE", "C-FUSE"):
            chosen = _thesis(name, search)
            means = table.mean(axis=1).loc[[chosen[0]]]
            found.append({
                "data": data_name(of_data(rows, name)),
                "search": search,
                "thesis's setting": _named(chosen),
                "its error": percent(table.loc[chosen]),
                "settings that beat it": f"{np.sum(means < means[chosen] - 1e-9)} of {len(means)}",
                "best here": _named(means.idxmin()),
                "best error": percent(table.loc[means.idxmin()]),
                "good": np.mean(means < means[chosen] - 1e-9) < 0.25,
            })  # fmt: skip
    return found


def table(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(_comparisons(rows)).drop(columns="good")


def claim(rows: pd.DataFrame) -> Claim:
    found = _comparisons(rows)
    return Claim(
        "hyperparameters",
        62,
        "The settings of slide 62 are the best of its grid.",
        f"At {rows.iterations.max():,} iterations and {rows.split.nunique()} splits, settings that beat them: "
        + ", ".join(f"{row['data']} {row['search']} {row['settings that beat it']}" for row in found),
        verdict(*(bool(row["good"]) for row in found)),
        "For each of the six pairs of data set and heuristic, the thesis's setting is in the best quarter.",
    )
