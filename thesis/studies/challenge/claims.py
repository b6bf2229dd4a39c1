"""What slides 48 and 49 state."""

from functools import partial

import pandas as pd

from thesis.evaluation.statistics import INDEPENDENT, Design, share_interval
from thesis.studies.challenge.plots import balanced_error
from thesis.studies.challenge.units import COST, NIPS
from thesis.studies.curves.units import DRAWN_CURVES
from thesis.studies.verdicts import Finding, Rule, Statement, shown

_HIDDEN = Rule("The challenge's test labels are not public, so our figure comes from another test set.")


def _runs(data: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows.method == "D-FUSE^R") & rows["data"].str.contains(data)]


def _validation_error(data: str, rows: pd.DataFrame, _: Design) -> Finding:
    runs = _runs(data, rows)
    return Finding("No rows." if runs.empty else f"On the validation set: {balanced_error(runs)}.")


def _no_probe(rows: pd.DataFrame, _: Design) -> Finding:
    clean = _runs("madelon", rows[rows["size"] == 18]).probes.dropna() == 0
    share = share_interval(clean.sum(), len(clean))
    ours = f"{clean.sum()} of {len(clean)} searches keep no probe: {shown(share, '{:.0%}')}."
    return Finding(ours, share)


def _time(rows: pd.DataFrame, _: Design) -> Finding:
    times = ", ".join(f"{row.search} {row.seconds:.0f} s" for row in rows.itertuples())
    return Finding(f"{times}, on one core of an otherwise idle machine: {rows.machine.iloc[0]}.")


_entry = partial(Statement, "nips-table", 48, design=INDEPENDENT)
NO_PROBE = _entry(
    "FUSE's top 18 features of Madelon hold no irrelevant one",
    Rule(
        "That is so in more than half of the searches. The slide reports one.",
        "searches that keep no probe (%)",
        above=0.5,
        scale=100,
        others=(0.75, 0.25),
    ),
    NIPS,
    _no_probe,
    drawn=DRAWN_CURVES,
    words="Madelon, D-FUSE^R: submitted features 18, irrelevant features 0",
)
ENTRIES = [
    _entry(
        "In the challenge, 18 features of Madelon give an error of 6.50%",
        _HIDDEN,
        NIPS,
        partial(_validation_error, "madelon"),
        words="Madelon, D-FUSE^R: challenge error 6.50% (24th)",
    ),
    NO_PROBE,
    _entry(
        "In the challenge, 500 features of Arcene give an error of 9.42%",
        _HIDDEN,
        NIPS,
        partial(_validation_error, "arcene"),
        words="Arcene, D-FUSE^R: challenge error 9.42% (8th)",
    ),
    _entry(
        "FUSE's top 500 features of Arcene hold no irrelevant one",
        Rule("The public data do not mark Arcene's probes."),
        NIPS,
        lambda rows, design: Finding("Not measured."),
        words="Arcene, D-FUSE^R: submitted features 500, irrelevant features 0",
    ),
]
TIME = Statement(
    "cost",
    49,
    "A search of Madelon takes 45 minutes",
    Rule("The thesis's machine and code are not available, so no speed-up is claimed."),
    COST,
    _time,
    words="High computational cost (45 minutes on Madelon)",
)
STATE_OF_THE_ART = Statement(
    "nips-table",
    49,
    "FUSE was among the best selectors of its day",
    Rule("That rests on the challenge's test labels, which are not public."),
    NIPS,
    lambda rows, design: Finding("Not measured."),
    words="State of the art",
)
