"""Tables and figures of the constructor's studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import Plot, caption, styled
from thesis.evaluation.statistics import p_value
from thesis.studies.phases.plots import FAILS

from .comparison import OURS

CLOSE = 0.03  # to the error of the true queries: about four standard errors of a difference on 2,000 test rows
FEW_FEATURES = 6  # three times as many as the true queries
_LEVEL = 0.05  # the customary one


def _recovered(rows: pd.DataFrame) -> pd.Series:
    return ((rows.error - rows.true_error).round(6) <= CLOSE) & (rows.features <= FEW_FEATURES)


def recovery(rows: pd.DataFrame) -> pd.DataFrame:
    """For each rule and search: in how many draws few features came close to the true queries, and the means."""
    groups = rows.assign(found=_recovered(rows)).groupby(["search", "rule"], sort=True)
    return pd.DataFrame({
        "recovered": groups.found.agg(lambda found: f"{found.sum()} of {len(found)}"),
        "error": groups.error.mean().map("{:.1%}".format),
        "error of the true queries": groups.true_error.mean().map("{:.1%}".format),
        "features": groups.features.mean().map("{:.1f}".format),
        "most features": groups.features.max(),
    }).reset_index()  # fmt: skip


def mean_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each problem, and a column for each method."""
    return rows.pivot_table("error", "problem", "method", sort=False)


def p_values(rows: pd.DataFrame) -> pd.Series:
    """For each problem, ours against the best peer: the paired t-test, corrected for folds that share rows."""
    found = {}
    for problem, of_problem in rows.groupby("problem", sort=False):
        errors = of_problem.pivot(index="fold", columns="method", values="error")
        if errors.shape[1] > 1:
            gaps = errors[OURS] - errors[errors.drop(columns=OURS).mean().idxmin()]
            found[problem] = p_value(gaps, 1 / (of_problem.folds.iloc[0] - 1))
    return pd.Series(found, dtype=float)


def comparison(rows: pd.DataFrame) -> pd.DataFrame:
    """Each cell has the mean error and, in brackets, the mean number of features. The last rows are mean ranks."""
    errors, counts = mean_errors(rows), rows.pivot_table("features", "problem", "method", sort=False)
    table = errors.map("{:.1%}".format) + counts.map(" ({:,.0f})".format)
    ranks = errors.round(6).rank(axis=1)
    real = rows.problem[rows.reindex(columns=["customers"]).customers.isna()].unique()
    table.loc["mean rank"] = ranks.mean().map("{:.2f}".format)
    if len(real):
        table.loc["mean rank, real sets"] = ranks.loc[real].mean().map("{:.2f}".format)
    table["p, ours and best peer"] = p_values(rows).map(lambda p: "< 0.01" if p < 0.01 else f"{p:.2f}")
    return table.reset_index()


def cells(ours: pd.DataFrame, kernels: pd.DataFrame) -> pd.DataFrame:
    """The mean error in each cell of the constructor's diagram, with a column for each kernel and one for ours."""
    errors = kernels.pivot_table("error", ["m_pos", "m_neg"], "kernel", sort=False)
    our_errors = ours.groupby(["m_pos", "m_neg"]).error.mean()
    return errors.reindex(our_errors.index).assign(**{OURS: our_errors})


@styled
def plot_diagrams(errors: pd.DataFrame, couples: int) -> Figure:
    """`errors` are those of `cells`. A cell that the kernels' grid lacks stays blank."""
    figure = Plot(figsize=(9, 3))
    for ax, method in zip(figure.subplots(1, errors.shape[1], sharey=True), errors, strict=True):
        table = errors[method].unstack("m_pos")
        mesh = ax.pcolormesh(table, vmin=0, vmax=0.5, cmap="cividis_r")
        for (row, column), error in np.ndenumerate(table.to_numpy()):
            text, colour = "" if np.isnan(error) else f"{error:.2f}", "white" if error > FAILS else "black"
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=6.5, color=colour)
        ax.set_xticks(np.arange(table.shape[1]) + 0.5, table.columns / 100)
        ax.set_yticks(np.arange(len(table)) + 0.5, table.index / 100)
        ax.set(title=method, xlabel="$r^+$", ylabel="$r^-$")
        ax.tick_params(labelsize=8)
        ax.grid(visible=False)
        ax.label_outer()
    figure.colorbar(mesh, ax=ax, label="test error")
    return caption(
        figure,
        "The test error of four kernels and of the constructor, with 60 training and 200 test bags. The constructor's "
        f"features go to a random forest. Its cells are means over {couples} draws of the bags. "
        "The kernels were tested on other draws.",
    )


def harder(ours: pd.DataFrame, kernels: pd.DataFrame) -> pd.DataFrame:
    """The mean error on each of the constructor's harder problems, with a column for each kernel and one for ours."""
    errors = kernels.pivot_table("error", "change", "kernel", sort=False)
    our_errors = ours.groupby("change", sort=False).error.mean()
    return errors.reindex(our_errors.index).assign(**{OURS: our_errors}).rename(index={"": "none"})


def with_failures(errors: pd.DataFrame) -> pd.DataFrame:
    return errors.map(lambda error: f"{error:.2f}" + " (fails)" * int(error > FAILS)).reset_index()


def scaling(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reindex(columns=["peer", "customers", "orders", "seconds", "megabytes", "features", "error", "machine"])
    return pd.DataFrame({
        "method": np.where(rows.peer.isna(), OURS, "Featuretools, defaults"),
        "customers": rows.customers.map("{:,}".format),
        "orders": rows.orders.map("{:,}".format),
        "seconds": rows.seconds.map("{:.0f}".format),
        "peak MB": rows.megabytes.map("{:,.0f}".format, na_action="ignore"),
        "features": rows.features,
        "forest's error": rows.error.map("{:.1%}".format),
        "machine": rows.machine,
    })  # fmt: skip


def conclusion(recovery: pd.DataFrame, folds: pd.DataFrame, cells: pd.DataFrame, harder: pd.DataFrame) -> list[str]:
    """The studies' outcome in sentences. `cells` and `harder` are the tables of those names."""
    found, errors, p = _recovered(recovery).groupby(recovery.search), mean_errors(folds).round(6), p_values(folds)
    lead = errors.drop(columns=OURS).min(axis=1) - errors[OURS]
    clear, failed = p.reindex(lead.index) < _LEVEL, harder > FAILS
    by_all_kernels = failed.drop(columns=OURS).all(axis=1)
    kinds = {
        f"It is clearly ahead of the best peer (p < {_LEVEL}) on": lead.index[clear & (lead > 0)],
        "It cannot be told from the best peer on": p.index[p >= _LEVEL],
        "It is clearly behind the best peer on": lead.index[clear & (lead < 0)],
        "It fails, while some kernel does not, at": failed.index[failed[OURS] & ~by_all_kernels],
        "It fails, as every kernel does, at": failed.index[failed[OURS] & by_all_kernels],
        "It succeeds, while every kernel fails, at": failed.index[~failed[OURS] & by_all_kernels],
    }
    return [
        f"{OURS} recovered two planted queries in {found.sum()['default']} of {found.size()['default']} draws. "
        f"Its greedy variant recovered them in {found.sum()['greedy']}.",
        f"On the default phase diagram, it fails in {sum(cells[OURS] > FAILS)} of {len(cells)} cells, and its worst "
        f"error is {cells[OURS].max():.2f}.",
        *(f"{words}: {'; '.join(names)}." for words, names in kinds.items() if len(names)),
    ]
