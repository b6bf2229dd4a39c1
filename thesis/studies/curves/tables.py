"""Errors, paired tests and redundancy, from the rows of the curves."""

from itertools import combinations

import pandas as pd

from thesis.common.symbols import plain_markdown
from thesis.evaluation import statistics
from thesis.evaluation.curves import curve_mean
from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, OVERLAP, REPEATS, Design, data_name, p_value, percent
from thesis.studies.curves.units import METHODS
from thesis.studies.verdicts import points


def by_split(rows: pd.DataFrame, column: str = "error", size: int | None = None) -> pd.DataFrame:
    """A row for each split, and a column for each of the six methods and for any other; NaN where a row is missing.

    The values are those at one size, or by default each curve's mean over all sizes.
    """
    rows = rows if size is None else rows[rows["size"] == size]
    if rows.empty:
        return pd.DataFrame(columns=list(METHODS), dtype=float)
    curves = rows.pivot(index=["split", "method"], columns="size", values=column)
    means = pd.Series(curve_mean(curves, list(curves.columns)), curves.index).unstack()
    return means.reindex(columns=list(dict.fromkeys([*METHODS, *means])))


def errors(rows: pd.DataFrame, sizes: list[int], design: Design = REPEATS) -> pd.DataFrame:
    """Each method's error at these sizes and over all sizes, with the intervals that the figures draw as bands."""
    columns = {f"{size} features": by_split(rows, size=size) for size in sizes} | {"all sizes": by_split(rows)}
    ran = rows.method.unique()
    cells = {
        name: design.units(own[ran]).agg(statistics.error_rate, overlap=design.overlap) for name, own in columns.items()
    }
    return pd.DataFrame(cells).reset_index(names="method")


def _among(rows: pd.DataFrame, pairs: list[tuple[str, str]] | None) -> list[tuple[str, str]]:
    """Those of the pairs, or of all pairs, whose methods both ran."""
    return [pair for pair in pairs or combinations(METHODS, 2) if set(pair) <= set(rows.method)]


def tests(rows: pd.DataFrame, size: int, pairs: list[tuple[str, str]] | None = None) -> pd.DataFrame:
    """Paired t-tests between methods: on the folds as if independent, on whole repeats, and corrected."""
    table, results = by_split(rows, size=size), []
    for a, b in _among(rows, pairs):
        gap = table[a] - table[b]
        p_values = (f"{p:.2g}" for p in (p_value(gap), p_value(REPEATS.units(gap)), p_value(gap, OVERLAP)))
        results.append((a, b, size, percent(REPEATS.units(gap)), *p_values))
    columns = ["A", "B", "features", "error of A - B", "p, plain", "p, repeats", "p, corrected"]
    return pd.DataFrame(results, columns=columns)


def gaps(rows: pd.DataFrame, pairs: list[tuple[str, str]], drawn: pd.DataFrame | None = None) -> pd.DataFrame:
    """The difference between two curves' mean errors, on these data and on new data."""
    old = by_split(rows)
    new, design = (old, CORRECTED) if drawn is None else (by_split(drawn), INDEPENDENT)
    found = [
        (data_name(rows), a, b, points(REPEATS.interval(old[a] - old[b])), points(design.interval(new[a] - new[b])))
        for a, b in _among(rows, pairs)
    ]
    return pd.DataFrame(found, columns=["data", "A", "B", "A - B on these data", "A - B on new data"])


def hidden_kept(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of the conditionally relevant features that is in the top, over all sizes."""
    return by_split(rows, "hidden_found") / by_split(rows, "hidden")


def character(madelon: pd.DataFrame, arcene: pd.DataFrame) -> pd.DataFrame:
    """What each method does about redundant and about conditionally relevant features, over all sizes."""
    return pd.DataFrame({
        "redundancy, Madelon": by_split(madelon, "redundancy").mean().map("{:.2f}".format),
        "redundancy, Arcene": by_split(arcene, "redundancy").mean().map("{:.2f}".format),
        "conditionally relevant kept, Madelon": hidden_kept(madelon).mean().map("{:.0%}".format),
        "probes, Madelon top 18": by_split(madelon, "probes", 18).mean().map("{:.1f}".format),
    }).loc[madelon.method.unique()].reset_index(names="method")  # fmt: skip


def best_curve(rows: pd.DataFrame, design: Design) -> str:
    """Which method has the lowest curve, and from which others it cannot be told."""
    means = by_split(rows)[rows.method.unique()]
    best = means.mean().idxmin()
    behind = {other: design.interval(means[other] - means[best]).low > 0 for other in means if other != best}
    rate = statistics.error_rate(design.units(means[best]), design.overlap)
    said = f"On {plain_markdown(data_name(rows))}, {best} has the lowest curve, with a mean error of {rate}."
    for clear, words in ((True, "It is clearly ahead of"), (False, "These splits cannot tell it from")):
        if others := [other for other in behind if behind[other] == clear]:
            said += f" {words} {', '.join(others)}."
    return said


def first_features(rows: pd.DataFrame, names: list[str], count: int = 10) -> pd.DataFrame:
    """The features that are most often among the first `count`, and how often, for each method."""
    count = min(count, max(1, len(names) // 2), rows["size"].max())
    tops = rows.groupby(["method", "split"], sort=False).added.sum().str[:count].explode()
    shares = pd.crosstab(tops.to_numpy(), tops.index.get_level_values("method")) / rows.split.nunique()
    shares = shares.loc[shares.mean(axis=1).nlargest(count).index, rows.method.unique()]
    return shares.map("{:.0%}".format).rename(index=lambda column: names[column]).reset_index(names="feature")
