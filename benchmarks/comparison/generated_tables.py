"""What the rows of the generated problems say."""

import numpy as np
import pandas as pd

from thesis.data import named

from .parity import COLUMNS, allowed_failures


def _spread(cells: pd.Series, rows: pd.DataFrame) -> pd.DataFrame:
    """Cells indexed by some fields and then the method, as a table with a column for each method."""
    fields = cells.index.names[:-1]
    order = pd.MultiIndex.from_frame(rows[fields].drop_duplicates())
    return cells.unstack().reindex(index=order, columns=rows["method"].unique()).reset_index()


def epistasis_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Successes, and the median CPU seconds. An empty cell was not run."""

    def cell(fits: pd.DataFrame) -> str:
        if fits["seconds"].isna().all():
            return f"skipped: {fits['skipped'].iloc[0]}"
        return f"{fits['found'].sum()} of {fits['seconds'].count()}, {fits['seconds'].median():.1f} s"

    rows = rows.assign(model=rows["model"].mask(rows["data"].str.startswith(named.STAND_IN), "GENERATED pair"))
    fits = rows.groupby(["snps", "model", "method"], sort=False)[list(rows.columns)]
    return _spread(fits.apply(cell), rows).rename(columns={"snps": "SNPs"})


def recovery_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Over all draws, the true causes among as many first columns. TuRF takes no numeric target."""
    sums = rows.dropna(subset="found").groupby(["problem", "rows", "columns", "method"])[["found", "causes"]].sum()
    return _spread(sums["found"].map("{:.0f} of ".format) + sums["causes"].map("{:.0f}".format), rows)


def discovery_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean share of false columns among those kept; and the share of true ones found, in the draws that all had."""
    rows = rows.assign(rate=rows["false"] / (rows["true"] + rows["false"]).clip(1), power=rows["true"] / rows["causes"])
    shared = rows[rows.groupby(["design", "draw"])["method"].transform("size") == rows["method"].nunique()]
    rates = rows.groupby(["design", "method"])["rate"].agg(lambda own: f"{own.mean():.2f} ({len(own)})")
    powers = shared.groupby(["design", "method"])["power"].mean().map("{:.0%}".format)
    table = pd.concat([rates.unstack().add_prefix("false: "), powers.unstack().add_prefix("found: ")], axis=1)
    return table.loc[rows["design"].unique()].reset_index()


def parity_reach(rows: pd.DataFrame) -> pd.Series:
    """By order and method, the most columns among which the parity was found often enough; 0 if at no width."""
    cells = rows.groupby(["order", "method", "columns"]).agg(found=("found", "sum"), seeds=("seeds", "max"))
    reached = cells["found"] >= cells["seeds"] - cells["seeds"].map(allowed_failures)
    widths = pd.Series(np.where(reached, cells.index.get_level_values("columns"), 0), cells.index)
    return widths.groupby(["order", "method"]).max()


def parity_table(rows: pd.DataFrame) -> pd.DataFrame:
    widest = max(width for width in COLUMNS if width <= rows["most"].max())
    words = {0: f"under {COLUMNS[0]}", widest: f"{widest:,} or more"}
    cells = parity_reach(rows).map(lambda width: words.get(width, f"{width:,}"))
    return cells.unstack()[rows["method"].unique()].reset_index()
