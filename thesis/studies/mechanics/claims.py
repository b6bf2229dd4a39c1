"""What slides 35 and 39 state."""

from functools import partial

import pandas as pd

from thesis.evaluation.statistics import INDEPENDENT, REPEATS, Design, data_name
from thesis.studies.mechanics import units
from thesis.studies.verdicts import FOUND, Finding, Rule, Statement, all_of, decide, shown

_NO_PROGRESS = 0.1  # within a tenth of none
_NO_BIAS = 0.01  # a tenth of the noise of one reward
_LINEAR = 1.25  # an exponent below this is nearer to 1 than to 1.5; the slack allows for the slide's logarithms
_CHANCE = 0.5  # no score of the reward's kind is higher on shuffled labels
_REQUISITE = "Generalization error estimate. Requisite: fast, unbiased"


def _either_way(gaps: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The largest mean among these columns is the largest gap, whatever its sign."""
    return pd.concat([gaps, -gaps], axis=1)


def _only_explores(rows: pd.DataFrame, design: Design) -> Finding:
    progress = (rows["last"] - rows.random) / (rows.relevant - rows.random)
    many, few = (design.interval(progress[rows.arms == arms]) for arms in (units.MANY_ARMS, units.FEW_ARMS))
    ours = f"Its rewards rise {shown(many, '{:.1%}')} of the way with 500 arms, and {shown(few, '{:.0%}')} with 20."
    something_to_find = decide(design.interval(rows.relevant - rows.random), above=0)
    return Finding(ours, many, all_of(decide(few, above=_NO_PROGRESS), something_to_find))


def _scores(rows: pd.DataFrame, data: str, subsets: str) -> pd.DataFrame:
    return rows[(rows.subsets == subsets) & rows["data"].str.contains(data)].set_index("split")


def _unbiased(
    rows: pd.DataFrame, design: Design, data: str = "madelon", subsets: str = "fixed", score: str = "on_test"
) -> Finding:
    own = _scores(rows, data, subsets)
    bias = own.reward - own[score]
    ours = f"The reward minus the same formula on test rows is {shown(design.interval(bias), '{:+.4f}')}."
    return Finding(ours, design.interval(_either_way(bias)), decide(design.interval(own.usual_auc), above=_CHANCE))


def _below_the_auc(rows: pd.DataFrame, design: Design) -> Finding:
    own = _scores(rows, "madelon", "fixed")
    gap = design.interval(own.reward - own.usual_auc)
    return Finding(f"On fixed subsets of Madelon, the reward minus that AUC is {shown(gap, '{:+.3f}')}.", gap)


def _flatters(rows: pd.DataFrame, design: Design) -> Finding:
    own = _scores(rows, "arcene", "chosen")
    gap = design.interval(own.reward - own.on_test)
    return Finding(f"On Arcene, the reward minus the same formula on test rows is {shown(gap, '{:+.3f}')}.", gap)


def bias_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The reward against two scores on test rows, for subsets fixed beforehand and for a search's own."""
    found = []
    for (_, kind), own in rows.set_index("split").groupby(["data", "subsets"], sort=False):
        gaps = [shown(REPEATS.interval(own.reward - own[score]), "{:+.3f}") for score in ("on_test", "usual_auc")]
        found.append((data_name(own), kind, f"{own.reward.mean():.3f}", *gaps))
    return pd.DataFrame(found, columns=["data", "subsets", "reward", "minus it on test rows", "minus the usual AUC"])


def _linear(rows: pd.DataFrame, design: Design) -> Finding:
    exponents = rows[[f"of_{name}" for name in units.COST_GRID]]
    each = [f"{name} {shown(design.interval(rows[f'of_{name}']))}" for name in units.COST_GRID]
    return Finding(f"The exponents are: {', '.join(each)}.", design.interval(exponents))


def cost_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The statement on the cost, judged again on tables of other lengths."""
    found = []
    for count, own in rows.groupby("rows"):
        fewest, finding = round(count * min(units.COST_GRID["n"])), LINEAR_COST.judge(own)
        found.append((f"{fewest:,} to {count:,}", finding.ours, finding.verdict))
    return pd.DataFrame(found, columns=["n", "ours", "verdict"])


ONLY_EXPLORES = Statement(
    "mechanics",
    35,
    "With several hundred arms, plain UCT does nothing but explore",
    Rule(
        "With 500 arms, the last tenth of its rewards have risen under a tenth of the way from those of random subsets "
        "to that of the relevant features. "
        "Controls: with 20 arms, over a tenth; and the relevant features score higher.",
        "rise of the rewards, as a share of the way (%)",
        below=_NO_PROGRESS,
        scale=100,
        others=(_NO_PROGRESS / 2, 2 * _NO_PROGRESS),
    ),
    units.UCT,
    _only_explores,
    drawn=units.DRAWN_UCT,
    design=INDEPENDENT,
    words="UCT degenerates to pure exploration as the number of arms increases (several hundred features)",
)
UNBIASED = Statement(
    "mechanics",
    39,
    "For a subset fixed beforehand, the reward is an unbiased estimate of its own formula on new rows",
    Rule(
        "On subsets of Madelon that were fixed beforehand, it is within 0.01 of the same formula on test rows. "
        "Control: their AUC is above a half.",
        "size of the bias",
        below=_NO_BIAS,
        others=(_NO_BIAS / 2, 2 * _NO_BIAS),
    ),
    units.BIAS,
    _unbiased,
    drawn=units.DRAWN_BIAS,
    words=_REQUISITE,
)
_of_the_reward = partial(Statement, "mechanics", 39, study=units.BIAS, words=_REQUISITE, kind=FOUND)
BIASES = [
    _of_the_reward(
        "The reward lies below the usual AUC, since it gives no credit for a tie",
        Rule("The difference is negative.", "reward minus the usual AUC", below=0),
        measure=_below_the_auc,
        drawn=units.DRAWN_BIAS,
    ),
    _of_the_reward(
        "The reward flatters the subset that a search chose, if the rows are few",
        Rule("The difference is positive.", "reward minus the same on test rows", above=0),
        measure=_flatters,
    ),
]
LINEAR_COST = Statement(
    "mechanics",
    39,
    "The reward's cost grows no faster than m·n·d",
    Rule(
        "In its measured time, the exponents of m, n and d are each below 1.25. The slide gives an upper bound, so a "
        "smaller exponent obeys it.",
        "largest exponent",
        below=_LINEAR,
        others=(1.125, 1.5),
    ),
    units.REWARD_COST,
    _linear,
    drawn=units.DRAWN_REWARD_COST,
    design=INDEPENDENT,
    words="Complexity: Õ(mnd)",
)
