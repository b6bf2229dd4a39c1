"""Tables of speed and memory."""

import pandas as pd

from thesis.evaluation.statistics import data_name


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _names(rounds: pd.DataFrame) -> tuple[str, str]:
    """What one unit of the speed study timed, and its rival."""
    unit = rounds.iloc[0].dropna()
    if unit["what"] == "iteration":
        return f"an iteration of {unit['search']} on {data_name(rounds)}", "its reward alone, by scikit-learn"
    if unit["what"] == "gram":
        if "data" in unit:
            return f"Gram matrix of {data_name(rounds)}", "NumPy"
        symbols = f"{unit['symbols']:.0f} symbols" if unit["symbols"] > 1 else "no symbols"
        return f"Gram matrix of {unit['bags']:.0f} generated bags, {symbols}", "NumPy"
    if unit["what"] == "threads":
        data = f"{unit['snps']:,.0f} SNPs" if "snps" in unit else data_name(rounds)
        return f"{unit['method']} on {data}, two threads", "one thread"
    return f"`thesis select` on {data_name(rounds).removesuffix('.Csv')}, first ever call", "the next call"


def speed_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Median times, and the median and range of the rounds' ratios."""
    found = []
    for _, rounds in rows.groupby(list(rows.columns.difference(["ours", "rival"])), sort=False, dropna=False):
        (work, rival), ratios = _names(rounds), rounds["rival"] / rounds["ours"]
        spread = f" ({ratios.min():.2f} to {ratios.max():.2f})" if len(rounds) > 1 else ""
        times = _duration(rounds["ours"].median()), f"{rival}: {_duration(rounds['rival'].median())}"
        found.append((work, *times, f"{ratios.median():.2f}{spread}"))
    return pd.DataFrame(found, columns=["work", "time", "against", "times as fast (range)"])


def _work(row: pd.Series) -> str:
    if row["what"] == "search":
        return f"{row['iterations']:,.0f} iterations of {row['search']} on {data_name(row.to_frame().T)}"
    if row["what"] == "selector":
        return f"selector on {row['rows']:,.0f} x {row['columns']:,.0f}, y = x0 + x1 x2 > 0"
    if row["what"] == "genotypes":
        source = "a GENERATED pair" if row["data"].startswith("generated-") else row["model"]
        return f"selector on {row['snps']:,.0f} SNPs, {source}"
    return f"Gram matrix of {row['bags']:,.0f} bags of 50"


def memory_table(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "work": rows.apply(_work, axis=1),
            "peak MB": rows["megabytes"].map("{:.0f}".format),
            "of which data": rows["data_megabytes"].map("{:.0f}".format),
            "CPU seconds": rows["seconds"].map("{:.0f}".format),
            "true columns first": rows["found"].map({True: "yes", False: "no"}),
        }
    )
