"""What each constant of the grid does to the error."""

import pandas as pd
from matplotlib.figure import Figure

from thesis.common.style import LINES, Plot, caption, styled
from thesis.common.symbols import plain_label
from thesis.evaluation.statistics import data_name
from thesis.studies.hyperparameters.settings import Setting, errors_of

_PANELS = [("D-FUSE", "q"), *(("C-FUSE", constant) for constant in Setting._fields)]


@styled
def plot(rows: pd.DataFrame) -> Figure:
    """One constant at a time. A single setting is mostly noise on so few splits, so the others are averaged over."""
    figure, sets = Plot(figsize=(8.5, 3.4)), rows.groupby("data", sort=False)
    for ax, (search, constant) in zip(figure.subplots(1, len(_PANELS), sharey=True), _PANELS, strict=True):
        for line, (data, own) in zip(LINES, sets, strict=False):
            errors = 100 * errors_of(own, data, search)
            means = errors.T.groupby(level=Setting._fields.index(constant)).mean().T
            half = means.sub(means.mean(axis=1), axis=0).sem()
            ax.errorbar(means.columns.map("{:g}".format), means.mean(), half, **line, label=plain_label(data_name(own)))
        ax.set(title=search, xlabel=f"${constant}$".replace("_prime$", "$′"), ylabel="test error (%)", xmargin=0.15)
        ax.tick_params(axis="x", labelsize=8, rotation=35)
        ax.label_outer()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=len(sets))
    sizes = ", ".join(f"{own['size'].iloc[0]} features of {data_name(own)}" for _, own in sets)
    return caption(
        figure,
        f"The test error against each constant, averaged over the grid's values of the others, with the top {sizes}. "
        f"{rows.split.nunique()} splits and {rows.iterations.max():,} iterations for each setting. "
        "Bars are standard errors of the differences within a split.",
    )
