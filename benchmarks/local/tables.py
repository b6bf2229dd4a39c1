"""Tables of the studies of local selection."""

import numpy as np
import pandas as pd
from scipy import stats

from thesis.evaluation.statistics import p_value

from .units import FAR, GLOBAL, NEAR, OURS

# The best F1 at 100 columns in table 13 of Hide&Seek (arXiv 2608.16689), as read there and not rerun.
_PUBLISHED = {"Syn4": 73, "Syn5": 79, "Syn6": 85}
_EXACT = 0.95  # of the test rows have exactly their true mask, in a run that recovers the regions
_OVERLAP = 0.5  # test rows for each training row, by which the splits of one table are alike


def syn(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.assign(gap=rows.best_auc - rows.auc).groupby(["problem", "columns"])
    table = pd.DataFrame({
        "F1": (100 * groups.f1.mean()).map("{:.1f}".format),
        "worst F1": (100 * groups.f1.min()).map("{:.1f}".format),
        "AUC": groups.auc.mean().map("{:.3f}".format),
        "best possible": groups.best_auc.mean().map("{:.3f}".format),
        "widest gap": groups.gap.max().map("{:.3f}".format),
        "time, in selector fits": groups.selectors.median().map("{:.1f}".format),
    }).reset_index()  # fmt: skip
    published = table.problem.map(lambda name: str(_PUBLISHED.get(name, "")))
    return table.assign(**{"best published F1": published.where(table["columns"] == 100, "")})


def recovered(rows: pd.DataFrame) -> pd.Series:
    """A problem with one region asks only that no other is invented."""
    return (rows.regions == rows.true_regions) & ((rows.exact >= _EXACT) | (rows.true_regions == 1))


def regions(rows: pd.DataFrame) -> pd.DataFrame:
    found = recovered(rows).groupby(rows.problem, sort=False)
    return found.agg(lambda own: f"{own.sum()} of {len(own)}").rename("recovered").reset_index()


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.pivot_table("score", ["table", "budget"], "method", sort=False)


def ranks(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean rank over the tables, and Wilcoxon's p-value against ours, with a table as the unit."""
    means = _means(rows).drop(columns=[NEAR, FAR]).round(4)
    table = means.rank(axis=1, ascending=False).groupby("budget").mean().T.map("{:.2f}".format)
    leads = means.rsub(means[OURS], axis=0).groupby("table").mean().drop(columns=OURS)
    p = leads.apply(lambda lead: stats.wilcoxon(lead).pvalue if lead.any() else 1.0).map("{:.2g}".format)
    return (
        table.rename(columns="mean rank at {} columns".format).assign(**{"p, against ours": p}).fillna("").reset_index()
    )


def real(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean scores, what ours read, and whether it beats the global subset in the corrected paired t-test."""
    own = rows[rows.method == OURS].groupby(["table", "budget"], sort=False)[["read", "regions"]].mean().round(1)
    scores = rows.pivot_table("score", ["table", "budget", "split"], "method", sort=False)
    leads = (scores[OURS] - scores[GLOBAL]).groupby(["table", "budget"], sort=False)
    clear = leads.agg(lambda lead: len(lead) > 1 and lead.any() and p_value(lead, _OVERLAP) < 0.05).astype(bool)
    verdict = pd.Series(np.where(clear, np.where(leads.mean() > 0, "a gain", "a loss"), "nothing clear"), clear.index)
    means = _means(rows).drop(columns=[NEAR, FAR]).map("{:.3f}".format)
    return means.join(own).assign(**{"regions buy": verdict}).reset_index()


def neighbours(generated: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """The mean score of the nearest neighbours, and in how many problems each way is ahead."""
    means = generated.groupby("problem")[["near", "far"]].mean().set_axis([NEAR, FAR], axis=1)
    parts = {
        "Syn1 to Syn3, one region": means.loc[:"Syn3"],
        "Syn4 to Syn6, two regions": means.loc["Syn4":],
        "real tables": _means(real)[[NEAR, FAR]].groupby("table").mean(),
    }
    rows = [
        (
            name,
            *own.mean().map("{:.3f}".format),
            *((sign * (own[NEAR] - own[FAR]) > 0.001).sum() for sign in (1, -1)),
            len(own),
        )
        for name, own in parts.items()
    ]
    return pd.DataFrame(rows, columns=["problems", NEAR, FAR, "regions ahead in", "behind in", "of"])
