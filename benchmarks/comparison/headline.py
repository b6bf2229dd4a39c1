"""The benchmark in one short table: FuseSelector beside the best peer, win or lose."""

import pandas as pd

from thesis.data import named, public

from . import generated_tables, real_tables
from .cost import FOREST
from .methods import OURS
from .planted import UNIONS

Line = tuple[str, str, str]


def _line(what: str, cells: pd.Series, merit: pd.Series) -> Line:
    """`cells` and `merit` go by method. The best peer has the greatest merit."""
    peers = merit.drop(OURS)
    return what, cells[OURS], f"{peers.idxmax()}: {cells[peers.idxmax()]}" if len(peers) else ""


def _source(rows: pd.DataFrame, name: str) -> str:
    return f"GENERATED stand-ins for {name}" if rows["data"].str.startswith(named.STAND_IN).any() else name


def _rank_lines(rows: pd.DataFrame) -> list[Line]:
    lines = []
    untuned = {name: real_tables.rows_of(rows, group) for group, name in real_tables.UNTUNED.items()}
    for name, part in {"real tables": rows, **untuned}.items():
        for size in real_tables.QUOTED if len(part) else ():
            ranks = real_tables.ranks(part, size)
            what = f"Mean rank of {ranks.shape[1]} methods, {len(ranks)} {_source(part, name)}, up to {size} features"
            lines.append(_line(what, ranks.apply(real_tables.with_interval), -ranks.mean()))
    return lines


def _count_line(what: str, rows: pd.DataFrame, total: str) -> Line:
    sums = rows.groupby("method", sort=False)[["found", total]].sum().astype(int)
    return _line(what, sums["found"].map("{} of ".format) + sums[total].map(str), sums["found"] / sums[total])


def _pair_line(rows: pd.DataFrame) -> Line:
    """At the greatest width, where only the exhaustive test got every replicate."""
    snps = rows["snps"].max()
    rows = rows[(rows["snps"] == snps) & rows["model"].isin(public.PAIR_MODELS) & (rows["method"] != "BOOST")]
    return _count_line(f"Pairs found among {snps:,} SNPs, {_source(rows, 'GAMETES')}", rows.assign(tried=1), "tried")


def _parity_line(rows: pd.DataFrame) -> Line:
    order = rows["order"].min()
    what = f"Most columns for a generated parity of order {order}, {rows['limit'].max():g} s of one core"
    cells = generated_tables.parity_table(rows).set_index("order").loc[order]
    return _line(what, cells, generated_tables.parity_reach(rows)[order])


def _cost_lines(rows: pd.DataFrame, real: pd.DataFrame) -> list[Line]:
    races = real_tables.cost_ratios(rows)
    real = real[real["table"].isin(races["table"])]
    seconds = real_tables.mean_seconds(real).median()
    ratios, pairs = races.loc[races["rival"] == FOREST, "ratio"], races[races["rival"] != FOREST].set_index("rival")
    spread = f"median {ratios.median():.2f}, worst {ratios.max():.2f}"
    # Among the peers that were ranked, the one to beat is the one that ranks best, and not the quickest.
    ranks = real_tables.ranks(real, 10).mean()
    lines = [
        _line(
            f"Median CPU seconds of a fit, {len(ratios)} {_source(rows, 'real tables')}",
            seconds.map("{:.2f}".format),
            -ranks,
        ),
        ("CPU time divided by a 300-tree forest's, the same tables", spread, ""),
    ]
    if len(pairs):
        times = pd.concat([pd.Series({OURS: pairs["ours"].iloc[0]}), pairs["seconds"]])
        lines.append(
            _line(f"CPU seconds to find a pair among {pairs['case'].iloc[0]}", times.map("{:.1f}".format), -times)
        )
    return lines


def headline(
    real: pd.DataFrame, epistasis: pd.DataFrame, recovery: pd.DataFrame, parity: pd.DataFrame, cost: pd.DataFrame
) -> pd.DataFrame:
    """From the rows of the five studies with these names."""
    unions = recovery[recovery["problem"].isin(UNIONS)]
    lines = [
        *_rank_lines(real),
        _pair_line(epistasis),
        _count_line("True columns ranked first, generated unions of concepts", unions, "causes"),
        _parity_line(parity),
        *_cost_lines(cost, real),
    ]
    return pd.DataFrame(lines, columns=["measure", OURS, "best peer"])
