"""Slide 20 asks when a failure region is small enough. This measures how small it gets."""

import pandas as pd

from thesis.studies.phases.claims import FAILS


def by_method(rows: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """For each kernel and learner, the errors, with a row for each P_m and a column for each number of bags."""
    kernels = rows.kernel.where(rows.kernel != "averaging", "averaging, " + rows.norm + " norm")
    methods = rows.groupby([kernels, "learner"], sort=False)
    return {key: own.pivot(index="P_m", columns="train", values="error") for key, own in methods}


def last_failures(rows: pd.DataFrame) -> pd.DataFrame:
    """The largest P_m at which each method fails, or 0 if there is none, for each number of bags."""
    found = {key: (errors > FAILS).mul(errors.index, axis=0).max() for key, errors in by_method(rows).items()}
    return pd.DataFrame(found).T.rename_axis(["kernel", "learner"])


def beside(rows: pd.DataFrame) -> pd.DataFrame:
    """The error of the better learner, with a row for each problem and a column for each number of bags."""
    errors = rows.pivot_table("error", [rows.m_pos.rename("r+ = r-") / 100, "epsilon"], "train", aggfunc="min")
    return errors.round(2).add_suffix(" bags").reset_index()
