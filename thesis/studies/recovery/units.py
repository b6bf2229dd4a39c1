"""Searches on generated tables, beside what the order parameter says of them."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from thesis.evaluation import baselines, order, rises
from thesis.evaluation.rankers import fuse, new_search
from thesis.fuse.reward import training_set
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.curves.units import TREES
from thesis.studies.parts.rankings import copies_last
from thesis.studies.protocol import DATA, judge_of
from thesis.studies.recovery.concepts import CONCEPTS, HELD_OUT, SHAPING, Concept, Table, checked
from thesis.studies.recovery.untidy import FLAWS

BATCHES = Knob("batches", 8, 1)  # of searches on each held-out concept
SHAPING_BATCHES = Knob("shaping_batches", 2, 1)
UNTIDY_BATCHES = Knob("untidy_batches", 5, 1)  # the same as `batches`, on tables with a flaw
UNTIDY_SHAPING_BATCHES = Knob("untidy_shaping_batches", 2, 1)
CURVE_BATCHES = Knob("curve_batches", 5, 1)
REACH_BATCHES = Knob("reach_batches", 6, 1)
Q_PROBLEMS = Knob("q_problems", 6, 1)  # of each held-out concept
FOLDS = Knob("folds", 5, 1)
LONGEST = Knob("longest", 64_000, 4000, least=1000)  # iterations
LONGEST_REACH = Knob("longest_reach", 256_000, 4000, least=1000)

PROBLEMS = 4  # in a unit of a curve
SEARCHES = 12  # in a batch
_QUICK_CONCEPTS = 3
QS = (0.9, 0.99, 0.999)
SLIDE_QS = (0.9, 0.999, 0.99999)  # slide 62's grid
LEADERS = (1, 5)  # how many columns of a real table are taken to be relevant
BASE = {"method": "parity of 2", "columns": 200, "rows": 500, "noise": 0.0, "q": 0.99}
CHANGES: tuple[Row, ...] = (  # each control parameter in turn
    {},
    *({"method": "one column"}, {"method": "parity of 3", "columns": 50}),
    *({"columns": 50}, {"columns": 600}),
    *({"rows": 200}, {"rows": 2000}),
    {"noise": 0.15},
    *({"q": 0.9}, {"q": 0.999}),
)
SETTINGS = [BASE | change for change in CHANGES]
REACH = {"parity of 2": (30, 100, 300, 1000, 3000), "parity of 3": (10, 30, 100, 300), "parity of 4": (10, 30, 100)}
FRONTIER = {"parity of 2": 1000, "parity of 3": 100, "parity of 4": 30}  # the first width that short searches miss
LONGER = 8  # times, for the searches there


def leads(ranking: np.ndarray, relevant: np.ndarray) -> bool:
    """Success: the relevant columns come before all others."""
    return set(ranking[: len(relevant)]) == set(relevant)


def checkpoints(longest: int) -> list[int]:
    """The iterations at which a search is looked at. Each is twice the one before."""
    return [count for count in (125 * 2**power for power in range(20)) if count <= longest]


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _measured(X: np.ndarray, y: np.ndarray, relevant: np.ndarray, q: float) -> Row:
    """Rows keep what was measured, and not the order parameter, so that its constants can be fitted to them."""
    columns, count, rows, rivalry, loss, harm, steps = order.measure(X, y, relevant, q)
    short = [list(map(rounded, step)) for step in steps]
    return {"measured": [columns, count, round(rows), rounded(rivalry), round(loss, 3), round(harm, 3), short]}


def problem_of(measured: list[Any]) -> order.Problem:
    columns, count, rows, rivalry, loss, harm, steps = measured
    return order.Problem(columns, count, rows, rivalry, loss, harm, [rises.Step(*step) for step in steps])


def _between(low: float, high: float, rng: np.random.Generator) -> int:
    """Uniform on a logarithmic axis."""
    return round(low * (high / low) ** rng.random())


def _drawn_sizes(concept: Concept, rng: np.random.Generator) -> Row:
    columns = _between(concept.order + 8, max(concept.widest, concept.order + 8), rng)
    return {"rows": _between(150, 2000, rng), "columns": columns, "noise": rng.choice([0, 0.03, 0.08, 0.12, 0.25])}


def first_guesses(X: np.ndarray, y: np.ndarray, relevant: np.ndarray, q: float) -> Row:
    """The chance that a random subset holds every relevant column; and the same, weighted by its rise squared."""
    columns, count = X.shape[1], len(relevant)
    chance = rises.chance_of_sizes(q, columns, 1)
    sizes = np.arange(len(chance))
    covers = chance * hypergeom.pmf(count, columns, count, sizes)
    rewards = rises.Rewards(training_set(X, y), relevant.tolist(), q)
    rise = rewards.moments(relevant, sizes)[0] - rewards.moments([], sizes)[0]
    return {"covers": rounded(covers.sum()), "weighted": rounded(covers @ np.maximum(rise, 0) ** 2)}


def _scattered(concept: Concept, unit: Row, seed: int, untidy: bool = False) -> list[Row]:
    """Each search has a table, a q and a length of its own. A twin with another seed shows how much is luck."""
    rows = []
    for search in range(unit.get("searches", SEARCHES)):
        rng = np.random.default_rng([seed, search])
        sizes = _drawn_sizes(concept, rng)
        table = concept.table(**sizes, rng=rng)
        flaw = {"flaw": rng.choice(list(FLAWS))} if untidy else {}
        X, y, relevant = FLAWS[flaw["flaw"]](table, rng) if untidy else table
        q, iterations = rng.choice([0.9, 0.95, 0.99, 0.995, 0.999]), _between(1000, unit["longest"], rng)
        found, twin = (leads(fuse(X, y, own, iterations, q=q), relevant) for own in rng.integers(2**31, size=2))
        foretold = _measured(X, y, relevant, q) | first_guesses(X, y, relevant, q)
        rows.append({**sizes, **flaw, "q": q, "iterations": iterations, "found": found, "twin": twin, **foretold})
    return rows


def _followed(table: Table, q: float, longest: int, seed: int) -> Row:
    """One search, with a 1 for each checkpoint at which it succeeds."""
    X, y, relevant = table
    search = new_search(X, y, seed, q=q)
    found = [int(leads(search.run(count).ranking, relevant)) for count in checkpoints(longest)]
    return {"found": found, **_measured(X, y, relevant, q)}


def _curve(concept: Concept, unit: Row, seed: int) -> list[Row]:
    rows = []
    for problem in range(unit.get("searches", PROBLEMS)):
        table = concept.table(unit["rows"], unit["columns"], unit["noise"], np.random.default_rng([seed, problem]))
        rows.append({"problem": problem, **_followed(table, unit["q"], unit["longest"], seed + problem)})
    return rows


def _each_q(concept: Concept, unit: Row, seed: int) -> list[Row]:
    rng = np.random.default_rng(seed)
    sizes = _drawn_sizes(concept, rng)
    table = concept.table(**sizes, rng=rng)
    return [{**sizes, "q": q, **_followed(table, q, unit["longest"], seed)} for q in QS[: unit.get("searches")]]


def _on_real_data(unit: Row, seed: int) -> list[Row]:
    """Nobody knows Arcene's or Colon's relevant columns. A forest's first few, without copies, stand in for them."""
    judge = judge_of(unit)
    X, y = judge.X[judge.train], judge.y[judge.train]
    leaders = copies_last(baselines.forest(X, y, X.shape[1], seed, unit["trees"]), X, max(LEADERS))
    return [
        {"leaders": count, "q": q, **_measured(X, y, leaders[:count], q)} for count, q in product(LEADERS, SLIDE_QS)
    ]


def _scatter_plan(names: list[str], batches: Knob[int], scale: Scale) -> list[Row]:
    return [{"method": n, "batch": b, "longest": LONGEST(scale)} for b, n in product(range(batches(scale)), names)]


def _chapter_plan(names: list[str], batches: Knob[int], scale: Scale) -> list[Row]:
    """Of the chapter's many concepts, the quick profile takes only the first few."""
    return _scatter_plan(names[:_QUICK_CONCEPTS] if scale.profile == "quick" else names, batches, scale)


def _curves_plan(settings: list[Row], batches: Knob[int], longest: Knob[int], scale: Scale) -> list[Row]:
    return [{**one, "batch": b, "longest": longest(scale)} for b, one in product(range(batches(scale)), settings)]


def _reach_plan(scale: Scale) -> list[Row]:
    cells = [(name, columns) for name, widths in REACH.items() for columns in widths]
    cells = [cell for cell in cells if scale.profile != "quick" or cell[1] == 30]
    settings = [BASE | {"method": name, "columns": columns, "q": q} for (name, columns), q in product(cells, QS)]
    units = _curves_plan(settings, REACH_BATCHES, LONGEST_REACH, scale)
    return [u | {"longest": LONGER * u["longest"]} if u["columns"] == FRONTIER[u["method"]] else u for u in units]


def _real_plan(scale: Scale) -> list[Row]:
    names = ["colon"] if scale.profile == "quick" else DATA
    return [{"data": d, "split": split, "trees": TREES(scale)} for split, d in product(range(FOLDS(scale)), names)]


def one_search(unit: Row) -> Row:
    return {**unit, "searches": 1}


def _study(
    name: str,
    plan: Callable[[Scale], list[Row]],
    compute: Callable[[Concept, Row, int], list[Row]],
    concepts: Mapping[str, Concept] = CONCEPTS,
) -> Study:
    """A unit names its concept under "method", so that an edit to one concept leaves the rows of the others."""
    return Study(name, 1, plan, ByMethod(compute, checked(concepts)), checks=1, shortened=one_search)


def trial_of(name: str, concepts: Mapping[str, Concept]) -> Study:
    """Searches on tables of random sizes, labelled by these concepts."""
    return _study(name, partial(_scatter_plan, list(concepts), BATCHES), _scattered, concepts)


TRIAL = _study("order-held-out", partial(_chapter_plan, list(HELD_OUT), BATCHES), _scattered)
SHAPED = _study("order-shaping", partial(_chapter_plan, list(SHAPING), SHAPING_BATCHES), _scattered)
_untidy = partial(_scattered, untidy=True)
UNTIDY_TRIAL = _study("order-held-out-untidy", partial(_chapter_plan, list(HELD_OUT), UNTIDY_BATCHES), _untidy)
UNTIDY_SHAPED = _study("order-shaping-untidy", partial(_chapter_plan, list(SHAPING), UNTIDY_SHAPING_BATCHES), _untidy)
COLLAPSE = _study("order-curves", partial(_curves_plan, SETTINGS, CURVE_BATCHES, LONGEST), _curve)
IN_REACH = _study("order-reach", _reach_plan, _curve)
BEST_Q = _study("order-best-q", partial(_chapter_plan, list(HELD_OUT), Q_PROBLEMS), _each_q)
SLIDE_62 = Study("order-real", 1, _real_plan, _on_real_data, checks=1, checkable=lambda unit: unit["data"] == "colon")
