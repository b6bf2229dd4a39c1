"""Each unit is one search: of a noisy lattice, or of a real table's subsets under a wrapper's reward."""

from functools import partial
from itertools import product

from thesis.data import public
from thesis.evaluation import measure
from thesis.evaluation.optimisers import OPTIMISERS, history
from thesis.evaluation.wrappers import MODELS, Wrapper
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.benchmarks.comparison.methods import file_fields
from thesis.studies.benchmarks.comparison.real import load, split_rows

# All the public tables with classes and 30 to 5,000 columns. Five are in `public.TEST_GROUP`, and tuned nothing.
_WIDE = ("lung_small", "Yale", "ORL", "warpPIE10P", "BASEHOCK")
_NARROW = ("ionosphere", "texture", "tokyo1", "credit", "optdigits", "mfeat_fourier", "coil2000", "movement_libras")
TABLES: Knob[tuple[str, ...]] = Knob("wrapper_tables", (*_NARROW, "adult-train", *_WIDE), _NARROW[::2])
SPLITS = Knob("wrapper_splits", 3, 1)
EVALUATIONS: Knob[tuple[int, ...]] = Knob("evaluations", (500, 2000), (100, 300))
_TRAINING_ROWS, _TEST_ROWS = 300, 2000  # at most. The first keeps a reward to about a millisecond


def _problems(scale: Scale) -> list[Row]:
    return [
        {**file_fields(public.FILES[table]), "table": table, "split": split, "model": model, "at": EVALUATIONS(scale)}
        for split, table, model in product(range(SPLITS(scale)), TABLES(scale), MODELS)
    ]


def _wrapped(unit: Row, seed: int) -> list[Row]:
    """A row for each budget. Only annealing plans for its budget: the others' short runs begin their long ones."""
    data = load(unit["data"], unit["table"])
    train, test = split_rows(data.y, unit["split"], unit["seed"], _TEST_ROWS)
    reward, rows = Wrapper(unit["model"], data.X, data.y, train[:_TRAINING_ROWS], test), []
    search = partial(history, OPTIMISERS[unit["method"]], reward, data.X.shape[1])
    for budget in sorted(unit["at"], reverse=True):
        if not rows or unit["method"] == "annealing":
            scored = measure.cpu_timed(search, budget, seed)[0]
        subset, best = max(scored[:budget], key=lambda pair: pair[1])
        found = {"reward": round(best, 6), "error": round(reward.error(subset), 4), "size": len(subset)}
        rows.append({"evaluations": budget, **found})
    return rows


def _plan(scale: Scale) -> list[Row]:
    return [{**problem, "method": method} for problem, method in product(_problems(scale), OPTIMISERS)]


WRAPPERS = Study("search-wrappers", 1, _plan, _wrapped)
