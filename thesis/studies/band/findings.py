"""What we found about the band, beyond slides 16 to 20. None of it gets a verdict."""

from functools import partial

import numpy as np
import pandas as pd

from thesis.bags.diagram import TEST_BAGS
from thesis.bags.generator import Controls
from thesis.bags.learners import TUNED
from thesis.bags.question import C
from thesis.evaluation.statistics import INDEPENDENT, Design, Interval
from thesis.studies.band import units
from thesis.studies.phases.claims import FAILS, mean_error, share_of_q
from thesis.studies.phases.units import LINE, TRAINING, shares
from thesis.studies.verdicts import FOUND, Finding, Rule, Statement, decide, rate, shown

_FINE = 1000  # points of r-, between which a cut is taken to be straight


def width(errors: pd.Series) -> float:
    """The length of r- over which one cut fails. `errors` is indexed by m-, out of 100 instances."""
    if errors.isna().any():
        return np.nan
    r_neg = errors.index.to_numpy(float) / 100
    fine = np.linspace(r_neg[0], r_neg[-1], _FINE)
    return float(np.ptp(r_neg) * np.mean(np.interp(fine, r_neg, errors) > FAILS))


def widths(rows: pd.DataFrame, cost: float | str) -> pd.DataFrame:
    """A row for each cut, and a column for each number of training bags."""
    cuts = rows[cost == rows.C].pivot(index="m_neg", columns=["train", "cut"], values="error")
    return cuts.apply(width).unstack("train")


def diagonal_errors(rows: pd.DataFrame, cost: float | str) -> pd.DataFrame:
    """In the same shape, the error at r+ = r-."""
    return rows[(cost == rows.C) & (rows.m_neg == LINE)].pivot(index="cut", columns="train", values="error")


def cost_table(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each C, with the error and Q on the diagonal and far from it."""
    found = []
    for cost, own in shares(rows).groupby("C", sort=False):
        zones = own[own.gap == 0], own[own.gap > 0]
        measured = [rate(measure(zone), "{:.0%}") for measure in (mean_error, share_of_q) for zone in zones]
        found.append((cost if cost == TUNED else f"{cost:,.0f}", *measured))
    return pd.DataFrame(found, columns=["C", "error at r+ = r-", "error far off", "Q at r+ = r-", "Q far off"])


def _escapes(norm: str, learner: str, rows: pd.DataFrame, _: Design) -> Finding:
    on = rows[shares(rows).gap == 0]
    ours, other = (on[(on.norm == n) & (on.learner == fit)] for n, fit in (("size", "linear"), (norm, learner)))
    errors = f"{rate(mean_error(other))}, against {rate(mean_error(ours))} with our choices"
    text = f"At r+ = r- = {LINE / 100}, the error is {errors}."
    return Finding(f"{text} Q holds in {rate(share_of_q(other), '{:.0%}')} of the couples.", mean_error(other))


def _narrows(rows: pd.DataFrame, design: Design) -> Finding:
    table = widths(rows, C)
    few, many = table.columns[[0, -1]]
    first, last = (shown(design.interval(table[bags])) for bags in (few, many))
    ours = f"Its width in r- is {first} with {few} training bags, and {last} with {many}."
    return Finding(ours, design.interval(table[many] - table[few]))


def _stays(rows: pd.DataFrame, design: Design) -> Finding:
    most = rows.train.max()
    fixed, tuned = (design.interval(diagonal_errors(rows, cost).reindex(columns=[most])) for cost in (C, TUNED))
    return Finding(f"With {most} bags the error there is {rate(fixed)}, or {rate(tuned)} if C is tuned.", tuned)


def _with_most_bags(rows: pd.DataFrame) -> tuple[str, Interval]:
    share = share_of_q(rows[(rows.train == rows.train.max()) & (rows.train > TEST_BAGS)])
    return f"With {rows.train.max()} training and {TEST_BAGS} test bags, it holds in {rate(share, '{:.0%}')}", share


def _q_holds(rows: pd.DataFrame, _: Design) -> Finding:
    text, share = _with_most_bags(rows)
    return Finding(f"{text} of the couples.", share)


def _q_means_nothing(rows: pd.DataFrame, _: Design) -> Finding:
    text, share = _with_most_bags(rows)
    few = share_of_q(rows[rows.train <= TEST_BAGS // 2])
    ours = f"{text} of such couples. With at most {TEST_BAGS // 2} training bags, in {rate(few, '{:.0%}')}."
    return Finding(ours, share)


def _empties(rows: pd.DataFrame, _: Design) -> Finding:
    most = rows[rows.train == rows.train.max()]
    hardest = most[most.P_m == most.P_m.min()]
    own, others = (hardest[(hardest.kernel == "max-similarity") == side] for side in (True, False))
    if hardest.error.isna().any() or own.empty or others.empty:
        return Finding("No rows.")
    worst, best = mean_error(own.nlargest(1, "error")), mean_error(others.nsmallest(1, "error"))
    ours = f"With {most.train.max()} bags and P_m = {most.P_m.min()}, its error is at most {rate(worst)}."
    return Finding(f"{ours} The best of the others has {rate(best)}.", worst, decide(best, above=FAILS))


def _moves(rows: pd.DataFrame, _: Design) -> Finding:
    hardest = rows[(rows.train == rows.train.max()) & (rows.epsilon > Controls.epsilon)]
    error = mean_error(hardest.nsmallest(1, "error"))
    return Finding(f"With {rows.train.max()} bags and P_m = 1, the better learner's error is {rate(error)}.", error)


_found = partial(Statement, slide=19, design=INDEPENDENT, kind=FOUND)
_ESCAPES = Rule("The error at r+ = r- is under 25%.", "test error (%)", below=FAILS, scale=100)
_MOSTLY = Rule("That is so in most couples.", "couples where Q holds (%)", above=0.5, scale=100)
FEATURE_NORM = _found(
    id="phase-readings",
    claim="If a bag's norm is its length in feature space, the band nearly vanishes",
    rule=_ESCAPES,
    study=units.READINGS,
    measure=partial(_escapes, "feature", "linear"),
)
GAUSSIAN_SVM = _found(
    id="phase-readings",
    claim="A Gaussian SVM on slide 10's vector mostly escapes the band, with the same kernel values",
    rule=_ESCAPES,
    study=units.READINGS,
    measure=partial(_escapes, "size", "gaussian"),
)
NARROWS = _found(
    id="phase-width",
    claim="More training bags narrow the band",
    rule=Rule("It is narrower with the most bags than with the fewest.", "change in width", below=0),
    study=units.WIDTH,
    measure=_narrows,
)
STAYS = _found(
    id="phase-width",
    claim="More training bags do not close the band at r+ = r-",
    rule=Rule("With the most bags and a tuned C, the error there is over 25%.", "test error (%)", FAILS, scale=100),
    study=units.WIDTH,
    measure=_stays,
)
Q_HOLDS = _found(
    id="phase-training",
    claim="With more training bags than test bags, Q holds at r+ = r-",
    rule=_MOSTLY,
    study=TRAINING,
    measure=_q_holds,
)
Q_MEANS_NOTHING = _found(
    id="phase-training",
    claim="With more training bags than test bags, Q means nothing, since it holds for shuffled test labels too",
    rule=_MOSTLY,
    study=units.SHUFFLED,
    measure=_q_means_nothing,
)
EMPTIES = _found(
    id="phase-region",
    slide=20,
    claim="At r+ = r- = 0.6 with our predicates, more bags cure the failure of max-similarity, and of no other kernel",
    rule=Rule(
        "With the most bags and the smallest P_m, its error is under 25% with either learner. "
        "Control: that of every other kernel, norm and learner is over 25%.",
        "test error (%)",
        below=FAILS,
        scale=100,
    ),
    study=units.REGION,
    measure=_empties,
    words="When is the failure region small enough?",
)
MOVES = _found(
    id="phase-region-beside",
    slide=20,
    claim="With predicates twice as wide, max-similarity fails again",
    rule=Rule("With the most bags, its error is over 25% with either learner.", "test error (%)", FAILS, scale=100),
    study=units.BESIDE_REGION,
    measure=_moves,
    words=EMPTIES.words,
)
OF_THE_BAND = [FEATURE_NORM, GAUSSIAN_SVM, NARROWS, STAYS, Q_HOLDS, Q_MEANS_NOTHING]
