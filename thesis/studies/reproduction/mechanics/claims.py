"""What slides 35 and 39 state."""

import pandas as pd

from thesis.evaluation.statistics import INDEPENDENT, REPEATS, Design, data_name
from thesis.studies.reproduction.mechanics import units
from thesis.studies.reproduction.verdicts import Finding, Rule, Statement, decide, shown

_NO_PROGRESS = 0.1  # within a tenth of none
_NO_BIAS = 0.01  # a tenth of the noise of one reward
_LINEAR = 0.25  # an exponent this near to 1 is nearer to it than to a square root's


def _either_way(gaps: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The largest mean among these columns is the largest gap, whatever its sign."""
    return pd.concat([gaps, -gaps], axis=1)


def _only_explores(rows: pd.DataFrame, design: Design) -> Finding:
    progress = (rows["last"] - rows.random) / (rows.relevant - rows.random)
    many, few = (design.interval(progress[rows.arms == arms]) for arms in (units.MANY_ARMS, units.FEW_ARMS))
    ours = f"Its rewards rise {shown(many, '{:.1%}')} of the way with 500 arms, and {shown(few, '{:.0%}')} with 20."
    return Finding(ours, many, decide(few, above=_NO_PROGRESS))


def _unbiased(rows: pd.DataFrame, design: Design) -> Finding:
    fixed = rows[(rows.subsets == "fixed") & rows["data"].str.contains("madelon")].set_index("split")
    bias = fixed.reward - fixed.on_test
    ours = f"The reward minus the score on test rows is {shown(design.interval(bias), '{:+.4f}')}."
    return Finding(ours, design.interval(_either_way(bias)))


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
    return Finding(f"The exponents are: {', '.join(each)}.", design.interval(_either_way(exponents - 1)))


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
        "to that of the relevant features. Control: with 20 arms, over a tenth.",
        "rise of the rewards, as a share of the way (%)",
        below=_NO_PROGRESS,
        scale=100,
    ),
    units.UCT,
    _only_explores,
    drawn=units.DRAWN_UCT,
    design=INDEPENDENT,
)
UNBIASED = Statement(
    "mechanics",
    39,
    "The reward is an unbiased estimate",
    Rule(
        "On subsets of Madelon that were fixed beforehand, it is within 0.01 of the same score on test rows.",
        "size of the bias",
        below=_NO_BIAS,
    ),
    units.BIAS,
    _unbiased,
    drawn=units.DRAWN_BIAS,
)
LINEAR_COST = Statement(
    "mechanics",
    39,
    "The reward costs about m·n·d",
    Rule(
        "In its measured time, the exponents of m, n and d are each within 0.25 of 1.",
        "largest gap between an exponent and 1",
        below=_LINEAR,
    ),
    units.REWARD_COST,
    _linear,
    drawn=units.DRAWN_REWARD_COST,
    design=INDEPENDENT,
)
