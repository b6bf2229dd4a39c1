"""What each feature is worth, and what all are worth beside plainer ones. Each fold constructs its own anew."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from thesis.common.pickling import public_in
from thesis.tools.construction import examples
from thesis.tools.construction.grammar.queries import numbers_of
from thesis.tools.construction.grammar.table import TableGrammar
from thesis.tools.construction.instances import as_tables
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.relations import RelatedTables
from thesis.tools.construction.search.lists import ALIKE
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import plain_dataset
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split, forward_folds, stratified_group_folds
from thesis.tools.report import holdout


@public_in("thesis.construction")
class Evidence(NamedTuple):
    """`features` has a row for each feature, and `errors` one for each table of features that a forest was given."""

    features: pd.DataFrame
    errors: pd.DataFrame | None


def splits_for(constructor: Any, X: Any, y: Any, groups: Any) -> tuple[examples.Examples, list[Split]]:
    """It refuses what cannot be split, so the command calls it before any time is spent."""
    known = examples.checked(as_tables(X), y, groups, constructor.task, constructor.time_order, X)
    holdout.check_size(pd.Series(np.asarray(y).ravel()), known.target, known.subjects)
    if known.times is not None:
        return known, forward_folds(known.times, known.target, holdout.FOLDS)
    return known, stratified_group_folds(known.target, known.subjects, holdout.FOLDS)


def main_columns(tables: RelatedTables) -> np.ndarray:
    """With those of its look-up tables. A category is numbered by its levels."""
    records = tables.records(MAIN, tables.types()[MAIN])
    return np.column_stack([np.zeros((len(tables), 0)), *(numbers_of(name, records) for name in records.columns)])


def plain_aggregates(train: RelatedTables, tables: RelatedTables) -> np.ndarray:
    """The main table's columns, and the usual aggregates of each related table. `train` says which levels there are."""
    columns = [main_columns(tables)]
    for table in train.layout.queried[1:]:
        if len(train.positions(table)[0]):
            grammar = TableGrammar(0, table, train, False, np.random.default_rng(0))
            records = tables.records(table, grammar.types)
            columns += [grammar.decoded(query).values(records) for query in map(tuple, grammar.aggregates().tolist())]
    return np.column_stack(columns)


def _stand_ins(final: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each of the `final` features, the place of a fold's `own` that is most like it, or -1."""
    ranks = pd.DataFrame(np.c_[final, own]).rank(na_option="top")
    likeness = ranks.corr().abs().fillna(0).to_numpy()[: final.shape[1], final.shape[1] :]
    return np.where(likeness.max(axis=1) >= ALIKE, likeness.argmax(axis=1), -1)


def explain(constructor: Any, X: Any, y: Any, groups: Any, compare: bool) -> Evidence:
    """`FuseConstructor.explain` documents it."""
    tables, (known, splits) = as_tables(X), splits_for(constructor, X, y, groups)
    final, main = constructor._fitted().values(tables), main_columns(tables)
    inner = clone(constructor).set_params(verbose=False, task=constructor.task_)
    columns, found, scores = [np.zeros((len(tables), 1))], [], []
    for train, test in tqdm(splits, "cross-validation", disable=not constructor.verbose):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit on all rows has given them
            own = inner.fit(tables[train], known.target[train], known.subjects[train])._fitted().values(tables)
        places, before = _stand_ins(final[train], own[train]), sum(part.shape[1] for part in columns)
        found.append(np.where(places < 0, 0, places + before))  # the column 0 is constant
        columns.append(own)
        if compare:
            plain = plain_aggregates(tables[train], tables)
            for name, values in {"constructed": own, "main table alone": main, "plain aggregates": plain}.items():
                scores.append(holdout.forest_scores(name, pd.DataFrame(values), known.target, (train, test)))
    cv = BoostedCV(plain_dataset(np.hstack(columns), known.target, known.subjects), splits, Budget())
    results = [cv.score([list({0, *own[:count].tolist()}) for own in found]) for count in range(final.shape[1] + 1)]
    features = constructor.features_.assign(
        gain=np.diff([result.score for result in results]),
        standard_error=[cv.standard_error(*pair) for pair in zip(results[1:], results, strict=False)],
        frequency=np.mean(np.array(found) > 0, axis=0),
    )
    return Evidence(features, holdout.summary(scores) if compare else None)
