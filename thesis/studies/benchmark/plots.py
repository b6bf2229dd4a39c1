"""FUSE against today's selectors."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import COLOURS, MARKERS, Plot, caption, styled
from thesis.evaluation.statistics import data_name, of_data, pivot
from thesis.studies.benchmark.units import COLUMNS, ORDERS, PUBLISHED


def _madelon(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Mean errors by method and size, where every split gave one, and the median seconds of each method."""
    own = of_data(rows, "madelon")
    errors = own.groupby(["method", "size"], sort=False).error.agg(lambda e: e.mean(skipna=False)).unstack()
    return errors, own.groupby("method").seconds.median()


@styled
def plot(rows: pd.DataFrame) -> Figure:
    figure, (errors, seconds), own = Plot(figsize=(9.5, 4.2)), _madelon(rows), of_data(rows, "madelon")
    for ax, size in zip(figure.subplots(1, 2, sharey=True, sharex=True), (5, 10), strict=True):
        for method in sorted(errors.index, key=lambda method: "FUSE" not in method):
            look = {"color": COLOURS[method], "markersize": 8, "label": method if size == 5 else None}
            ax.plot(seconds.get(method), 100 * errors.loc[method, size], MARKERS[method], **look)
        ax.set(xscale="log", xlabel="seconds", ylabel="test error (%)", title=f"{size} features", ylim=(0, 50))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.label_outer()
    figure.legend(loc="outside right center")
    late = [f"{method} at {size}" for size in (5, 10) for method in errors.index[errors[size].isna()]]
    text = f"{data_name(own)}, mean of {own.split.nunique()} splits, on: {own.machine.iloc[0]}."
    text += " Times are for ranking 20 features, or as many as were reached."
    return caption(figure, text + (f" Out of time ({own.limit.max():g} s): {', '.join(late)}." if late else ""))


def _contest(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each data set and size, one column for each method: its mean error, if it has every split."""
    rows = rows[rows.method != PUBLISHED]
    cells = rows.groupby(["data", "size", "method"], sort=False).error.agg(lambda e: e.mean(skipna=False))
    return cells.unstack()


def errors(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    own = rows[(rows["size"] == size) & (rows.method != PUBLISHED)]
    table = _contest(own).droplevel("size")
    status = own[own.error.isna()].groupby(["data", "method"]).status.first()

    def cell(data: str, method: str) -> str:
        error = table.loc[data, method]
        mark = "**" if error == table.loc[data].min() else ""
        return status[data, method] if np.isnan(error) else f"{mark}{100 * error:.1f}{mark}"

    index = pd.MultiIndex.from_product([table.index, table.columns])
    return pivot(own, "data", "method", pd.Series([cell(*key) for key in index], index))


def _ranks(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Mean ranks over the contests that each method finished, and with the others counted as lost."""
    table = _contest(rows).drop(columns="FUSE, fast")
    return table.rank(axis=1).mean(), table.rank(axis=1, na_option="bottom").mean()


def _stability(chosen: pd.Series) -> float:
    sets = [set(columns) for columns in chosen.dropna()]
    return float(np.mean([len(a & b) / len(a | b) for a, b in combinations(sets, 2)])) if len(sets) > 1 else np.nan


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    rows, (finished, penalised) = rows[rows.method != PUBLISHED], _ranks(rows)
    ten = rows[rows["size"] == 10]
    by_method, contest = ten.groupby("method", sort=False), _contest(rows)
    lower = contest.lt(contest["FUSE"], axis=0).sum().drop("FUSE")
    columns = {
        "mean rank": finished.map("{:.2f}".format),
        "with no answer last": penalised.map("{:.2f}".format),
        "no answer": contest.isna().sum().map(f"{{}} of {len(contest)}".format),
        "beats FUSE": lower.map(f"{{}} of {len(contest)}".format),
        "recall at 10": by_method.recall.mean().map("{:.2f}".format),
        "stability at 10": ten.groupby(["method", "data"])
        .chosen.agg(_stability)
        .groupby("method")
        .mean()
        .map("{:.2f}".format),
        "median s": by_method.seconds.median().map("{:.2f}".format),
        "first call s": by_method.first_call.max().map("{:.1f}".format),
        "peak MB": by_method.megabytes.max().map("{:.0f}".format),
    }
    return pd.DataFrame(columns).loc[ten.method.unique()].reset_index(names="method")


def _reach(ladder: pd.DataFrame) -> pd.Series:
    """The most columns among which each method recovered the concept in nine seeds of ten."""
    cells = (
        ladder.groupby(["method", "columns"], sort=False)
        .agg(won=("recovered", "sum"), seeds=("seeds", "max"))
        .reset_index()
    )
    return cells["columns"].where(cells.won >= 0.9 * cells.seeds, 0).groupby(cells.method, sort=False).max()


def ladder_table(ladder: pd.DataFrame) -> pd.DataFrame:
    reach = _reach(ladder)
    seconds = ladder[ladder["columns"] == ladder.method.map(reach)].groupby("method").seconds.median()
    columns = {
        "most columns": reach.replace(0, f"under {COLUMNS[0]}"),
        "median seconds there": seconds.map("{:.2f}".format),
    }
    return pd.DataFrame(columns).loc[reach.index].reset_index(names="method")


@styled
def plot_parity(rows: pd.DataFrame) -> Figure:
    figure, widths = Plot(figsize=(10, 3.4)), [c for c in COLUMNS if c <= rows.most.max()]
    best = rows[rows.method != "FUSE"].groupby("method").recovered.sum().idxmax()
    for ax, method in zip(figure.subplots(1, 2, sharey=True), ("FUSE", best), strict=True):
        table = (
            rows[rows.method == method]
            .pivot_table("recovered", "order", "columns")
            .reindex(index=ORDERS, columns=widths)
            .astype(float)
        )
        image = ax.imshow(table, vmin=0, vmax=1, origin="lower", aspect="auto")
        for (i, j), share in np.ndenumerate(table):
            if share >= 0:
                ax.text(j, i, f"{share:.1f}", ha="center", va="center", color="black" if share > 0.5 else "white")
        ax.set_xticks(range(len(widths)), widths)
        ax.set_yticks(range(len(ORDERS)), ORDERS)
        ax.set(xlabel="columns", ylabel="order of the parity", title=method, facecolor="#eeeeee")
        ax.grid(visible=False)
        ax.label_outer()
    figure.colorbar(image, ax=figure.axes, label="chance of recovery")
    scale = f"1,000 rows, {rows.seeds.max()} seeds in each cell, {rows.limit.max():g} s for each fit."
    return caption(figure, f"{scale} Grey: not run, because every seed failed with fewer columns.")


def targets(rows: pd.DataFrame, ladder: pd.DataFrame, speed: pd.DataFrame) -> pd.DataFrame:
    """What the selector set out to show, and whether this run shows it."""
    (errors, seconds), (finished, penalised), reach = _madelon(rows), _ranks(rows), _reach(ladder)
    errors, fast, cores = 100 * errors, "FUSE, fast", speed[speed.what == "cores"].iloc[0]
    peers = errors.drop(["FUSE", fast, PUBLISHED])[[5, 10]]
    final = errors.loc[PUBLISHED].min()  # at the size that suits it best
    sooner = [seconds[PUBLISHED] / seconds[m] for m in (fast, "FUSE") if errors.loc[m].min() <= final]
    rival, widest = finished.drop("FUSE").idxmin(), reach.drop("FUSE").idxmax()

    absent = "".join(f"; {m} had no answer at {s}" for s in peers for m in peers.index[peers[s].isna()])

    def pair(values: pd.Series) -> str:
        return f"{values[5]:.1f}% and {values[10]:.1f}%"

    found = [
        (
            "Madelon at 5 and 10 features: within 3 times ReliefF's time, an error no higher",
            f"{pair(errors.loc[fast])} in {seconds[fast]:.2f} s; "
            f"ReliefF {pair(errors.loc['ReliefF'])} in {seconds['ReliefF']:.2f} s",
            seconds[fast] <= 3 * seconds["ReliefF"] and (errors.loc[fast] <= errors.loc["ReliefF"])[[5, 10]].all(),
        ),
        (
            "Within a 1,000-tree forest's time, the lowest error of all",
            f"{pair(errors.loc['FUSE'])} in {seconds['FUSE']:.1f} s; best peers {pair(peers.min())}; "
            f"the forest takes {seconds['Random Forest']:.1f} s{absent}",
            seconds["FUSE"] <= seconds["Random Forest"] and (errors.loc["FUSE", [5, 10]] < peers.min()).all(),
        ),
        (
            "The published FUSE^R's final error, 10 times sooner",
            f"{errors.loc[fast].min():.1f}% in {seconds[fast]:.2f} s; "
            f"published {final:.1f}% in {seconds[PUBLISHED]:.1f} s",
            max(sooner, default=0) >= 10,
        ),
        (
            "The best mean rank over the suite",
            f"{finished['FUSE']:.2f}; next, {rival} with {finished[rival]:.2f}",
            finished.idxmin() == penalised.idxmin() == "FUSE",
        ),
        (
            "Parity of order 3 among 4 times as many columns as the best peer",
            f"{reach['FUSE']} columns; {widest} {reach[widest]}",
            reach["FUSE"] >= 4 * max(reach[widest], 1),
        ),
        (
            "Two cores 1.7 times as fast as one",
            f"{cores.peer / cores.ours:.2f} times; a pure arithmetic loop gets {cores.ceiling:.2f}",
            cores.peer / cores.ours >= 1.7,
        ),
    ]
    return pd.DataFrame(
        [(a, b, "met" if met else "missed") for a, b, met in found], columns=["target", "measured", "outcome"]
    )
