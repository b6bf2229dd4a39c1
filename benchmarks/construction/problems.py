"""What the constructor's studies share: the problems, and the forest that judges all features alike."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from thesis.common.optional import UnavailableError
from thesis.construction import FuseConstructor, RelatedTables
from thesis.data import named, related
from thesis.runner.profiles import Knob
from thesis.runner.store import Row

from ..peers import relational

CUSTOMERS = Knob("customers", 2000, 400, least=50)
_INSTANCES = "instances"
TOLERANCE = 0.03  # of a rechecked error: another version of the forest may decide a few test rows otherwise


def load(unit: Row) -> related.Related:
    """A unit's tables. They depend on the run's seed, and not on the unit's, so all methods get the same."""
    name = unit["problem"]
    if name in related.RULES:
        return related.customers(name, unit["customers"], seed=3 * unit["seed"] + list(related.RULES).index(name))
    if name == "mutagenesis":
        return related.mutagenesis()
    data = named.load(name)
    instances = pd.DataFrame(data.X).add_prefix("x").assign(id=data.bag)
    return related.Related(pd.DataFrame({"id": np.arange(len(data.y))}), {_INSTANCES: instances}, data.y)


def joined(data: related.Related) -> RelatedTables:
    return RelatedTables(data.main, data.related, "id")


def as_given(data: related.Related) -> Any:
    """The data as a user gives them to the constructor: a set of bags as a list, and anything else as tables."""
    if list(data.related) != [_INSTANCES]:
        return joined(data)
    return [bag.drop(columns="id") for _, bag in data.related[_INSTANCES].groupby("id")]


def forest() -> RandomForestClassifier:
    return RandomForestClassifier(random_state=0)


def forest_error(train: np.ndarray, y_train: np.ndarray, test: np.ndarray, y_test: np.ndarray) -> float:
    return round(1 - forest().fit(train, y_train).score(test, y_test), 6)


def construct_and_judge(train: Any, y_train: np.ndarray, test: Any, y_test: np.ndarray, **options: Any) -> Row:
    """The forest's test `error` on what the constructor builds from the training rows, and how many `features`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # on the hardest problems it says that nothing beats chance
        constructor = FuseConstructor(random_state=0, **options).fit(train, y_train)
    error = forest_error(constructor.transform(train), y_train, constructor.transform(test), y_test)
    return {"error": error, "features": len(constructor.features_)}


def run_peer(peer: str, data: related.Related, **options: Any) -> tuple[pd.DataFrame, float]:
    """What a peer returns for these tables, and the seconds that it took."""
    if not relational.available(peer):
        variable = relational.VARIABLE
        raise UnavailableError(f"{peer} is not installed, and {variable} is not set (see docs/construct.md).")
    return relational.run(peer, data.main, data.related, **options)
