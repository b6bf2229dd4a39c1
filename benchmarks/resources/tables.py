"""Tables of speed and memory."""

import pandas as pd

from thesis.evaluation.statistics import data_name


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.{int(seconds < 1e-5)}f} µs"
    return f"{seconds * 1e3:.{int(seconds < 1e-2)}f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _names(rounds: pd.DataFrame) -> tuple[str, str]:
    """What one unit of the speed study timed, and its rival."""
    unit = rounds.iloc[0].dropna()
    if unit["what"] == "iteration":
        return f"an iteration of {unit['search']} on {data_name(rounds)}", "its reward alone, by scikit-learn"
    if unit["what"] == "threads":
        data = f"{unit['snps']:,.0f} SNPs" if "snps" in unit else data_name(rounds)
        return f"{unit['method']} on {data}, two threads", "one thread"
    return f"`thesis select` on {data_name(rounds).removesuffix('.Csv')}, first ever call", "the next call"


def _by_unit(rows: pd.DataFrame) -> list[pd.DataFrame]:
    fields = list(rows.columns.difference(["ours", "rival", "share"]))
    return [rounds for _, rounds in rows.groupby(fields, sort=False, dropna=False)]


def _ratio(rounds: pd.DataFrame) -> str:
    """The median and range of the rounds' ratios."""
    ratios = rounds["rival"] / rounds["ours"]
    form = ".2f" if ratios.median() < 10 else ".0f"
    spread = f" ({ratios.min():{form}} to {ratios.max():{form}})" if len(rounds) > 1 else ""
    return f"{ratios.median():{form}}{spread}"


def speed_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Times are medians."""
    found = []
    for rounds in _by_unit(rows):
        work, rival = _names(rounds)
        times = _duration(rounds["ours"].median()), f"{rival}: {_duration(rounds['rival'].median())}"
        found.append((work, *times, _ratio(rounds)))
    return pd.DataFrame(found, columns=["work", "time", "against", "times as fast (range)"])


def _kernel(rounds: pd.DataFrame) -> str:
    unit = rounds.iloc[0].dropna()
    if unit["what"] == "generator":
        return f"generating {unit['bags']:.0f} bags"
    if unit["what"] == "reward":
        return f"a reward on {data_name(rounds)}, {unit['features']:.0f} features"
    if unit["what"] != "gram":
        return f"the judge's {unit['what']} on {data_name(rounds)}"
    if "data" in unit:
        return f"Gram matrix of {data_name(rounds)}"
    against = f" by {unit['against']:.0f}" if "against" in unit else ""
    symbols = f"{unit['symbols']:.0f} symbols" if unit["symbols"] > 1 else "no symbols"
    return f"Gram matrix of {unit['bags']:.0f}{against} generated bags, {symbols}"


def kernel_table(rows: pd.DataFrame) -> pd.DataFrame:
    found = []
    for rounds in _by_unit(rows):
        times = _duration(rounds["ours"].median()), _duration(rounds["rival"].median())
        share = f"{rounds['share'].median():.0%}", rounds["limit"].iloc[0]
        found.append((_kernel(rounds), *times, _ratio(rounds), *share))
    return pd.DataFrame(
        found, columns=["routine", "time", "NumPy", "times as fast (range)", "share of the peak", "peak of"]
    )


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
