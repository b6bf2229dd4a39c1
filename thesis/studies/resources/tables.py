"""Tables of speed, memory, and the selector's promises."""

import pandas as pd


def speed_table(rows: pd.DataFrame) -> pd.DataFrame:
    found = []
    for r in rows.itertuples():
        ratio = f"{r.peer / r.ours:.1f} times as fast"
        if r.what == "iteration":
            work = f"{r.search} on {r.data}: one iteration, of which the tree takes {r.tree_share:.0%}"
            found.append((work, f"{r.ours * 1e6:.0f} µs", f"one reward by scikit-learn: {r.peer * 1e6:.0f} µs", ratio))
        elif r.what == "arithmetic":
            work = f"reward of {r.features:.0f} features on 2,000 rows: multiply-adds a second"
            found.append(
                (
                    work,
                    f"{1e-9 / r.ours:.0f} G",
                    f"the core's peak: {1e-9 / r.peer:.0f} G",
                    f"{r.peer / r.ours:.0%} of peak",
                )
            )
        elif r.what == "gram":
            work = f"Gram matrix of {r.data if isinstance(r.data, str) else '60 generated bags'}"
            found.append((work, f"{r.ours * 1e3:.0f} ms", f"plain NumPy: {r.peer * 1e3:.0f} ms", ratio))
        else:
            found.append(
                (
                    f"selector on {r.data}, two threads",
                    f"{r.ours:.2f} s",
                    f"one thread: {r.peer:.2f} s",
                    ratio,
                )
            )
    return pd.DataFrame(found, columns=["work", "ours", "against", "ratio"])


def memory_table(rows: pd.DataFrame) -> pd.DataFrame:
    found = []
    for (data, iterations), own in rows[rows.what == "search"].groupby(["data", "iterations"], sort=False):
        for q, runs in own.groupby("q"):
            work = f"{iterations:,.0f} iterations on {data}, q = {q:g} (the larger of {' and '.join(runs.search)})"
            found.append((work, runs.megabytes.max(), runs.seconds.max()))
    for r in rows[rows.what != "search"].itertuples():
        work = (
            f"selector on {r.rows:,.0f} x {r.columns:,.0f}"
            if r.what == "selector"
            else f"Gram matrix of {r.bags:,.0f} bags of 50"
        )
        found.append((work, r.megabytes, r.seconds))
    return pd.DataFrame([(a, f"{b:.0f}", f"{c:.1f}") for a, b, c in found], columns=["work", "peak MB", "CPU seconds"])
