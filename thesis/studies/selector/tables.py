"""Tables of the ablation, and of the selector on problems with a known answer."""

import pandas as pd

from thesis.evaluation.statistics import percent


def ablation_table(rows: pd.DataFrame) -> pd.DataFrame:
    madelon, parity, masked = (
        rows[rows.task == task].groupby("without", sort=False) for task in ("madelon", "parity", "masked")
    )
    return pd.DataFrame({
        "Madelon, error at 5": madelon.error_5.agg(percent),
        "at 10": madelon.error_10.agg(percent),
        "seconds": madelon.seconds.median().map("{:.2f}".format),
        "parity recovered": parity.recovered.agg(lambda won: f"{sum(won)} of {len(won)}"),
        "masked pair recovered": masked.recovered.agg(lambda won: f"{sum(won)} of {len(won)}"),
    }).reset_index()  # fmt: skip


def promises_table(rows: pd.DataFrame) -> pd.DataFrame:
    wanted = {
        "shuffled labels": "a warning that nothing beats chance",
        "XOR with copies": "one member of each family",
        "madelon": "at most 12 columns, no probe, SVM error within a point of all 20 relevant",
    }
    found = []
    for case, runs in rows.groupby("case", sort=False):
        note = f"{runs.selected.min()} to {runs.selected.max()} selected"
        if case == "madelon":
            note += f"; error {percent(runs.error)}, against {percent(runs.error_all_20[:1])}"
        counts = (f"{sum(runs[column])} of {len(runs)}" for column in ("kept", "same_reordered"))
        found.append(
            (
                runs["data"].iloc[0] if case == "madelon" else case,
                wanted.get(case, "exactly those columns"),
                *counts,
                note,
            )
        )
    return pd.DataFrame(found, columns=["problem", "wanted", "seeds that give it", "same after reordering", "note"])
