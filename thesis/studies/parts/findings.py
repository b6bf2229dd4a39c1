"""Comparisons across tables. One table is one unit, so every interval speaks of new tables of these kinds."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats

from thesis.evaluation.curves import curve_mean
from thesis.evaluation.statistics import Interval, margin, mean_interval
from thesis.studies.curves.claims import BEATS_CFS, DROPS_REDUNDANT, EQUIVALENT
from thesis.studies.curves.units import METHODS as SIX
from thesis.studies.parts.collection import LIKE_COLON
from thesis.studies.parts.methods import COPIES_LAST, FUSE
from thesis.studies.parts.units import FEW, SIZES
from thesis.studies.verdicts import Finding, all_of, decide, points, shown

BASELINES = ("CFS", "Random Forest", "Lasso")
REPLACEMENTS = (
    *("no tree", "RAND^R", "cross-entropy", "no RAVE"),
    *("ranked by count", "ranked by lower bound", FUSE + COPIES_LAST, "linear reward"),
    *("q = 0.999", "no tree, q = 0.999"),
)
_TO_RETEST = (("no tree", None), ("ranked by count", None), ("cross-entropy", FEW), ("C-FUSE^R", None))  # and the size


def by_table(rows: pd.DataFrame, size: int | None = None, what: str = "errors") -> pd.DataFrame:
    """A row for each table and a column for each ranking: the mean over the sizes, or the value at one size."""

    def value(values: list[float]) -> float:
        return float(np.mean(values)) if size is None else dict(zip(SIZES, values, strict=False)).get(size, np.nan)

    return rows.assign(value=rows[what].map(value)).pivot_table("value", "table", "ranking", sort=False)


def gap(errors: pd.DataFrame, name: str, base: str = FUSE) -> Interval:
    """A ranking's error minus the base's, paired across the tables."""
    return mean_interval(errors[name] - errors[base])


def in_points(interval: Interval) -> str:
    return points(interval).replace(" points", "")


def against_fuse(rows: pd.DataFrame, names: Iterable[str], base: str = FUSE) -> pd.DataFrame:
    """Each ranking's error minus the base's, in points, and the number of tables on which it is the lower."""
    errors = by_table(rows)
    measures = {"all sizes": errors, f"top {FEW}": by_table(rows, FEW), "balanced": by_table(rows, what="balanced")}
    table = [
        {"ranking": name}
        | {label: in_points(gap(own, name, base)) for label, own in measures.items()}
        | {"better on": f"{np.sum(errors[name] < errors[base] - 1e-9)} of {len(errors)}"}
        for name in names
    ]
    return pd.DataFrame(table)


def retested(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Four findings on the first group of tables, and whether the second group's interval lies on their side of 0."""
    table = []
    for name, size in _TO_RETEST:
        before, now, both = (gap(by_table(rows, size), name) for rows in (first, second, pd.concat([first, second])))
        again = now.high < 0 if before.estimate < 0 else now.low > 0
        intervals = {"first group": in_points(before), "second group": in_points(now), "both": in_points(both)}
        label = f"{name}, top {size}" if size else name
        answer = "yes" if again else "no" if np.isfinite(now.high) else "too few tables"
        table.append({"ranking": label, **intervals, "comes again": answer})
    return pd.DataFrame(table)


def ranks(errors: pd.DataFrame) -> pd.DataFrame:
    """Of the thesis's six methods on each table, where 1 is the lowest error."""
    return errors[list(SIX)].round(9).rank(axis=1)


def six_methods(rows: pd.DataFrame) -> pd.DataFrame:
    """Each of the six methods' mean rank, and its error minus D-FUSE^R's."""
    mean_ranks = ranks(by_table(rows)).agg(lambda own: f"{own.mean():.1f} ± {margin(own):.1f}")
    table = mean_ranks.rename_axis("ranking").reset_index(name="mean rank")
    return table.merge(against_fuse(rows, SIX[1:]), how="left")


def kinds(traits: pd.DataFrame) -> pd.DataFrame:
    """The four traits of each table."""
    own = traits.set_index("table")
    shape = {"rows": own["rows"], "columns for each row": own["columns"] / own["rows"], "share of zeros": own.zeros}
    return pd.DataFrame(shape | {"a forest's lead over a linear model": own.linear - own.forest})


def lag(errors: pd.DataFrame) -> pd.Series:
    """D-FUSE^R's error minus the mean of the three baselines' errors. Below 0, it wins."""
    return errors[FUSE] - errors[list(BASELINES)].mean(axis=1)


def correlations(traits: pd.DataFrame, behind: pd.Series) -> pd.DataFrame:
    """Spearman's, of each trait with the lag. The p-values have Bonferroni's correction."""
    tests = {name: stats.spearmanr(own, behind[own.index]) for name, own in traits.items()}
    rows = {name: (test.statistic, min(1, len(tests) * test.pvalue)) for name, test in tests.items()}
    return pd.DataFrame(rows, index=["correlation", "p"]).T


def _on_slides_axis(rows: pd.DataFrame, what: str) -> pd.DataFrame:
    """The mean over every size from 1 to 200, as the verdicts take it, on the tables that are wide enough."""
    wide = rows[rows[what].map(len) == len(SIZES)]
    means = wide[what].map(lambda values: float(curve_mean(values, SIZES)))
    return wide.assign(value=means).pivot_table("value", "table", "ranking").reindex(columns=list(SIX))


def statements(rows: pd.DataFrame, traits: pd.DataFrame) -> pd.DataFrame:
    """Slides 45 to 47 under their own rules and controls, with tables in place of folds."""
    errors, redundancy = _on_slides_axis(rows, "errors"), _on_slides_axis(rows, "redundancy")
    at_100, guessing = by_table(rows, 100).reindex(columns=list(SIX)), traits.set_index("table").minority
    found = []

    def useful(own: pd.DataFrame) -> str:
        return decide(mean_interval(own.sub(guessing, axis=0)), below=0)

    for method, drops, beats in zip(SIX[:2], DROPS_REDUNDANT["arcene"], BEATS_CFS, strict=True):
        excess = mean_interval(redundancy[method] - redundancy[["CFS", "Random Forest"]].mean(axis=1))
        control = all_of(decide(gap(redundancy, "CFS", "Random Forest"), below=0), useful(errors[[method]]))
        finding = Finding(shown(excess, "{:+.3f}"), excess, control)
        found.append((drops, f"{method} drops redundant features", len(redundancy), finding))
        lead = gap(at_100, method, "CFS")
        finding = Finding(in_points(lead), lead, useful(at_100[[method]]))
        found.append((beats, f"{method} beats CFS at 100 features", len(at_100), finding))
    alike = errors[errors.index.isin(LIKE_COLON)]
    widest = mean_interval(pd.concat([alike[a] - alike[b] for a, b in permutations(SIX, 2)], axis=1))
    finding = Finding(in_points(widest), widest, useful(alike))
    found.append((EQUIVALENT, "On tables like Colon, all six are equivalent", len(alike), finding))
    table = [
        (one.slide, claim, count, one.rule.quantity, finding.ours, one.rule.applied(finding).outcome)
        for one, claim, count, finding in found
    ]
    return pd.DataFrame(table, columns=["slide", "statement", "tables", "quantity", "we measure", "across tables"])


def with_and_without_copies(rows: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """For each number of copies: the causes among a ranking's top five, and its error minus D-FUSE^R's."""
    table = {}
    for copies, own in rows.groupby("copies"):
        errors, causes = (own.pivot(index="draw", columns="ranking", values=what) for what in ("error", "causes"))
        table[f"{copies} copies: causes"] = {name: f"{causes[name].mean():.1f}" for name in names}
        table[f"{copies} copies: error"] = {name: in_points(gap(errors, name)) for name in names if name != FUSE}
    return pd.DataFrame(table).reset_index(names="ranking")


def against_motifs(rows: pd.DataFrame, errors_at_20: pd.Series) -> pd.DataFrame:
    """A row for each table: the errors of MOTiFS and of its rivals."""
    errors = rows.groupby("table", sort=False)[["MOTiFS", FUSE, "at random"]].mean()
    names = {FUSE: f"{FUSE}, as many rewards and columns", "at random": "as many columns, at random"}
    return errors.rename(columns=names).assign(**{f"{FUSE}, a whole search, top 20": errors_at_20})
