"""How strongly each column bears on the target, alone and beside others, and which can be claimed at a given rate."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import means_by
from thesis.tools.core.ordering import top, without_repeats
from thesis.tools.core.significance import SIGNIFICANCE_LEVEL, whitened
from thesis.tools.core.terms import Term
from thesis.tools.selection.evidence.additive import Additive, lines, needed_effect
from thesis.tools.selection.evidence.confirming import Confirmation
from thesis.tools.selection.evidence.groups import nonadditive_terms
from thesis.tools.selection.evidence.likeness import LOOK_ALIKE
from thesis.tools.selection.evidence.marginal import marginal_log_p
from thesis.tools.selection.evidence.stepwise import Stepwise

_CLEAR = 0.01  # the chance that any column of noise passes for clear signal
_LIKELY = 0.05  # the chance that noise passes for any signal
_LAXER = 2  # the bar of a confirmation, so that a claim which has only just passed does not fail by chance
_SEVERAL = 2  # columns that must stand out; one does so by luck in a table of twenty
_LEADERS = 12  # the first columns of the order, among which groups are sought
_CELLS = 2_000_000  # every shape is tested for the first columns, up to this many cells; the rest only get a line
_POOL = 256  # at least so many columns have every shape tested, and about so many may be claimed
_MOST_SHARERS = 16  # only the strongest claimed columns share their evidence with their copies and mixtures
_ROWS_PER_SHARER = 20  # with fewer rows, any column would look like a mixture of them


class ColumnEvidence(NamedTuple):
    """The result of `weigh`."""

    log_p: np.ndarray  # (d,) for the hypothesis that a column matters neither alone nor beside others
    claimed: list[int]  # the columns that each add to the others at the false discovery rate, strongest first

    @property
    def z_scores(self) -> np.ndarray:
        """(d,) the p-values as two-sided z-scores."""
        return np.abs(special.ndtri_exp(self.log_p - math.log(2)))

    @property
    def is_clear(self) -> np.ndarray:
        """(d,) whether a column passes Bonferroni's bar."""
        return self.log_p < math.log(_CLEAR / len(self.log_p))

    @property
    def may_matter(self) -> np.ndarray:
        """(d,) the clear columns; and if several of the rest stand out, all those whose p-values crowd towards 0."""
        p_values = np.exp(self.log_p)
        unclear = np.sort(p_values[~self.is_clear])
        n_standing_out = np.sum(stats.false_discovery_control(unclear) < _LIKELY)
        if n_standing_out < _SEVERAL:
            return self.is_clear
        # The p-values of noise are uniform. Cut where the share of smaller ones most exceeds that.
        excess = np.arange(len(unclear)) / len(unclear) - unclear
        return p_values <= unclear[np.argmax(excess)]


def weigh(
    dataset: Dataset,
    order: np.ndarray,
    *,
    included: list[int],
    given: list[np.ndarray],
    terms: Sequence[Term],
    rate: float,
    most_claims: Callable[[], int],
    table: Any = None,
) -> ColumnEvidence:
    """Test each column alone, in groups, and beside others, and claim columns by Benjamini and Hochberg's bars.

    `given` holds the effects of the `included` columns. Every p-value is for a column named in advance, and the bars
    count all columns. So it does no harm that `order`, which saw the target, chooses where to look hardest.
    If the user's `table` is given, the claims are then confirmed, which takes longer.
    """
    log_p = _test_alone(dataset, order, included, given)

    leaders = [column for column in order[:_LEADERS].tolist() if dataset.binned.n_bins[column] > 1]
    terms = [*terms, *nonadditive_terms(dataset, leaders)]
    in_terms, effects = _claim_members(dataset, terms, included, given)

    def bar(n_claims: int) -> float:
        return math.log(rate * max(n_claims + len(in_terms), 1) / len(order))

    candidates = without_repeats(order[: _POOL // 2], top(-log_p, _POOL))
    settled = {*included, *in_terms}
    pool = [column for column in candidates if column not in settled]
    claims = in_terms | Stepwise(dataset, effects, bar, most_claims).run(pool)

    claimed = sorted(claims, key=claims.__getitem__)
    log_p[claimed] = np.minimum(log_p[claimed], [claims[column] for column in claimed])
    log_p = _share_with_look_alikes(dataset, log_p, claimed)
    if table is not None:
        confirmation = Confirmation(dataset, table, included, terms, log_p)
        claimed = confirmation.run(claims, lambda n_claims: math.log(_LAXER * rate * n_claims / len(order)))
    # Each column got the better of two p-values, alone and beside others, and pays for that choice.
    return ColumnEvidence(np.minimum(log_p + math.log(2), 0), claimed)


def _test_alone(dataset: Dataset, order: np.ndarray, included: list[int], given: list[np.ndarray]) -> np.ndarray:
    """(d,) each column's log p-value, adjusted for the included columns unless it is one of them."""
    n_rows = len(dataset.rows)
    log_p = np.zeros(len(order))
    first, rest = np.split(order, [max(_POOL, _CELLS // n_rows)])
    log_p[first] = marginal_log_p(dataset, given, first.tolist())
    if len(rest):
        model = Additive(dataset, given)
        for block in np.array_split(rest, 1 + len(rest) * n_rows // _CELLS):
            # A line has half of the test's level, as it has among all the shapes.
            log_p[block] = model.test(lines(dataset, block.tolist())) + math.log(2)
    if included:
        log_p[included] = marginal_log_p(dataset, [], included)
    return log_p


def _claim_members(
    dataset: Dataset, terms: Sequence[Term], included: list[int], given: list[np.ndarray]
) -> tuple[dict[int, float], list[np.ndarray]]:
    """The log p-value of each column of the terms; and `given`, with the effects of the terms and their columns."""
    n_columns, n_rows = dataset.binned.bins.shape
    # This scale lets the columns of a group that is just significant pass Bonferroni's bar of 5%.
    log_scale = math.log(_LIKELY / SIGNIFICANCE_LEVEL / 2 / n_columns)
    log_p: dict[int, float] = {}
    effects = list(given)
    for term in terms:
        cell_means = means_by(term.cells, dataset.outputs, np.ones(n_rows))
        effects.append(cell_means.T)
        for column in sorted(set(term.columns) - set(included)):
            if column not in log_p:
                effects.append(needed_effect(dataset, effects, column))
            log_p[column] = min(log_p.get(column, 0), term.log_p + log_scale)
    return log_p, effects


def _share_with_look_alikes(dataset: Dataset, log_p: np.ndarray, claimed: list[int]) -> np.ndarray:
    """Give a copy or a mixture of claimed columns their evidence, in proportion to the variance that it shares."""
    n_rows = len(dataset.rows)
    numbers = [column for column in claimed if column not in dataset.categories]
    sharers = numbers[: np.clip(n_rows // _ROWS_PER_SHARER, 1, _MOST_SHARERS)]
    if not sharers:
        return log_p
    values = dataset.codes(sharers).astype(float)
    uncorrelated, _ = whitened(values - values.mean(axis=1, keepdims=True))
    shares = dataset.linear_effects(uncorrelated.T) ** 2 / n_rows  # (d, sharers) of each column's variance
    total_share = shares.sum(axis=1).clip(max=1)
    by_chance = len(sharers) / n_rows
    is_look_alike = total_share > LOOK_ALIKE**2 + by_chance
    shared_log_p = total_share * (shares @ log_p[sharers])
    return np.minimum(log_p, np.where(is_look_alike, shared_log_p, 0))
