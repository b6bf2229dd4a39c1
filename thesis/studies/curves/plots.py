"""Slides 45 to 47: the curves, their tests, and their verdicts."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thesis.common.style import COLOURS, MARKERS, Plot, caption, styled
from thesis.evaluation.statistics import OVERLAP, data_name, margin, p_value, percent, pivot
from thesis.studies.verdicts import Claim, verdict

FUSE = ("D-FUSE^R", "C-FUSE^R")
BAND = "Bands are plain 95% intervals of the mean over splits; folds overlap, so they are narrower than they should be."


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """One line for each method, with its band. The most visited paths are dashed."""
    for method, own in rows.groupby("method", sort=False):
        mean, half = own.groupby(x)[y].mean(), own.groupby(x)[y].agg(margin)
        style = "--" if method in ("D-FUSE", "C-FUSE") and y == "error" else "-"
        ax.plot(mean, style, color=COLOURS[method], marker=MARKERS[method], label=method)
        ax.fill_between(mean.index, mean - half, mean + half, color=COLOURS[method], alpha=0.15, linewidth=0)


def scale_of(rows: pd.DataFrame) -> str:
    return f"{data_name(rows)}, {rows.split.nunique()} splits, {rows.iterations.max():,.0f} iterations."


@styled
def plot(rows: pd.DataFrame) -> Figure:
    figure = Plot()
    ax = figure.subplots()
    lines(ax, rows, "size", "error")
    ax.set(xlabel="number of top-ranked features", ylabel="test error", title=data_name(rows), xlim=(0, None))
    figure.legend(loc="outside right center")
    return caption(figure, f"{scale_of(rows)} {BAND}")


def errors(rows: pd.DataFrame, sizes: list[int]) -> pd.DataFrame:
    rows = rows[rows["size"].isin(sizes)].assign(size=lambda r: r["size"].astype(str) + " features")
    return pivot(rows, "method", "size", rows.groupby(["method", "size"]).error.agg(percent, OVERLAP))


def _by_split(rows: pd.DataFrame, size: int, column: str = "error") -> pd.DataFrame:
    return rows[rows["size"] == size].pivot(index="split", columns="method", values=column)[rows.method.unique()]


def tests(rows: pd.DataFrame, size: int, pairs: list[tuple[str, str]] | None = None) -> pd.DataFrame:
    """Paired t-tests between methods, plain and corrected for overlapping folds."""
    table, results = _by_split(rows, size), []
    for a, b in pairs or combinations(table.columns, 2):
        gap = table[a] - table[b]
        results.append((a, b, size, percent(gap, OVERLAP), f"{p_value(gap):.2g}", f"{p_value(gap, OVERLAP):.2g}"))
    return pd.DataFrame(results, columns=["A", "B", "features", "error of A - B", "p, plain", "p, corrected"])


def _hidden(rows: pd.DataFrame) -> pd.DataFrame:
    return _by_split(rows, 20, "hidden_found") / _by_split(rows, 20, "hidden")


def character(madelon: pd.DataFrame, arcene: pd.DataFrame) -> pd.DataFrame:
    """What each method does about redundant and about conditionally relevant features."""
    return pd.DataFrame({
        "redundancy, Madelon top 5": _by_split(madelon, 5, "redundancy").mean().map("{:.2f}".format),
        "redundancy, Arcene top 20": _by_split(arcene, 20, "redundancy").mean().map("{:.2f}".format),
        "conditionally relevant kept, Madelon top 20": _hidden(madelon).agg(percent, digits=0),
        "probes, Madelon top 18": _by_split(madelon, 18, "probes").mean().map("{:.1f}".format),
    }).reset_index()  # fmt: skip


def _nearer_cfs(rows: pd.DataFrame, size: int) -> tuple[bool, str]:
    r = _by_split(rows, size, "redundancy").mean()
    text = f"redundancy of the top {size}: " + ", ".join(f"{m} {r[m]:.2f}" for m in (*FUSE, "CFS", "Random Forest"))
    return all(r[m] < (r["CFS"] + r["Random Forest"]) / 2 for m in FUSE), text


def madelon_claim(rows: pd.DataFrame) -> Claim:
    five, hidden = _by_split(rows, 5), _hidden(rows).mean()
    gaps = [five[m] - five["Random Forest"] for m in FUSE]
    lean, redundancy = _nearer_cfs(rows, 5)
    return Claim(
        "madelon-curves",
        45,
        "On Madelon, FUSE^R is the best of both worlds: it drops redundant features like CFS, and keeps "
        "conditionally relevant ones like Random Forest.",
        f"Error at 5 features: D-FUSE^R {percent(five[FUSE[0]], OVERLAP)}, Random Forest "
        f"{percent(five['Random Forest'], OVERLAP)}; {redundancy}; conditionally relevant kept: "
        + ", ".join(f"{m} {hidden[m]:.0%}" for m in (*FUSE, "CFS", "Random Forest")),
        verdict(
            all(gap.mean() < 0 and p_value(gap, OVERLAP) < 0.05 for gap in gaps),
            lean,
            all(hidden[m] > (hidden["CFS"] + hidden["Random Forest"]) / 2 for m in FUSE),
        ),
        "Both FUSE^R (1) beat Random Forest at 5 features, corrected p < 0.05; (2) are nearer to CFS than to it "
        "in redundancy; (3) are nearer to it than to CFS in conditionally relevant features kept.",
    )


def arcene_claim(rows: pd.DataFrame) -> Claim:
    table, (lean, redundancy) = _by_split(rows, 100), _nearer_cfs(rows, 20)
    gaps = {m: table[m] - table["CFS"] for m in FUSE}
    return Claim(
        "arcene-curves",
        46,
        "On Arcene, FUSE^R drops redundant features, and differs from CFS at 100 features (p = 0.036).",
        "Error at 100 features, less that of CFS: "
        + "; ".join(
            f"{m} {percent(gap, OVERLAP)} (p = {p_value(gap):.2g} plain, {p_value(gap, OVERLAP):.2g} corrected)"
            for m, gap in gaps.items()
        )
        + f"; {redundancy}",
        verdict(any(gap.mean() < 0 and p_value(gap) < 0.05 for gap in gaps.values()), lean),
        "(1) A FUSE^R beats CFS at 100 features, plain p < 0.05 as in the thesis; (2) both are nearer to CFS "
        "than to Random Forest in redundancy.",
    )


def colon_claim(rows: pd.DataFrame) -> Claim:
    table = rows.pivot_table("error", "split", "method")  # each split's mean over the curve
    gaps = [table[a] - table[b] for a, b in combinations(table.columns, 2)]
    plain, corrected = (
        np.array([p_value(gap, overlap) for gap in gaps]) * len(gaps) < 0.05 for overlap in (0, OVERLAP)
    )
    best, worst = table.mean().idxmin(), table.mean().idxmax()
    return Claim(
        "colon-curves",
        47,
        "On Colon, all methods are equivalent.",
        f"Mean error over the curve: from {percent(table[best], OVERLAP)} ({best}) to "
        f"{percent(table[worst], OVERLAP)} ({worst}); of {len(gaps)} pairs, {plain.sum()} differ by the plain "
        f"test and {corrected.sum()} by the corrected one",
        verdict(not corrected.any(), not plain.any()),
        "No pair differs at 5%, with Bonferroni's correction, (1) by the corrected test, (2) by the plain one. "
        "That is absence of evidence on 62 rows, and no proof of equality.",
    )
