"""Pictures of bags, and the table of real ones."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from thesis.bags.generator import Concept
from thesis.common.style import BLUE, GREY, RED, Plot, caption, styled
from thesis.evaluation.statistics import percent, pivot

# Accuracies in percent. Their protocols and preprocessing differ from ours.
PUBLISHED = {
    "mi-SVM [1]": {"musk1": 87.4, "musk2": 83.6, "elephant": 82.2},
    "MI-SVM [1]": {"musk1": 77.9, "musk2": 84.3, "elephant": 81.4},
    "twin SVM [2]": {"musk1": 96.67, "musk2": 92.85, "elephant": 85.56, "mutagenesis_atoms": 87.04},
}


@styled
def plot_concept(concept: Concept) -> Figure:
    """A positive and a negative bag of a concept with d = 2 and one symbol."""
    figure, c = Plot(figsize=(8, 4.4)), concept.controls
    bags, _ = concept.sample(2)
    for ax, z, colour, name in zip(
        figure.subplots(1, 2), bags.unpacked(), (BLUE, RED), ("positive", "negative"), strict=True
    ):
        for centre in concept.centres:
            hit = (np.abs(z - centre).max(axis=1) <= c.epsilon).any()
            look = {
                "facecolor": "#dddddd" if hit else "none",
                "edgecolor": GREY,
                "linestyle": "-" if hit else "--",
            }
            ax.add_patch(Rectangle(centre - c.epsilon, 2 * c.epsilon, 2 * c.epsilon, **look))  # type: ignore[arg-type]
        ax.plot(*z.T, "o", color=colour)
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title=f"A {name} bag")
        ax.grid(visible=False)
    return caption(figure, f"Dots are instances and squares are the {c.P} predicates; the dashed ones are missed.")


def real_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = pivot(rows, "data", "kernel", rows.groupby(["data", "kernel"]).accuracy.agg(percent, 1 / 9))
    return table.assign(
        **{
            name: table["data"].map(figures).map("{}%".format, na_action="ignore")
            for name, figures in PUBLISHED.items()
        }
    )
