"""What slides 48 and 49 state."""

from functools import partial

import pandas as pd

from thesis.evaluation.statistics import of_data, share_interval
from thesis.studies.challenge.plots import balanced_error
from thesis.studies.challenge.units import COST, NIPS
from thesis.studies.verdicts import Finding, Statement, decide, shown

_HIDDEN = "The challenge's test labels are not public, so our figure comes from another test set."


def _runs(data: str, rows: pd.DataFrame) -> pd.DataFrame:
    return of_data(rows[rows.method == "D-FUSE^R"], data)


def _validation_error(data: str, rows: pd.DataFrame) -> Finding:
    runs = _runs(data, rows)
    return Finding("No rows." if runs.empty else f"On the validation set: {balanced_error(runs)}.")


def _no_probe(rows: pd.DataFrame) -> Finding:
    clean = _runs("madelon", rows).probes.dropna() == 0
    share = share_interval(clean.sum(), len(clean))
    ours = f"{clean.sum()} of {len(clean)} searches keep no probe: {shown(share, '{:.0%}')}."
    return Finding(ours, decide(share, above=0.5))


def _time(rows: pd.DataFrame) -> Finding:
    times = ", ".join(f"{row.search} {row.seconds:.0f} s" for row in rows.itertuples())
    return Finding(f"{times}, on one core of: {rows.machine.iloc[0]}.")


_entry = partial(Statement, "nips-table", 48)
ENTRIES = [
    _entry(
        "In the challenge, 18 features of Madelon give an error of 6.50%",
        _HIDDEN,
        NIPS,
        partial(_validation_error, "madelon"),
    ),
    _entry(
        "FUSE's top 18 features of Madelon hold no irrelevant one",
        "That is so in more than half of the searches.",
        NIPS,
        _no_probe,
    ),
    _entry(
        "In the challenge, 500 features of Arcene give an error of 9.42%",
        _HIDDEN,
        NIPS,
        partial(_validation_error, "arcene"),
    ),
    _entry(
        "FUSE's top 500 features of Arcene hold no irrelevant one",
        "The public data do not mark Arcene's probes.",
        NIPS,
        lambda rows: Finding("Not measured."),
    ),
]
TIME = Statement(
    "cost",
    49,
    "A search of Madelon takes 45 minutes",
    "The thesis's machine and code are not available, so no speed-up is claimed.",
    COST,
    _time,
)
