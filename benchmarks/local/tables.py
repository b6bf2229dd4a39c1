"""Tables of the studies of local selection."""

import pandas as pd
from scipy import stats

from thesis.evaluation.statistics import p_value

from .units import FAR, GLOBAL, NEAR, OURS, SUBSET, TREE

# The best F1 at 100 columns in table 13 of Hide&Seek (arXiv 2608.16689), as read there and not rerun.
_PUBLISHED = {"Syn4": 73, "Syn5": 79, "Syn6": 85}
_EXACT = 0.95  # of the test rows have exactly their true mask, in a run that recovers the regions
_OVERLAP = 0.5  # test rows for each training row, by which the splits of one table are alike
_LEVEL = 0.05  # of the test that calls a gain or a loss clear
_TIE = 0.001  # a gap in score up to which neither kind of neighbours is ahead


def syn(rows: pd.DataFrame) -> pd.DataFrame:
    """For each of INVASE's problems and each width: the masks' F1, the AUC beside the best possible, and the time."""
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
    table["best published F1"] = published.where(table["columns"] == 100, "")
    return table


def recovered(rows: pd.DataFrame) -> pd.Series:
    """Whether each run found the true regions. A problem with one region asks only that no other is invented."""
    masks_are_right = (rows.exact >= _EXACT) | (rows.true_regions == 1)
    return (rows.regions == rows.true_regions) & masks_are_right


def regions(rows: pd.DataFrame) -> pd.DataFrame:
    """In how many runs of each problem the regions were recovered."""
    by_problem = recovered(rows).groupby(rows.problem, sort=False)
    counts = by_problem.agg(lambda runs: f"{runs.sum()} of {len(runs)}")
    return counts.rename("recovered").reset_index()


def _mean_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each real table and budget, and a column for each method."""
    return rows.pivot_table("score", ["table", "budget"], "method", sort=False)


def _wilcoxon_p_value(leads: pd.Series) -> float:
    return stats.wilcoxon(leads).pvalue if leads.any() else 1.0


def ranks(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean rank over the tables, and Wilcoxon's p-value against ours, with a table as the unit."""
    scores = _mean_scores(rows).drop(columns=[NEAR, FAR]).round(4)
    mean_ranks = scores.rank(axis=1, ascending=False).groupby("budget").mean()
    table = mean_ranks.T.map("{:.2f}".format).rename(columns="mean rank at {} columns".format)

    our_leads = scores.rsub(scores[OURS], axis=0).groupby("table").mean().drop(columns=OURS)
    table["p, against ours"] = our_leads.apply(_wilcoxon_p_value).map("{:.2g}".format)
    return table.fillna("").reset_index()


def _verdict(leads: pd.Series) -> str:
    """What the corrected paired t-test says of our lead in each split of one table."""
    is_clear = len(leads) > 1 and leads.any() and p_value(leads, _OVERLAP) < _LEVEL
    if not is_clear:
        return "nothing clear"
    return "a gain" if leads.mean() > 0 else "a loss"


def real(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean scores, what ours read, and whether it beats the global subset."""
    case = ["table", "budget"]
    table = _mean_scores(rows).drop(columns=[NEAR, FAR]).map("{:.3f}".format)
    ours = rows[rows.method == OURS].groupby(case, sort=False)
    table = table.join(ours[["read", "regions"]].mean().round(1))

    scores = rows.pivot_table("score", [*case, "split"], "method", sort=False)
    leads = scores[OURS] - scores[GLOBAL]
    table["regions buy"] = leads.groupby(case, sort=False).agg(_verdict)
    return table.reset_index()


def thyroid_leads(rows: pd.DataFrame) -> pd.DataFrame:
    """For each limit and rival, how far ours is ahead in the errors and in the AUC, in paired standard errors."""
    ours = rows[rows.method == OURS].set_index("limit")
    rivals = rows[rows.method != OURS].set_index(["limit", "method"])
    error_leads = rivals.errors.sub(ours.errors, level="limit") / rivals.errors_se
    auc_leads = rivals.auc.rsub(ours.auc, level="limit") / rivals.auc_se
    return pd.DataFrame({"errors": error_leads, "AUC": auc_leads}).fillna(0)  # equal answers have no standard error


def thyroid(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's cost, errors and AUC at each limit. A rival's have the standard error of their gap from ours."""
    rows = rows.sort_values("limit", kind="stable")
    is_rival = rows.method.isin([SUBSET, TREE])
    error_margins = rows.errors_se.map(" ± {:.0f}".format).where(is_rival, "")
    auc_margins = rows.auc_se.map(" ± {:.4f}".format).where(is_rival, "")
    return rows[["limit", "method"]].assign(
        cost=rows.cost.map("{:.1f}".format),
        errors=rows.errors.astype(str) + error_margins,
        AUC=rows.auc.map("{:.4f}".format) + auc_margins,
    )


def neighbours(generated: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """The mean score of the nearest neighbours, and in how many problems each way is ahead."""
    syn_scores = generated.groupby("problem")[["near", "far"]].mean().set_axis([NEAR, FAR], axis=1)
    scores_by_family = {
        "Syn1 to Syn3, one region": syn_scores.loc[:"Syn3"],
        "Syn4 to Syn6, two regions": syn_scores.loc["Syn4":],
        "real tables": _mean_scores(real)[[NEAR, FAR]].groupby("table").mean(),
    }
    rows = []
    for family, scores in scores_by_family.items():
        leads = scores[NEAR] - scores[FAR]
        row = {
            "problems": family,
            NEAR: f"{scores[NEAR].mean():.3f}",
            FAR: f"{scores[FAR].mean():.3f}",
            "regions ahead in": (leads > _TIE).sum(),
            "behind in": (leads < -_TIE).sum(),
            "of": len(scores),
        }
        rows.append(row)
    return pd.DataFrame(rows)
