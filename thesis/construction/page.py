"""Constructed features as a report, and their error on held-out rows."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone
from tqdm import tqdm

from thesis.common.style import BLUE, Plot, styled
from thesis.construction.estimator import FuseConstructor
from thesis.construction.tables import RelatedTables
from thesis.selection import holdout, inputs, markup

CROSS_VALIDATION = f"Held-out error, with the features built anew inside each of {holdout.FOLDS} folds"


def cross_validate(constructor: FuseConstructor, X: RelatedTables, y: Any, groups: Any = None) -> pd.DataFrame:
    """A random forest's error on the features of a fitted constructor, beside that of a constant guess."""
    truth = inputs.target(y, len(X), constructor.task_)
    inner = clone(constructor).set_params(verbose=False, task=constructor.task_)
    rows = []
    for split in tqdm(holdout.folds(truth, groups), "cross-validation", disable=not constructor.verbose):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # the fit on all rows has given them
            inner.fit(X[split[0]], truth[split[0]], None if groups is None else np.asarray(groups)[split[0]])
        Z = np.asarray(inner.transform(X))
        for name, values, count in (("constructed", Z, Z.shape[1]), ("none", np.zeros((len(Z), 1)), 0)):
            rows.append({"features": name, "count": count, "error": holdout.forest_error(values, truth, split)})
    summary = {
        "mean count": ("count", "mean"),
        holdout.error_name(truth): ("error", "mean"),
        "standard error": ("error", "sem"),
    }
    return pd.DataFrame(rows).groupby("features", sort=False).agg(**summary).round(4).reset_index()


@styled
def plot_sizes(constructor: FuseConstructor) -> Figure:
    """What each further set of queries explained of rows that the search did not see."""
    figure = Plot(figsize=(6, 3.2))
    ax = figure.subplots()
    ax.plot(constructor.sizes_.sets, constructor.sizes_.explained, "o-", color=BLUE)
    ax.set(xlabel="sets of queries", ylabel="share of the variance", title="Explained in held-out rows")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def html_bytes(
    constructor: FuseConstructor,
    summary: str,
    notices: list[str],
    alerts: list[str],
    errors: pd.DataFrame | None,
    sql: str,
) -> bytes:
    """A page that needs no other file. `notices` are the reader's, and `alerts` are the warnings."""
    body = [f'<p class="warning">{markup.text(alert)}</p>' for alert in alerts]
    body += [
        "<h2>Features</h2>",
        "<p>Those of one set were found together, and may matter only together. "
        "The fill stands in where there is no value to take a mean, minimum or maximum of.</p>",
        markup.table(constructor.features_),
    ]
    if len(constructor.prototypes_):
        records = constructor.prototypes_.T.add_prefix("prototype ").rename_axis(index="column").reset_index()
        body += [
            "<details><summary>The prototypes</summary><p>A distance is from a row's nearest record to the prototype: "
            f"their mean squared gap, in standard deviations.</p>{markup.table(records)}</details>"
        ]
    body += [
        "<h2>Evidence</h2>",
        f"<p>The search was repeated with rows held out. It {'did' if constructor.beats_chance_ else 'did not'} "
        f"predict them better than chance (p = {constructor.p_value_:.2g}).</p>",
        markup.image(plot_sizes(constructor), "Explained variance against the sets of queries"),
    ]
    if errors is None:
        body += ["<p>For a random forest's held-out error, run again with <code>--cv</code>.</p>"]
    else:
        body += [f"<p>{CROSS_VALIDATION}, of a random forest.</p>", markup.table(errors)]
    if notices:
        body += ["<h2>How the files were read</h2>", markup.items(notices)]
    lines = "\n".join(map(markup.text, sql.split("\n")))
    body += [f'<details><summary>SQL</summary><pre style="white-space: pre-wrap">{lines}</pre></details>']
    return markup.document("Features constructed by FUSE", summary, "\n".join(body))
