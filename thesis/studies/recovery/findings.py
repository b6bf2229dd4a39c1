"""What the searches say of the order parameter, and what it says of q."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from thesis.evaluation.statistics import Interval, mean_interval, share_interval
from thesis.studies.recovery.rivals import RANKERS
from thesis.studies.recovery.units import BASE, checkpoints, problem_of
from thesis.studies.verdicts import rate, shown

OURS = "the order parameter"
_RESAMPLES = 200


def with_order(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of searches, with the order parameter of each as `order`."""
    pairs = zip(rows.measured, rows.iterations, strict=True)
    return rows.assign(order=[problem_of(measured).order_parameter(count) for measured, count in pairs])


def at_checkpoints(rows: pd.DataFrame) -> pd.DataFrame:
    """Searches that were followed, with a row for each checkpoint."""
    followed = rows.assign(iterations=rows.longest.map(checkpoints)).explode(["iterations", "found"])
    return with_order(followed.astype({"iterations": int, "found": int}).reset_index(drop=True))


def halfway(points: pd.DataFrame) -> pd.DataFrame:
    """For each curve that rises through a half: the iterations and the order parameter there."""
    curves = points.groupby([*BASE, "iterations"]).agg(found=("found", "mean"), order=("order", "median"))
    starts_below = curves.found.groupby(list(BASE)).transform("first") < 0.5
    past = curves[starts_below & (curves.found >= 0.5)]
    return past.reset_index("iterations").groupby(list(BASE))[["iterations", "order"]].first()


def auc(found: pd.Series, score: pd.Series) -> Interval:
    """The chance that a search which succeeds has a higher score than one which fails, with a bootstrap interval."""
    truth, value = found.to_numpy(bool), score.to_numpy(float)
    if truth.all() or not truth.any():
        return Interval(np.nan, np.nan, np.nan)
    rng = np.random.default_rng(0)
    kinds = np.flatnonzero(truth), np.flatnonzero(~truth)
    draws = (np.concatenate([rng.choice(kind, len(kind)) for kind in kinds]) for _ in range(_RESAMPLES))
    low, high = np.quantile([roc_auc_score(truth[draw], value[draw]) for draw in draws], [0.025, 0.975])
    return Interval(roc_auc_score(truth, value), low, high)


def right_side(found: pd.Series, score: pd.Series) -> Interval:
    """The share of searches that succeed above 1, or fail below it."""
    return share_interval(np.sum((score > 1) == found), len(found))


def candidates(searches: pd.DataFrame) -> dict[str, pd.Series]:
    """Ever better guesses at an order parameter."""
    return {
        "iterations for each column": searches.iterations / searches["columns"],
        "subsets that hold all relevant columns": searches.iterations * searches.covers,
        "those, weighted by their rise squared": searches.iterations * searches.weighted,
        OURS: searches.order,
    }


def trial_table(searches: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (name, shown(auc(searches.found, score), "{:.3f}"), rate(right_side(searches.found, score)))
        for name, score in candidates(searches).items()
    ]
    return pd.DataFrame(rows, columns=["candidate", "AUC", "on the right side of 1"])


def misses(searches: pd.DataFrame, by: str) -> pd.DataFrame:
    """For each concept or flaw: the share of searches that succeed, and how often the order parameter errs each way."""
    above = searches.order > 1
    shares = {
        "succeed": searches.found,
        "fail above 1": above & ~searches.found,
        "succeed below 1": ~above & searches.found,
        "twins disagree": searches.found != searches.twin,
    }
    groups = pd.DataFrame(shares).groupby(searches[by].rename(by.replace("method", "concept")), sort=False)
    return groups.size().to_frame("searches").join(groups.mean().map("{:.0%}".format)).reset_index()


def needed(rows: pd.DataFrame) -> pd.Series:
    """For each setting, the first checkpoint at which at least half of its searches succeed. It may be infinite."""
    keys = ["method", "columns", "q"]
    share = at_checkpoints(rows).groupby([*keys, "iterations"]).found.mean().reset_index()
    return share.assign(enough=share.iterations.where(share.found >= 0.5, np.inf)).groupby(keys).enough.min()


def reach_table(rows: pd.DataFrame) -> pd.DataFrame:
    counts = needed(rows)
    most = rows.groupby(counts.index.names).longest.max().map(lambda longest: f"over {checkpoints(longest)[-1]:,}")
    cells = counts.map("{:,.0f}".format).mask(np.isinf(counts), most)
    return cells.unstack("q").add_prefix("q = ").rename_axis(index=["concept", "columns"], columns=None).reset_index()


def bands(searches: pd.DataFrame) -> pd.Series:
    """Each search's band of the order parameter."""
    labels = ["under 1/3", "1/3 to 1", "1 to 3", "over 3"]
    return pd.cut(searches.order, [0, 1 / 3, 1, 3, np.inf], labels=labels, include_lowest=True).rename("Λ")


def successes_by_band(searches: pd.DataFrame) -> pd.Series:
    """For each band: the share of its searches that succeed, with an interval, and how many there are."""

    def counted(found: pd.Series) -> str:
        return f"{rate(share_interval(found.sum(), len(found)), '{:.0%}')} of {len(found):,}"

    return searches.found.groupby(bands(searches), observed=True).agg(counted)


def choices_of_q(rows: pd.DataFrame) -> pd.DataFrame:
    """For each problem and way to choose q: the share of the checkpoints at which the search succeeds.

    The order parameter chooses anew for each length of search. A problem's index starts with its concept.
    """
    followed, problem = at_checkpoints(rows), ["method", "batch"]
    found, order = (followed.pivot(index=[*problem, "iterations"], columns="q", values=v) for v in ("found", "order"))
    chosen = np.take_along_axis(found.to_numpy(), order.to_numpy().argmax(axis=1)[:, None], axis=1)
    shares = found.add_prefix("always q = ").groupby(problem).mean()
    hindsight = shares.max(axis=1)
    shares[OURS] = pd.Series(chosen.ravel(), found.index).groupby(problem).mean()
    return shares.assign(**{"the problem's best, with hindsight": hindsight}).rename_axis(columns=None)


def q_table(shares: pd.DataFrame) -> pd.DataFrame:
    """Each way against the order parameter's, paired, with the concept as the unit."""
    concepts = 100 * shares.groupby("method").mean()
    gaps = {
        way: shown(mean_interval(own - concepts[OURS]), "{:+.1f}") for way, own in concepts.drop(columns=OURS).items()
    }
    table = pd.DataFrame({"success": concepts.mean().map("{:.1f}%".format), "minus the order parameter's": gaps})
    return table.reindex(concepts.columns).reset_index(names="q is chosen by")


def on_real_data(rows: pd.DataFrame, iterations: int) -> pd.DataFrame:
    """The median order parameter over the folds, for each number of leaders and data set, with a column for each q."""
    return with_order(rows.assign(iterations=iterations)).pivot_table("order", ["leaders", "data"], "q", "median")


def map_shares(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of a diagram's tables on which each ranker succeeds, and its difference from FUSE's on those tables."""
    found = {}
    for concept, own in rows.groupby("method", sort=False):
        gaps = {name: shown(mean_interval(100 * (own[name] - own[RANKERS[0]])), "{:+.0f}") for name in RANKERS[1:]}
        found[concept] = {RANKERS[0]: f"{own[RANKERS[0]].mean():.0%}", **gaps}
    return pd.DataFrame(found).T.reset_index(names="concept")


def lasso_crossings(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows over 2k ln(p - k) at which half of the problems are solved, with straight lines between those tried."""

    def crossing(own: pd.DataFrame) -> float:
        share = (own.found / own.problems).cummax()
        after = int(np.searchsorted(share, 0.5))
        pair = slice(max(after - 1, 0), after + 1)
        return float(np.interp(0.5, share.iloc[pair], own.ratio.iloc[pair], right=np.inf))

    curves = rows.sort_values("ratio").groupby(["columns", "relevant", "target"])
    return curves[["found", "problems", "ratio"]].apply(crossing).unstack()
