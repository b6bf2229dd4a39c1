"""Which queries become the features: those of the sets, or those of a plain list."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.table import CodedQuery
from thesis.tools.construction.search.growth import SetGrowth
from thesis.tools.construction.search.lists import is_alike
from thesis.tools.construction.search.sets import EMPTY, QuerySet, set_of
from thesis.tools.construction.validation import Validation

# Standard errors, by which held-out rows prefer one score to another
_SOME_LEAD = 1.0
_CLEAR_LEAD = 2.0
_FAINT = 0.2  # above this p-value there is no sign of any signal, so a list would only hold noise
_SURE = 0.9  # merit as a share of evidence, from which a set's cuts rest on hundreds of rows


class ChosenQuery(NamedTuple):
    """A query that is to be a feature."""

    query: CodedQuery
    found: QuerySet  # in which it was found
    is_step: bool = False  # whether one cut says all that it has to say


class _Nomination(NamedTuple):
    certain: list[ChosenQuery]
    optional: list[ChosenQuery]  # each joins them unless it resembles an earlier one


def choose_features(growth: SetGrowth, validation: Validation) -> list[ChosenQuery]:
    """The included columns, and then the features. `growth` is the search on all rows."""
    limits = growth.limits
    nomination = _nominate(growth, validation)
    optional: Iterable[ChosenQuery] = nomination.optional
    if limits.n_wanted:  # the number is made up from all sets of the folds, and then from the best single queries
        optional = chain(optional, _choices_in(chain(*validation.sets)), _choices_in(_best_singles(growth)))

    choices = _alone(limits.included) + nomination.certain
    most = len(limits.included) + limits.max_features
    for choice in optional:
        if len(choices) >= most:
            break
        if _is_new(growth.grammar, choice.query, choices):
            choices.append(choice)
    return choices


def _nominate(growth: SetGrowth, validation: Validation) -> _Nomination:
    """The sets are taken if held-out rows clearly prefer them, or if there is no list. Otherwise the list is."""
    of_sets = [ChosenQuery(query, found, _is_step(growth, query)) for query, found in growth.features.items()]
    of_folds = list(_choices_in(chain(*validation.sets[: validation.n_sets])))
    if validation.p_value > _FAINT:
        return _Nomination(of_sets, of_folds)

    fold_queries = [choice.query for choice in of_folds]
    listed = _rival_list(growth, validation, fold_queries)
    if listed:
        return _nominate_list(growth, validation, listed, of_sets)
    if _are_sure(of_sets):
        return _Nomination(of_sets, [])
    # Where luck chose among many fair queries, each fold chose others. Together they predict better than any one
    # choice, as in bagging.
    further = growth.mixed_list(also=fold_queries, beyond=growth.features).queries
    return _Nomination(of_sets, of_folds + _alone(further))


def _rival_list(growth: SetGrowth, validation: Validation, fold_queries: list[CodedQuery]) -> list[CodedQuery]:
    """The list to weigh against the sets, or none if they clearly win. It is plain, unless others did better."""
    if validation.lead > _CLEAR_LEAD:
        return []
    if max(validation.lead, validation.mixed_lead) > _SOME_LEAD:
        return growth.mixed_list(also=fold_queries).queries
    return growth.plain_list().queries


def _nominate_list(
    growth: SetGrowth, validation: Validation, listed: list[CodedQuery], of_sets: list[ChosenQuery]
) -> _Nomination:
    """The list, unless the sets show that fewer features will do.

    If its first query is all that the sets found too, only the simplest form of that is taken. If the sets are sure,
    hold one query each, and do no worse than the list, they are taken after all.
    """
    grammar = growth.grammar
    first = listed[0]
    are_sure = _are_sure(of_sets)
    strong = [choice.query for choice in of_sets if choice.found.merit > choice.found.cost]
    has_one_cause = bool(strong) and all(_are_alike(grammar, first, query) for query in strong)
    if has_one_cause and (are_sure or not growth.plain_list(beyond=[first]).queries):
        simplest = min([first, *strong], key=grammar.cost)
        return _Nomination(_alone([simplest]), [])

    are_single = all(len(choice.found.queries) == 1 for choice in of_sets)
    if are_sure and are_single and validation.lead >= 0:
        return _Nomination(of_sets, [])
    return _Nomination([], _alone(listed))


def _is_sure(found: QuerySet) -> bool:
    return found.merit > _SURE * found.evidence


def _are_sure(choices: list[ChosenQuery]) -> bool:
    return bool(choices) and all(_is_sure(choice.found) for choice in choices)


def _is_step(growth: SetGrowth, query: CodedQuery) -> bool:
    """Whether a query serves to tell classes apart in one sure set only, whose cells say all that its values do."""
    if growth.cv.dataset.regression or not _is_sure(growth.features[query]):
        return False
    n_sets = sum(query in found.queries for found in growth.sets)
    return growth.can_spare_values(query) and n_sets == 1


def _best_singles(growth: SetGrowth) -> Iterator[QuerySet]:
    """Every query of the pool as a set of its own, from the best. Each is scored exactly only when it is needed."""
    scorer = growth.target_scorer()
    ranked = scorer.from_pool(EMPTY, most=len(growth.grammar.pool.costs))
    return (scorer.joined(EMPTY, query) for query in ranked)


def _alone(queries: list[CodedQuery]) -> list[ChosenQuery]:
    """Queries that were not found in any set."""
    return [ChosenQuery(query, set_of(query)) for query in queries]


def _choices_in(sets: Iterable[QuerySet]) -> Iterator[ChosenQuery]:
    for found in sets:
        for query in found.queries:
            yield ChosenQuery(query, found)


def _is_new(grammar: Grammar, query: CodedQuery, choices: list[ChosenQuery]) -> bool:
    """Whether a query varies, and is unlike all the choices."""
    varies = np.ptp(grammar.codes(query)) > 0
    return varies and not any(_are_alike(grammar, query, choice.query) for choice in choices)


def _are_alike(grammar: Grammar, first: CodedQuery, second: CodedQuery) -> bool:
    codes = np.array([grammar.codes(first), grammar.codes(second)])
    both_vary = np.ptp(codes, axis=1).all()
    return bool(both_vary and is_alike(np.corrcoef(codes)[0, 1]))
