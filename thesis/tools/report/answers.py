"""The first screen of each report: what to keep, how good that is on new rows, and what it adds."""

from collections.abc import Iterable
from statistics import mean
from typing import Any, NamedTuple

import pandas as pd

from thesis.tools.construction.estimator import FuseConstructor
from thesis.tools.local.fixed import LocalWithFixedSet
from thesis.tools.report import assessment, rivals
from thesis.tools.report.assessment import Assessment
from thesis.tools.report.drawing import shortened
from thesis.tools.report.paired import Estimate, PairedScores
from thesis.tools.report.rivals import RegionScores
from thesis.tools.selection.estimator import FuseSelector
from thesis.tools.selection.explain.explanation import Explanation

# In characters, so that the whole answer fits the screen of a phone. The tables below it have every name in full.
_LIST_WIDTH = 80  # of a list of names, and of one name
_FEATURE_WIDTH = 70
_MOST_FEATURES = 3
_STABLE = 0.7  # of the half-samples, in which a kept column is chosen again on average
_FINE = 0.1  # an interval that is narrower than this gets a third decimal
_MUCH_SHORTER = 2 / 3  # of the kept list; the score of shorter lists says little about it
_LEAST_SAVING = 0.05  # of the cost of one fixed set; a smaller one is not worth a sentence


class Statement(NamedTuple):
    """One of the three parts of an answer."""

    verdict: str
    detail: str = ""
    names: tuple[str, ...] = ()  # too long for a sentence, so each gets a line


class Answer(NamedTuple):
    keep: Statement
    quality: Statement
    gain: Statement


_NO_SCORE = Statement(
    "This was not measured.",
    "An honest score needs the search to be repeated with rows held out. "
    "That was skipped (--no-explain), interrupted, or impossible with these rows. Quote no score from this page.",
)
_NO_GAIN = Statement("This was not measured either.")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _listed(columns: Iterable[Any]) -> str:
    """As in `a, b and c`; or `a, b and 7 more`, if the names are too long together."""
    names = [shortened(str(column), _LIST_WIDTH) for column in columns]
    shown = names[:1]
    while len(shown) < len(names) and len(", ".join(names[: len(shown) + 1])) <= _LIST_WIDTH:
        shown.append(names[len(shown)])
    if len(shown) < len(names):
        shown.append(f"{len(names) - len(shown):,} more")
    *others, last = shown
    return f"{', '.join(others)} and {last}" if others else last


def cost_text(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 1000 else f"{cost:.4g}"


def _decimals(scores: PairedScores) -> int:
    """For all the scores of one page."""
    _, low, high = scores.score(scores.names[0])
    return 3 if high - low < _FINE else 2


def with_interval(estimate: Estimate, scores: PairedScores, sign: str = "") -> str:
    """As in `0.84 (0.79 to 0.89)`. With the `sign` "+", a positive number shows it too."""
    value, low, high = (f"{number:{sign}z.{_decimals(scores)}f}".replace("-", "−") for number in estimate)
    return f"{value} ({low} to {high})"


def _plain(scores: PairedScores, name: str) -> str:
    return f"{scores.score(name).value:z.{_decimals(scores)}f}".replace("-", "−")


def _quality(scores: PairedScores, name: str, model: str) -> Statement:
    """A rival's score, and whether it beats guessing. `model` says what made the predictions."""
    score = scores.score(name)
    verdict = f"The {scores.measure} is {with_interval(score, scores)}"
    if score.low <= scores.guess:
        verdict += ", which is not clearly better than guessing"
    detail = (
        f"Guessing scores {scores.guess:g}, and a perfect model 1. This is {model}, "
        "on rows not used for the choice. Brackets hold 95% intervals."
    )
    return Statement(f"{verdict}.", detail)


def _any_beats_guessing(scores: PairedScores, *names: str) -> bool:
    """If none does, a difference between them is one between two ways of being useless."""
    return any(scores.score(name).low > scores.guess for name in names)


def _by_sign(difference: Estimate, better: str, same: str, worse: str) -> str:
    if difference.low > 0:
        return better
    return worse if difference.high < 0 else same


def _difference(scores: PairedScores, name: str, other: str) -> str:
    return f"a difference of {with_interval(scores.difference(name, other), scores, '+')}"


def of_selection(
    selector: FuseSelector,
    kept: pd.Series,
    left_out: pd.DataFrame,
    explanation: Explanation | None,
    scores: PairedScores | None,
    repeat_sizes: list[int],
) -> Answer:
    """`kept` has the names, best first, and `left_out` is the table of `reasons.left_out`.

    The `scores` are those of the repeats' own lists, which have `repeat_sizes` columns.
    """
    keep = _columns_to_keep(selector, kept, left_out, explanation)
    if not scores:
        return Answer(keep, _NO_SCORE, _NO_GAIN)
    if kept.empty:
        nothing = Statement("There is nothing to score, since no column is kept.")
        with_all = with_interval(scores.score(rivals.ALL), scores)
        detail = (
            f"A random forest on all columns scores {with_all} in {scores.measure}. Guessing scores {scores.guess:g}."
        )
        return Answer(keep, nothing, Statement("Nothing.", detail))
    is_worse = scores.difference(rivals.KEPT, rivals.ALL).high < 0
    if is_worse and mean(repeat_sizes) < _MUCH_SHORTER * len(kept):
        return Answer(keep, *_of_shorter_repeats(scores, mean(repeat_sizes), len(kept)))
    if selector.beats_chance_ and _is_cut_too_short(selector, len(kept), scores):
        more_will_do = is_worse and _any_beats_guessing(scores, rivals.ALL)
        advice = "Allow more columns." if more_will_do else "Try more columns."
        keep = keep._replace(verdict=f"{advice} Your limit leaves {_listed(kept)}, which was not shown to predict.")
    quality = _quality(scores, rivals.KEPT, "a random forest")
    return Answer(keep, quality, _against_all_columns(scores, selector.n_features_in_, len(kept)))


def _of_shorter_repeats(scores: PairedScores, repeat_size: float, n_kept: int) -> tuple[Statement, Statement]:
    """The quality and the gain, where the repeats' poor score may be due to the columns that they lacked."""
    cause = (
        f"With rows held out, the search kept about {repeat_size:.0f} and not {n_kept:,}. "
        f"The {scores.measure} of those shorter lists, {_plain(scores, rivals.KEPT)}, says little about yours."
    )
    with_all = f"A random forest on all columns scores {with_interval(scores.score(rivals.ALL), scores)}."
    return Statement("This could not be measured.", cause), Statement("No gain was shown.", with_all)


def _is_cut_too_short(selector: FuseSelector, n_kept: int, scores: PairedScores) -> bool:
    """Whether the user's limit leaves a list that only guesses, as when it parts a pair."""
    if n_kept not in (selector.n_features_to_select, selector.max_features) or n_kept == selector.n_features_in_:
        return False
    return not _any_beats_guessing(scores, rivals.KEPT)


def _columns_to_keep(
    selector: FuseSelector, kept: pd.Series, left_out: pd.DataFrame, explanation: Explanation | None
) -> Statement:
    n_columns = selector.n_features_in_
    if kept.empty:
        verdict = f"None of the {n_columns:,} columns can be claimed at this false discovery rate."
        return Statement(verdict, f"The best guess is {_listed(left_out.feature[left_out['rank'] == 1])}.")
    if not selector.beats_chance_ and selector.include:
        return Statement("Keep the columns that you included. No other was shown to add to them.")
    if not selector.beats_chance_:
        verdict = "Nothing beats chance, so do not trust this selection."
        return Statement(verdict, f"The best guess is {_listed(kept)}.")
    verdict = f"Keep {len(kept):,} of {_counted(n_columns, 'column')}: {_listed(kept)}."
    remarks = []
    if explanation is not None and _is_unstable(explanation.features.query("selected")):
        remarks.append("Other rows would give another list.")
    strong = left_out[left_out.is_strong]
    if len(strong):
        reason = shortened(strong.reason.iloc[0], _LIST_WIDTH)
        remarks.append(f"The strongest column left out is {_listed(strong.feature[:1])}: {reason}.")
    return Statement(verdict, " ".join(remarks))


def _is_unstable(kept: pd.DataFrame) -> bool:
    """A confirmed column is stable, even if some half-samples took its copy."""
    return bool(kept.frequency.mask(kept.status == "confirmed", 1).mean() < _STABLE)


def _against_all_columns(scores: PairedScores, n_columns: int, n_kept: int) -> Statement:
    difference = scores.difference(rivals.KEPT, rivals.ALL)
    verdict = _by_sign(
        difference,
        better="In that forest, it predicts better than all columns.",
        same="A shorter list, which predicts as all columns do, within the noise.",
        worse="A shorter list, but in that forest it predicts worse than all columns.",
    )
    detail = (
        f"It scores {_plain(scores, rivals.KEPT)} against {_plain(scores, rivals.ALL)} for all {n_columns:,}, "
        f"{_difference(scores, rivals.KEPT, rivals.ALL)}."
    )
    if not _any_beats_guessing(scores, rivals.KEPT, rivals.ALL):
        return Statement("Nothing. All columns together do not clearly beat guessing either.", detail)
    if n_kept == n_columns:
        verdict = "Nothing, since every column is kept."
        if rivals.STRONGEST in scores.names:
            return Statement(verdict, detail)
    return Statement(verdict, f"{detail} {_against_a_plain_choice(scores)}")


def _against_a_plain_choice(scores: PairedScores) -> str:
    """The gain over the included columns, or else over those that are strongest one by one."""
    rival = rivals.INCLUDED if rivals.INCLUDED in scores.names else rivals.STRONGEST
    difference = scores.difference(rivals.KEPT, rival)
    outcome = _by_sign(difference, "it does better", "any difference is within the noise", "it does worse")
    return f"Against {rival}, {outcome}: {with_interval(difference, scores, '+')}."


def of_regions(local: LocalWithFixedSet, scores: RegionScores | None) -> Answer:
    keep = _columns_to_measure(local)
    if scores is None or not scores.paired:
        return Answer(keep, _NO_SCORE, _NO_GAIN)
    is_fixed = len(local.regions_) == 1
    if _fixed_set_will_do(local, scores):
        is_fixed = True
        columns = local.fixed_.regions_.features.iloc[0]
        detail = f"The search found {len(local.regions_)} regions, listed below, but they were not shown to pay."
        keep = Statement(f"One fixed set will do. In every row, measure {_listed(columns)}.", detail)
    quality = _quality(scores.paired, rivals.FIXED if is_fixed else rivals.REGIONS, "the selector's own model")
    return Answer(keep, quality, _against_fixed_set(local, scores))


def _saving(cost: float, fixed_cost: float) -> float:
    """The share of the cost of one fixed set that the regions save."""
    return 1 - cost / fixed_cost if fixed_cost else 0.0


def _fixed_set_will_do(local: LocalWithFixedSet, scores: RegionScores) -> bool:
    """Whether there are regions, and the repeats' regions neither predicted better than one set nor cost less."""
    if len(local.regions_) == 1 or not scores.any_split or not local.fixed_.regions_.features.iloc[0]:
        return False
    is_better = scores.paired.difference(rivals.REGIONS, rivals.FIXED).low > 0
    saving = _saving(scores.costs[rivals.REGIONS], scores.costs[rivals.FIXED])
    return bool(local.beats_chance_) and not is_better and saving < _LEAST_SAVING


def _columns_to_measure(local: LocalWithFixedSet) -> Statement:
    regions = local.regions_
    readings = regions.explode("features").dropna()
    by_column = readings.groupby("features", sort=False)
    in_all = by_column.size() == len(regions)
    always = in_all.index[in_all]
    sometimes = by_column.share.sum()[~in_all].sort_values(ascending=False, kind="stable").index
    if readings.empty:
        cause = "No column is worth its cost within the limit." if local.beats_chance_ else "Nothing beats chance."
        return Statement("Measure nothing.", cause)

    verdict = f"In every row, measure {_listed(always)}."
    if not local.beats_chance_ and local.include:
        return Statement("Measure the columns that you included. No other was shown to add to them.")
    if not local.beats_chance_:
        verdict = f"Nothing beats chance, so do not trust this plan. {verdict}"
    cost = f"A row costs {cost_text(local.mean_cost_)}"
    if sometimes.empty:
        return Statement(verdict, f"That is {len(always):,} of {_counted(local.n_features_in_, 'column')}. {cost}.")
    detail = (
        f"Only some rows need {_listed(sometimes)}. "
        f"The table below has the {len(regions)} cases, or regions. {cost} on average."
    )
    return Statement(verdict, detail)


def _against_fixed_set(local: LocalWithFixedSet, scores: RegionScores) -> Statement:
    if len(local.regions_) == 1:
        return Statement("Nothing: this is one fixed set.", "No group of rows was shown to need other columns.")
    if not scores.any_split:
        detail = "With rows held out, the search found no regions, so the score above is that of one fixed set."
        return Statement("No gain was shown, and these regions may be chance.", detail)
    paired = scores.paired
    cost, fixed_cost = local.mean_cost_, local.fixed_.mean_cost_
    saving = _saving(cost, fixed_cost)
    verdict = _by_sign(
        paired.difference(rivals.REGIONS, rivals.FIXED),
        better="The regions predict better than one fixed set",
        same="The regions predict as one fixed set does, within the noise",
        worse="The regions predict worse than one fixed set",
    )
    verdict += f". They cost {saving:.0%} less." if saving >= _LEAST_SAVING else "."
    if not _any_beats_guessing(paired, rivals.REGIONS, rivals.FIXED):
        verdict = "Nothing. One fixed set does not clearly beat guessing either."
    detail = (
        f"They score {_plain(paired, rivals.REGIONS)} against {_plain(paired, rivals.FIXED)} for the fixed set, "
        f"{_difference(paired, rivals.REGIONS, rivals.FIXED)}. "
        f"A row costs {cost_text(cost)} against {cost_text(fixed_cost)}."
    )
    return Statement(verdict, detail)


def of_construction(constructor: FuseConstructor, assessed: Assessment | None) -> Answer:
    keep = _features_to_keep(constructor, assessed)
    if assessed is None or not assessed.scores:
        return Answer(keep, _NO_SCORE, _NO_GAIN)
    n_features = len(assessed.features)
    features = "the feature" if n_features == 1 else f"all {n_features} features"
    quality = _quality(assessed.scores, assessment.FEATURES, f"a random forest on {features}")
    gain = _against_main_table(assessed.scores)
    if constructor.beats_chance_ and main_table_will_do(assessed.scores):
        quality = _quality(assessed.scores, assessment.MAIN, "a random forest on the main table")
    elif constructor.beats_chance_ and assessed.features.query("keep").is_of_main.all():
        gain = gain._replace(verdict="The related records add nothing: all that is kept comes from the main table.")
    return Answer(keep, quality, gain)


def _features_to_keep(constructor: FuseConstructor, assessed: Assessment | None) -> Statement:
    n_features = len(constructor.features_)
    kept = constructor.features_.feature
    if assessed is not None:
        kept = assessed.features[assessed.features.keep].sort_values("gain", ascending=False, kind="stable").feature
    names = tuple(shortened(name, _FEATURE_WIDTH) for name in kept[:_MOST_FEATURES])
    lead = "" if len(kept) <= _MOST_FEATURES else " These come first:"

    if not constructor.beats_chance_:
        return Statement("Keep nothing: the search did not beat chance.", "Its best guess, below, may be noise.")
    if assessed is not None and main_table_will_do(assessed.scores):
        detail = f"The search built {_counted(n_features, 'feature')}, listed below."
        return Statement("Keep the main table as it is. No feature was shown to be needed.", detail)
    if len(kept) < n_features:
        detail = f"The rest showed no gain.{lead or ' Keep these:'}"
        return Statement(f"Keep {len(kept)} of the {n_features} features.", detail, names)
    verdict = "Keep this feature." if n_features == 1 else f"Keep the {n_features} features."
    return Statement(verdict, lead.strip(), names)


def main_table_will_do(scores: PairedScores) -> bool:
    """Whether the main table predicts, and the features beat it neither in its place nor beside it."""
    if assessment.BOTH not in scores.names or not _any_beats_guessing(scores, assessment.MAIN):
        return False
    return all(scores.difference(name, assessment.MAIN).low <= 0 for name in (assessment.FEATURES, assessment.BOTH))


def _against_main_table(scores: PairedScores) -> Statement:
    if assessment.BOTH not in scores.names:
        is_better = _any_beats_guessing(scores, assessment.FEATURES)
        verdict = "The whole score comes from the features." if is_better else "Nothing beyond noise."
        return Statement(verdict, "The main table has no column to predict from, so alone it can only guess.")
    verdict = _by_sign(
        scores.difference(assessment.BOTH, assessment.MAIN),
        better="The features improve on the main table.",
        same="The features add nothing to the main table beyond noise.",
        worse="The features make the main table predict worse.",
    )
    detail = (
        f"The main table scores {_plain(scores, assessment.BOTH)} with them and {_plain(scores, assessment.MAIN)} "
        f"alone, {_difference(scores, assessment.BOTH, assessment.MAIN)}."
    )
    if not _any_beats_guessing(scores, assessment.FEATURES, assessment.BOTH, assessment.MAIN):
        return Statement(
            "Nothing. The main table does not clearly beat guessing, with the features or without.", detail
        )
    in_its_place = scores.difference(assessment.FEATURES, assessment.MAIN)
    if in_its_place.low > 0 >= scores.difference(assessment.BOTH, assessment.MAIN).low:
        verdict = "The features do better in place of the main table, though not beside it."
        detail += f" In its place, the difference is {with_interval(in_its_place, scores, '+')}."
    return Statement(verdict, detail)
