"""Shorter searches on Arcene and Madelon, under each alternative to one of our choices."""

from itertools import product

from scipy.stats import rankdata

from thesis.compute.neighbours import quantise
from thesis.evaluation import rankers
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.curves.units import SIZES, curve_rows
from thesis.studies.effort.units import TOP
from thesis.studies.protocol import BEST, dataset, judge_of

CHOICE_SPLITS = Knob("choice_splits", 15, 1)  # three whole repeats of the five folds
ARCENE_ITERATIONS = Knob("arcene_choice_iterations", 50_000, 2000)  # a quarter of the thesis's: there are 16 searches
MADELON_ITERATIONS = Knob("madelon_choice_iterations", 20_000, 1000)  # RAND^R has by then found most of the relevant

OURS = "our choices"
_OF_THE_REWARD: dict[str, Row] = {  # these apply to RAND too
    OURS: {},
    "m = 16": {"m": 16},
    "m = 144": {"m": 144},
    "ranked columns": {"scaling": "ranks"},
    "unscaled columns": {"scaling": "none"},
}
CHOICES: dict[str, dict[str, Row]] = {
    "D-FUSE": _OF_THE_REWARD
    | {
        "c_e = 0.01": {"c_e": 0.01},
        "c_e = 100": {"c_e": 100.0},
        "c' = 0": {"c_prime": 0.0},
        "c' = 10,000": {"c_prime": 1e4},
    },
    "C-FUSE": _OF_THE_REWARD | {"untried arms first": {"untried": 0.0}, "no bonus if untried": {"untried": 1e30}},
    "RAND": _OF_THE_REWARD,
}


def _plan(data: str, searches: tuple[str, ...], iterations: int, scale: Scale) -> list[Row]:
    common = {"data": data, "iterations": iterations}
    return [
        {**common, "split": split, "method": f"{search}^R", "choice": choice, "settings": BEST[search][data] | change}
        for split, search in product(range(CHOICE_SPLITS(scale)), searches)
        for choice, change in CHOICES[search].items()
    ]


def _search(unit: Row, seed: int) -> PublishedSearch:
    judge, settings = judge_of(unit), dict(unit["settings"])
    X, scaling = judge.X[judge.train], settings.pop("scaling", None)
    search = rankers.new_search(
        rankdata(X, axis=0) if scaling == "ranks" else X, judge.y[judge.train], seed, **settings
    )
    if scaling == "none":  # one scale for all the columns, in place of the standardised ones
        centred = X - X.mean(axis=0)
        search.data.points.columns[:-1, : len(X)] = quantise(centred / centred.std())
    return search


def _arcene_plan(scale: Scale) -> list[Row]:
    units = _plan("arcene", ("D-FUSE", "C-FUSE"), ARCENE_ITERATIONS(scale), scale)
    return [{**unit, "sizes": SIZES["arcene"]} for unit in units]


def _arcene(unit: Row, seed: int) -> list[Row]:
    return curve_rows(unit, _search(unit, seed).run(unit["iterations"]).ranking)


def _madelon_plan(scale: Scale) -> list[Row]:
    return _plan("madelon", tuple(CHOICES), MADELON_ITERATIONS(scale), scale)


def _madelon(unit: Row, seed: int) -> list[Row]:
    """The probes among the top 20 as the search goes on. They make its error, and need no SVM."""
    search, relevant = _search(unit, seed), dataset(unit["data"]).relevant
    snapshots = sorted({max(1, unit["iterations"] // 2**halvings) for halvings in range(9)})
    return [
        {"snapshot": count, "probes": len(set(search.run(count).ranking[:TOP]) - set(relevant))} for count in snapshots
    ]


ARCENE_CHOICES = Study("arcene-choices", 2, _arcene_plan, _arcene, checks=1, mode="threads")
MADELON_CHOICES = Study("madelon-choices", 1, _madelon_plan, _madelon, checks=1, mode="threads")
