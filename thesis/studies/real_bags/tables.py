"""Pictures of bags, and the table of real ones."""

import pandas as pd

from thesis.evaluation.statistics import percent, pivot

# Accuracies in percent. Their protocols and preprocessing differ from ours.
PUBLISHED = {
    "mi-SVM [1]": {"musk1": 87.4, "musk2": 83.6, "elephant": 82.2},
    "MI-SVM [1]": {"musk1": 77.9, "musk2": 84.3, "elephant": 81.4},
    "twin SVM [2]": {"musk1": 96.67, "musk2": 92.85, "elephant": 85.56, "mutagenesis_atoms": 87.04},
}


def real_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = pivot(rows, "data", "kernel", rows.groupby(["data", "kernel"]).accuracy.agg(percent, 1 / 9))
    return table.assign(
        **{
            name: table["data"].map(figures).map("{}%".format, na_action="ignore")
            for name, figures in PUBLISHED.items()
        }
    )
