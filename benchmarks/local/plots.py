"""The figure of the study on the thyroid data."""

import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import BLUE, GREY, ORANGE, Plot, caption, styled

from .units import OURS, SUBSET, TREE

_LOOKS = {SUBSET: (GREY, "s--"), TREE: (ORANGE, "^:"), OURS: (BLUE, "o-")}


@styled
def thyroid(rows: pd.DataFrame) -> Figure:
    """The errors and the AUC of each method, against the limit on the mean cost."""
    figure = Plot(figsize=(9, 3.8))
    errors, auc = figure.subplots(1, 2)
    for method, (colour, line) in _LOOKS.items():
        own = rows[rows.method == method].sort_values("limit")
        errors.plot(own.limit, own.errors, line, color=colour, markersize=5, label=method)
        auc.plot(own.limit, own.auc, line, color=colour, markersize=5, label=method)
    errors.set(xlabel="limit on the mean cost", ylabel="errors", ylim=(0, None))
    auc.set(xlabel="limit on the mean cost", ylabel="mean AUC of the classes")
    auc.legend(loc="lower right")
    return caption(figure, "The thyroid data's test rows, for methods that were chosen on its training rows.")
