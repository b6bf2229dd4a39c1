"""One selection from start to end: the search proposes, and held-out rows decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from thesis.selection import evidence, ranking
from thesis.selection.clock import Clock, ParallelMap
from thesis.selection.discovery import Discovery, Stages
from thesis.selection.folds import Fold, make_splits
from thesis.selection.judge import Judge
from thesis.selection.ordering import joined, top
from thesis.selection.sample import Sample
from thesis.selection.sizing import Curve, Referee
from thesis.selection.tree_search import Outline, TreeSearch
from thesis.selection.user_model import UserModel

_COMPARED_AT = (2, 4, 6, 8)  # columns beyond the included ones, at which the orders compete
_CLEAR = 0.01  # the false discovery rate at which some column left out shows that more should be kept
_DOUBTFUL = 0.1  # the rate at which the others are then kept too
_VALIDATION_COST = 3.0  # about how many times the first model's time it takes to rank and to size
_ECHOED = 8  # columns that matter only beside others, whose look-alikes share their score
_LARGEST_SIZE = 256  # or a quarter of the rows: the trees cannot show that more columns than this are needed
_MOST_UNCHECKED = 64  # columns kept on their scores alone, when time runs out before the sizes are compared
_OUTLINE_DEPTH = 4


@dataclass
class Request:
    """What the user asks for. Columns go by their place in the user's table."""

    included: np.ndarray
    wanted: int = 0  # the number of columns, or 0 for "auto"
    estimator: Any = None
    scoring: Any = None
    cv: Any = None
    iterations: int | None = None  # of the tree search
    stages: Stages = field(default_factory=Stages)
    hints: Sequence[np.ndarray] = ()  # groups that are tested as if a screen had proposed them


class Data(NamedTuple):
    """What the user passed to `fit`, checked."""

    table: Any
    y: Any
    groups: np.ndarray | None
    sample_weight: np.ndarray | None


class Selection(NamedTuple):
    """Columns go by their place in the user's table."""

    order: np.ndarray  # all columns, best first
    size: int
    scores: np.ndarray  # (d,) z-scores
    by_size: list[tuple[int, float, float]]  # size, held-out score, standard error; the last is for all columns
    beats_chance: bool
    terms: list[np.ndarray]  # the groups that the search found
    alone: dict[int, float]  # the held-out score of each leading column on its own
    outline: Outline  # of the tree search, or else of the folds' orders
    history: list[dict[str, float]]
    iterations: int  # of the tree search, or else the rounds of screening
    cut_short: bool  # whether time ran out before the screens had ended


def _scores(judge: Judge, discovery: Discovery, own: np.ndarray) -> np.ndarray:
    """The larger of each column's `own` z-score and its share in the model."""
    in_model = evidence.model_z_scores(judge, discovery.model)
    scores = np.maximum(own, in_model)
    hidden = [f for f in top(in_model, _ECHOED) if in_model[f] > 2 * own[f] + 2]  # far above their own effect
    if hidden:
        likeness = evidence.correlations(judge.sample, hidden)
        echoes = np.where(likeness > evidence.LOOK_ALIKE, likeness**2, 0) * scores[hidden]
        scores = np.maximum(scores, echoes.max(axis=1))
    return scores


def _extended(least: int, most: int, z_in_order: np.ndarray) -> int:
    """A size between these two that takes in the columns which do not look like noise, if some clearly do not."""
    rates = stats.false_discovery_control(2 * special.ndtr(-z_in_order[least:]))[: max(most - least, 0)]
    if not (rates < _CLEAR).any():
        return least
    return least + int(np.flatnonzero(rates < _DOUBTFUL).max()) + 1


def _best_orders(
    ranked: list[ranking.Orders], referee: Referee, trial: Callable[..., Any], included: int, hurry: bool
) -> list[np.ndarray]:
    """Each fold's order of the kind that scores best. The trees' own order must win clearly: they favour it."""
    by_gain, forward, backward = map(list, zip(*ranked, strict=True))
    if hurry:
        return forward
    sizes = [min(included + size, (included + len(forward[0]) + 1) // 2) for size in _COMPARED_AT]
    rivals = trial(by_gain, sizes[-1]), trial(forward, sizes[-1])
    best = by_gain if rivals[0].score - rivals[1].score > referee.standard_error(*rivals) else forward
    if all(map(np.array_equal, forward, backward)):
        return best
    return max(best, backward, key=lambda orders: sum(trial(orders, size).score for size in sizes))


def _automatic_size(
    sample: Sample, curve: Curve, order: np.ndarray, own: np.ndarray, scores: np.ndarray, clock: Clock
) -> int:
    """More than the fewest that score well where that is safer, but no column that looks like noise or a copy."""
    sizes = curve.choose(clock.late)
    if sizes is None:
        return _extended(curve.smallest, _MOST_UNCHECKED, scores[order])
    if sizes.safe == sizes.least:
        return sizes.least
    copies = evidence.correlations(sample, order[: sizes.least].tolist()).max(axis=1) >= evidence.NEAR_COPY
    return _extended(sizes.least, sizes.safe, np.where(copies, 0.0, own)[order])


def _order_and_size(
    discovery: Discovery, curve: Curve, order: np.ndarray, own: np.ndarray, scores: np.ndarray, wanted: int, sure: bool
) -> tuple[np.ndarray, int]:
    """Choose the size, and find a place for the best group that was not significant."""
    guess, included, clock = discovery.runner_up, discovery.judge.included, discovery.clock
    likely = guess is not None and bool(discovery.terms) and guess.log_p < 0  # noise gives less than one such group
    size = wanted if wanted and not likely else _automatic_size(discovery.sample, curve, order, own, scores, clock)
    curve.at(wanted or size)
    for some in (2**power for power in range(wanted.bit_length())):
        if some >= curve.smallest and not clock.late():
            curve.at(some)
    curve.at(len(order))
    if guess and not sure and guess.log_p < np.log(2 * len(order)) + special.log_ndtr(-scores.max()):
        first = joined(included, guess.columns)  # it is more surprising than any one column, so it is the best guess
        order, size = np.array(joined(first, order)), max(size, len(first))
    elif guess and likely:
        order = np.array(joined(order[:size], guess.columns, order))
    return order, wanted or size


def _outline(orders: list[np.ndarray], curve: Curve, chosen: np.ndarray) -> Outline:
    """The folds' orders as a tree: a path's visits are the folds that took it."""
    sizes = [size for size in range(1, _OUTLINE_DEPTH + 1) if size <= len(orders[0])]
    paths = [tuple(order[:size].tolist()) for order in orders for size in sizes]
    score = {size: trial.score for size, trial in curve.trials.items()}
    return Outline(chosen, [(path, paths.count(path), score.get(len(path), np.nan)) for path in sorted(set(paths))])


def select(
    sample: Sample,
    data: Data,
    request: Request,
    state: TreeSearch,
    clock: Clock,
    parallel_map: ParallelMap = map,
    tick: Callable[[], None] = lambda: None,
) -> Selection:
    """Search for terms, order the columns in each fold and on all rows, and let the held-out rows choose a size."""
    n, d = len(sample.rows), len(sample.columns)
    place = np.argsort(sample.columns)
    included = sorted(place[request.included].tolist())
    splits = make_splits(sample, request.cv, data.table, data.y, data.groups)
    judge = Judge(sample, splits, included, clock, parallel_map)
    model = None
    if request.estimator is not None or request.scoring is not None:
        model = UserModel(judge, request.estimator, request.scoring, data.table, data.y, data.sample_weight)
    folds = [*judge.folds, Fold(sample, np.arange(n), np.arange(0))]  # the last trains on all rows
    outputs = evidence.adjusted_outputs(sample, included if len(included) < d else [])
    started = clock.elapsed()
    effects = evidence.own_effects(sample, folds, outputs)
    discovery = Discovery(judge, effects[-1])
    clock.reserve(_VALIDATION_COST * (clock.elapsed() - started))

    signal = evidence.shows_signal(judge, discovery.plain, effects[-1], outputs)
    for group in request.hints:
        discovery.consider([[tuple(sorted(place[group].tolist()))]])
    if request.stages.screens:
        if signal:
            discovery.screen_learned()
        discovery.screen(signal)
    discovery.search(state, signal, request.iterations, request.stages, tick)
    terms = discovery.terms
    beats_chance = signal or any(len(included) == d or not set(term.columns) <= set(included) for term in terms)

    def rank(fold: Fold, gains: np.ndarray, effect: np.ndarray) -> ranking.Orders:
        return ranking.rank(fold, gains, effect, included, terms, request.stages.forward and not clock.late())

    def trial(orders: list[np.ndarray], size: int) -> Any:
        subsets = [order[:size].tolist() for order in orders[:-1]]
        return model.trial(subsets) if model else judge.trial(subsets, terms)

    gains = discovery.model.gains
    ranked = list(parallel_map(rank, folds, [*gains, np.sum(gains, axis=0)], effects))
    referee: Referee = model or judge
    orders = _best_orders(ranked, referee, trial, len(included), clock.late())
    largest = len(included) + max(_LARGEST_SIZE, n // 4)
    curve = Curve(referee, lambda size: trial(orders, size), max(1, len(included)), d, largest)

    own = evidence.own_z_scores(sample, effects[-1], outputs)
    scores = _scores(judge, discovery, own)
    order, size = _order_and_size(discovery, curve, orders[-1], own, scores, request.wanted, beats_chance)

    user = sample.columns
    leading = [f for f in order[: min(size, len(included) + 2)].tolist() if f not in included]
    return Selection(
        user[order],
        size,
        scores[place],
        curve.rows(),
        beats_chance,
        [user[list(term.columns)] for term in terms],
        {int(user[f]): judge.trial_of([f]).score for f in leading},
        state.outline() or _outline([user[order] for order in orders[:-1]], curve, user[order[:size]]),
        discovery.history,
        state.iterations or max(1, discovery.rounds),
        discovery.cut_short,
    )
