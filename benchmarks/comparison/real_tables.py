"""What the rows of the real tables say. A table is the unit of evidence: splits and judges are averaged within it."""

from collections import defaultdict
from itertools import combinations, product

import numpy as np
import pandas as pd

from thesis.data import named
from thesis.evaluation.statistics import margin, percent

from .methods import OURS
from .real import GROUPS, KINDS, SIX, SIZES, features_at, group_of

JUDGES = ["SVM", "extra trees"]
QUOTED = (10, 50)  # the sizes that the short tables give
UNTUNED = {"fresh": "fresh test tables", "test": "test tables"}  # what a sentence calls these groups
BUDGET = 60  # CPU seconds for one fit. No method is stopped, but its overruns are counted


def answered(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each `size` of each ranking, with `loss`, the mean under the two judges. Skipped methods have none."""
    rows = rows.dropna(subset=JUDGES)
    rows = rows.assign(size=[SIZES] * len(rows)).explode(["size", *JUDGES], ignore_index=True)
    return rows.astype({"size": int} | dict.fromkeys(JUDGES, float)).assign(loss=lambda own: own[JUDGES].mean(axis=1))


def mean_losses(rows: pd.DataFrame, size: int, judge: str = "loss") -> pd.DataFrame:
    """A row for each table and a column for each method: the mean over the splits."""
    rows = answered(rows)
    return rows[rows["size"] == size].pivot_table(judge, "table", "method", sort=False)


def ranks(rows: pd.DataFrame, size: int, judge: str = "loss") -> pd.DataFrame:
    """Each table's ranks among the methods that take every table. 1 is best, and equal losses share their ranks."""
    losses = mean_losses(rows, size, judge)
    return losses[[method for method in (OURS, *SIX) if method in losses]].round(9).rank(axis=1)


def gaps_to_ours(rows: pd.DataFrame, size: int | None) -> dict[str, pd.Series]:
    """For each peer, by table, its loss minus ours: the mean over the splits that both answered.

    With no `size`, it is the mean over the whole curve.
    """
    rows = answered(rows)
    losses = rows[rows["size"] == (size or rows["size"])].pivot_table("loss", ["table", "split"], "method", sort=False)
    gaps = losses.drop(columns=OURS).sub(losses[OURS], axis=0).groupby("table").mean().round(9)
    return {peer: gaps[peer].dropna() for peer in gaps}


def rows_of(rows: pd.DataFrame, group: str) -> pd.DataFrame:
    return rows[rows["table"].map(group_of) == group]


def groups(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each group that has any, under a label that counts its tables."""
    parts = {group: rows_of(rows, group) for group in GROUPS} | {"all": rows}
    return {f"{name} ({part['table'].nunique()})": part for name, part in parts.items() if len(part)}


def scale_of(rows: pd.DataFrame) -> str:
    """A sentence on the size of the run."""
    rows = answered(rows)
    stand_ins = " GENERATED data stands in for some." if rows["data"].str.startswith(named.STAND_IN).any() else ""
    return (
        f"{rows['table'].nunique()} tables, up to {rows['split'].nunique()} splits of each, at most "
        f"{rows['most_rows'].max():,} training rows. One thread of: {', '.join(rows['machine'].unique())}.{stand_ins}"
    )


def with_interval(values: pd.Series) -> str:
    return f"{values.mean():z.2f}" + (f" ± {margin(values):.2f}" if len(values) > 1 else "")


def rank_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Mean ranks by group and size, with 95% intervals across tables, and then by each judge alone."""
    found = [
        {"tables": label, "size": size, "judge": "both", **ranks(part, size).apply(with_interval)}
        for label, part in groups(rows).items()
        for size in SIZES
    ]
    everything = found[-1]["tables"]
    found += [
        {"tables": everything, "size": size, "judge": judge, **ranks(rows, size, judge).apply(with_interval)}
        for size in QUOTED
        for judge in JUDGES
    ]
    return pd.DataFrame(found)


def kind_table(rows: pd.DataFrame) -> pd.DataFrame:
    """By kind of data and size: our mean rank and loss, and those of the peer with the best mean rank there."""
    found = []
    for (kind, tables), size in product(KINDS.items(), QUOTED):
        part = rows[rows["table"].isin(tables)]
        if len(part) and (rank := ranks(part, size).mean()).size > 1:
            loss, peer = mean_losses(part, size).mean(), rank.drop(OURS).idxmin()
            ours, theirs = (f"rank {rank[method]:.1f}, loss {loss[method]:.1%}" for method in (OURS, peer))
            found.append((f"{kind} ({part['table'].nunique()})", size, ours, f"{peer}: {theirs}"))
    return pd.DataFrame(found, columns=["tables", "size", OURS, "best peer"])


def paired_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Each peer's loss minus ours, paired by table: its mean and interval, and the tables that we win and lose."""
    found = []
    for label, part in groups(rows).items():
        for size in (*QUOTED, None):
            cells = {}
            for peer, gaps in gaps_to_ours(part, size).items():
                cells[peer] = f"{percent(gaps).replace('%', '')} ({(gaps > 0).sum()}:{(gaps < 0).sum()})"
            found.append({"tables": label, "size": size or "all", **cells})
    return pd.DataFrame(found)


def standing(leads: dict[str, pd.Series]) -> str:
    """Whom a method beats or trails, by the 95% interval of its lead over each peer on the tables."""
    outcomes = defaultdict(list)
    for peer, lead in leads.items():
        clear = abs(lead.mean()) > margin(lead)
        outcomes[("beats" if lead.mean() > 0 else "trails") if clear else "cannot be told from"].append(peer)
    return "; it ".join(f"{outcome} {', '.join(peers)}" for outcome, peers in sorted(outcomes.items()))


def conclusion(rows: pd.DataFrame) -> list[str]:
    """Which peers the selector beats or trails, by the 95% interval of the paired difference in loss."""
    parts = {}
    for group, name in UNTUNED.items():
        if len(part := rows_of(rows, group)):
            parts[f"the {part['table'].nunique()} {name}"] = part
    parts[f"all {rows['table'].nunique()} tables"] = rows
    sentences = []
    for tables, size in product(parts, (*QUOTED, None)):
        count, gaps = parts[tables]["table"].nunique(), gaps_to_ours(parts[tables], size)
        named = {peer if len(own) == count else f"{peer} (run on {len(own)})": own for peer, own in gaps.items()}
        clauses = standing(named)
        features = f"with up to {size} features" if size else "over the whole curve"
        sentences.append(f"On {tables}, {features}, {OURS} {clauses or 'has no peer'}.")
    return sentences


def loss_table(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """Every table's mean loss in percent, with the best in bold. TuRF may have had fewer splits, and is left out."""
    losses = 100 * mean_losses(rows[rows["method"] != "TuRF"], size)
    cells = losses.map("{:.1f}".format, na_action="ignore")
    cells = cells.mask(losses.eq(losses.min(axis=1), axis=0), "**" + cells + "**")
    first = rows.groupby("table", sort=False).first()
    about = {
        "group": first.index.map(group_of),
        "training rows x columns": first["rows"].map("{:,.0f} x ".format) + first["columns"].map("{:,.0f}".format),
        "features": [features_at(size, int(columns)) for columns in first["columns"]],
    }
    table = pd.DataFrame(about).join(cells)
    return table.sort_values("group", key=lambda names: names.map(GROUPS.index), kind="stable").reset_index()


def stability(subsets: list[list[int]], columns: int) -> float:
    """Kuncheva's index: the mean overlap of two subsets of one size, scaled so that chance gives 0 and equality 1."""
    if len(subsets) < 2:
        return np.nan
    size = len(subsets[0])
    by_chance = size**2 / columns
    overlap = np.mean([len(set(a) & set(b)) for a, b in combinations(subsets, 2)])
    return float((overlap - by_chance) / (size - by_chance))


def mean_seconds(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each table and a column for each method: the mean CPU seconds of a fit."""
    return answered(rows).pivot_table("seconds", "table", "method", sort=False)


def stabilities(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """A row for each table and a column for each method."""

    def of(fits: pd.DataFrame) -> float:
        columns = fits["columns"].iloc[0]
        return stability([order[: features_at(size, int(columns))] for order in fits["order"]], columns)

    return rows.dropna(subset=JUDGES).groupby(["table", "method"])[["order", "columns"]].apply(of).unstack()


def stability_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Stability, with its paired lead over ours, and CPU time; and the fits that took more than `BUDGET` seconds."""
    seconds, by_size, found = mean_seconds(rows), {size: stabilities(rows, size) for size in QUOTED}, []
    for method, own in rows.dropna(subset=JUDGES).groupby("method", sort=False):
        row = {"method": method}
        for size, table in by_size.items():
            lead = (table[method] - table[OURS]).dropna()
            row[f"stability at {size}"] = f"{table[method].mean():.2f}" if len(lead) else ""
            row[f"minus ours at {size}"] = with_interval(lead) if len(lead) and method != OURS else ""
        row |= {"median CPU s": f"{seconds[method].median():.2f}", "most": f"{own['seconds'].max():.2f}"}
        found.append({**row, f"fits over {BUDGET} s": f"{(own['seconds'] > BUDGET).sum()} of {len(own)}"})
    return pd.DataFrame(found)


def cost_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the cost study whose rival ran, with `ratio`, our CPU time over the rival's, and `case`."""
    rows = rows.dropna(subset="seconds")
    snps = rows["snps"].map("{:,.0f} SNPs".format, na_action="ignore")
    return rows.assign(ratio=rows["ours"] / rows["seconds"], case=rows["table"].fillna(snps))


def cost_table(rows: pd.DataFrame) -> pd.DataFrame:
    """For each rival, the median ratio of CPU times, and the case where it is greatest."""
    found = []
    for rival, races in cost_ratios(rows).groupby("rival", sort=False):
        worst = races.loc[races["ratio"].idxmax()]
        several = len(races) > 1
        found.append(
            {
                "rival": rival,
                "on": f"{len(races)} tables" if several else worst["case"],
                f"{OURS}, median CPU s": f"{races['ours'].median():.1f}",
                "rival's": f"{races['seconds'].median():.1f}",
                "median ratio": f"{races['ratio'].median():.2f}",
                "worst ratio": f"{worst['ratio']:.2f} ({worst['case']})" if several else "",
            }
        )
    return pd.DataFrame(found)
