"""The thesis's protocol on many tables, for its six methods and for D-FUSE with one part replaced."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifierCV

from thesis.compute.scaling import standardise
from thesis.evaluation.judge import Judge
from thesis.evaluation.rankers import new_search
from thesis.evaluation.splits import FOLDS, split_rows
from thesis.fuse.reward import training_set
from thesis.fuse.scoring import expected_reward
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.curves.units import METHODS as SIX
from thesis.studies.curves.units import TREES, redundancy
from thesis.studies.parts import collection
from thesis.studies.parts.methods import COPIES_LAST, FUSE, METHODS, OTHER_RULES, SEARCHES, Method, sampled
from thesis.studies.parts.motifs import motifs
from thesis.studies.parts.rankings import count_copies
from thesis.studies.parts.samplers import Sampler
from thesis.studies.protocol import ITERATIONS, chosen

REPEATS = Knob("repeats", 1, 1)  # of 5-fold cross-validation
MOTIFS_REWARDS = Knob("motifs_rewards", 1000, 100)
SIZES = (1, 2, 5, 10, 20, 50, 100, 200)
FEW = 5  # the size at which copies cost most on Madelon, which has five causes
_TRAIT_TREES, _PENALTIES = 100, np.logspace(-1, 6, 8)
RETESTED = (*SIX, "no tree", "cross-entropy")  # on the second group
_QUICK_TABLES = ("colon", "covid", "west", "ionosphere", "titanic", "lung_small", "movement_libras", "505_tecator")
FIRST, SECOND, BOTH = ("tables",), ("second_tables",), ("tables", "second_tables")
_GROUPS = {"tables": collection.TABLES, "second_tables": collection.SECOND_GROUP}  # by the parameter that narrows each


def _tables(group: str, scale: Scale) -> list[str]:
    if scale.profile == "quick" and group not in scale.overrides:
        return [table for table in _QUICK_TABLES if table in _GROUPS[group]]
    return chosen(group, _GROUPS[group], scale)


def repeats(groups: Sequence[str], scale: Scale) -> list[Row]:
    """Each repeat of the five folds, on each table of these groups."""
    return [
        {"table": table, "data": collection.source(table), "repeat": repeat}
        for repeat in range(REPEATS(scale))
        for group in groups
        for table in _tables(group, scale)
    ]


def effort(method: str, scale: Scale) -> Row:
    """What a method may spend. All that are not among the thesis's three baselines get the same number of rewards."""
    if method == "Random Forest":
        return {"trees": TREES(scale)}
    return {} if method in METHODS.keys() - SEARCHES.keys() else {"iterations": ITERATIONS(scale)}


def _plan(methods: Mapping[str, Method], groups: Sequence[str], scale: Scale) -> list[Row]:
    return [{**one, "method": name, **effort(name, scale)} for one in repeats(groups, scale) for name in methods]


def judges(unit: Row) -> Iterator[tuple[int, Judge]]:
    """One for each fold of the unit's repeat."""
    X, y = collection.load(unit["table"], unit["data"])
    for fold in range(unit.get("folds", FOLDS)):
        yield fold, Judge(X, y, *split_rows(y, FOLDS * unit["repeat"] + fold, unit["seed"]))


def errors_of(judge: Judge, subset: np.ndarray) -> tuple[float, float]:
    """The test error, and the balanced error: the mean of the two classes' errors."""
    truth = judge.y[judge.test]
    wrong = judge.predict(subset) != truth
    return round(wrong.mean(), 4), round((wrong[truth > 0].mean() + wrong[truth < 0].mean()) / 2, 4)


def tops_of(ranking: np.ndarray, columns: int) -> list[np.ndarray]:
    """Only sizes below the table's width are judged, since all rankings agree on the whole table."""
    return [ranking[:size] for size in SIZES if size < columns]


def _curves(method: Method, unit: Row, seed: int) -> list[Row]:
    rows = []
    for fold, judge in judges(unit):
        X, y = judge.X[judge.train], judge.y[judge.train]
        for name, ranking in method(X, y, unit, seed + fold).items():
            tops = tops_of(ranking, X.shape[1])
            errors, balanced = zip(*(errors_of(judge, top) for top in tops), strict=True)
            row = {"ranking": name, "fold": fold, "errors": errors, "balanced": balanced}
            row["redundancy"] = [round(redundancy(X[:, top]), 3) for top in tops]
            row["copies"] = count_copies(X[:, ranking[:FEW]])
            rows.append(row)
    return rows


def first_fold(unit: Row) -> Row:
    return {**unit, "folds": 1}


def is_small(unit: Row) -> bool:
    return unit["table"] in ("colon", "covid", "lung_small")


def _study(name: str, methods: Mapping[str, Method], groups: Sequence[str] = FIRST) -> Study:
    """These methods on every table of the groups. A unit is one method on one repeat of the five folds."""
    plan, compute = partial(_plan, methods, groups), ByMethod(_curves, methods)
    return Study(name, 1, plan, compute, checks=3, checkable=is_small, shortened=first_fold)


def study_of(name: str, samplers: Mapping[str, Sampler]) -> Study:
    """A reader's samplers, on the tables, the folds and the budget of `MANY_TABLES`."""
    for label in samplers:
        if label in METHODS or label in OTHER_RULES or label.endswith(COPIES_LAST):
            raise ValueError(f"The name {label!r} is taken by one of the stored rankings.")
    return _study(name, {label: partial(sampled, sampler) for label, sampler in samplers.items()})


def _motifs_plan(scale: Scale) -> list[Row]:
    return [{**one, "rewards": MOTIFS_REWARDS(scale)} for one in repeats(FIRST, scale)]


def _against_motifs(unit: Row, seed: int) -> list[Row]:
    """MOTiFS gives one subset and no ranking, so its rivals keep as many columns as it does.

    It backs up the largest reward, which would favour lucky draws of rows. So it gets the exact reward, on all rows.
    """
    rows = []
    for fold, judge in judges(unit):
        X, y, rng = judge.X[judge.train], judge.y[judge.train], np.random.default_rng(seed + fold)
        best = motifs(partial(expected_reward, training_set(X, y)), X.shape[1], unit["rewards"], rng)
        subsets = {
            "MOTiFS": best,
            FUSE: new_search(X, y, seed + fold).run(unit["rewards"]).ranking[: len(best)],
            "at random": rng.permutation(X.shape[1])[: len(best)],
        }
        errors = {name: errors_of(judge, subset)[0] for name, subset in subsets.items()}
        rows.append({"fold": fold, "kept": round(len(best) / X.shape[1], 3), **errors})
    return rows


def _traits_plan(scale: Scale) -> list[Row]:
    return [{**one, "trees": _TRAIT_TREES} for one in repeats(BOTH, scale) if one["repeat"] == 0]


def _traits(unit: Row, seed: int) -> list[Row]:
    """What kind of table this is. The two errors are on all its columns, over the folds of the first repeat."""
    X, y = collection.load(unit["table"], unit["data"])
    forest, ridge = RandomForestClassifier(unit["trees"], random_state=seed), RidgeClassifierCV(_PENALTIES)
    models = {"forest": forest, "linear": ridge}
    errors: dict[str, list[float]] = {name: [] for name in models}
    for _, judge in judges(unit):
        Z = standardise(X, X[judge.train])
        for name, model in models.items():
            errors[name].append(1 - model.fit(Z[judge.train], y[judge.train]).score(Z[judge.test], y[judge.test]))
    shares = {"zeros": np.mean(X == 0), "minority": min(np.mean(y > 0), np.mean(y < 0))}
    shares |= {name: np.mean(own) for name, own in errors.items()}
    return [{"rows": len(X), "columns": X.shape[1], **{name: round(share, 4) for name, share in shares.items()}}]


TRAITS = Study("table-traits", 1, _traits_plan, _traits, checks=1, checkable=is_small)
MANY_TABLES = _study("many-tables", METHODS)
SECOND_TABLES = _study("second-tables", {name: METHODS[name] for name in RETESTED}, SECOND)
MOTIFS = Study("motifs", 1, _motifs_plan, _against_motifs, checks=1, checkable=is_small, shortened=first_fold)
