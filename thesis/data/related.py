"""Data in related tables: Michalski's trains, Mutagenesis, and generated customers with their orders."""

import io
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.data import public

RULES = {"AND": np.logical_and, "OR": np.logical_or, "XOR": np.logical_xor}
LABEL_NOISE = 0.05  # the share of customers whose label is flipped
_CATEGORIES = {
    "kind": ["purchase", "refund", "exchange", "gift"],
    "channel": ["web", "shop", "phone"],
    "payment": ["card", "cash", "transfer", "voucher"],
    "aisle": ["food", "books", "toys", "tools", "clothes"],
    "carrier": ["post", "courier", "pickup"],
    "season": ["spring", "summer", "autumn", "winter"],
}
_SKEWED = ("amount", "weight", "distance", "minutes", "tax")
_SYMMETRIC = ("margin", "rating", "delay", "temperature", "balance")
_UNIFORM = ("discount", "hour", "stock", "risk")


class Related(NamedTuple):
    main: pd.DataFrame  # a row for each example, with the key "id"
    related: dict[str, pd.DataFrame]  # each has the column "id" too
    y: np.ndarray
    truth: pd.DataFrame | None = None  # of a generated problem: the values of the queries behind the label


def _read(name: str) -> pd.DataFrame:
    """One of the public files. Under its names stand a line of types and a line of keys."""
    return pd.read_csv(io.BytesIO(public.read(name)), skiprows=[1, 2])


def trains() -> Related:
    """Twenty trains of Michalski's east-west problem, and their cars."""
    main = _read("trains/trains.csv")
    cars = _read("trains/cars.csv").drop(columns="id").rename(columns={"tid": "id"})
    return Related(main[["id"]], {"cars": cars}, main.direction.to_numpy(str))


def generated_trains(count: int = 200, seed: int = 0) -> Related:
    """Trains like Michalski's, under his rule: those with a short car that has a roof go east."""
    rng = np.random.default_rng(seed)
    owner = np.repeat(np.arange(count), rng.integers(2, 5, count))
    levels = {
        "len": ["short", "long"],
        "roof": ["none", "none", "flat", "peaked"],
        "load_shape": ["circle", "triangle", "hexagon"],
    }
    cars = pd.DataFrame({"id": owner, **{name: rng.choice(values, len(owner)) for name, values in levels.items()}})
    east = ((cars["len"] == "short") & (cars.roof != "none")).groupby(owner).any()
    return Related(pd.DataFrame({"id": np.arange(count)}), {"cars": cars}, np.where(east, "east", "west"))


def mutagenesis() -> Related:
    """Molecules, their atoms, and their bonds with the element at each end (Debnath et al. 1991).

    The indicators `ind1` and `inda` are left out: chemists built them from the structure, as a constructor should.
    """
    molecules = _read("mutagenesis/molecule.csv").rename(columns={"molecule_id": "id"})
    atoms = _read("mutagenesis/atom.csv").rename(columns={"molecule_id": "id"}).set_index("atom_id")
    bonds = _read("mutagenesis/bond.csv")
    first, second = atoms.loc[bonds.atom1_id], atoms.loc[bonds.atom2_id]
    bonds = pd.DataFrame({
        "id": first.id.to_numpy(),
        "btype": bonds.btype.astype(str).astype("category"),
        "element1": first.element.to_numpy(),
        "element2": second.element.to_numpy(),
    })  # fmt: skip
    related = {
        "atoms": atoms.astype({"atype": str}).astype({"atype": "category"}).reset_index(drop=True),
        "bonds": bonds,
    }
    return Related(molecules[["id", "logp", "lumo"]], related, molecules.mutagenic.to_numpy(str))


def customers(rule: str, count: int = 2000, mean_orders: float = 20, seed: int = 0) -> Related:
    """Customers, and orders of 20 columns. The label is a rule of `RULES` on two queries drawn at random.

    A query is a count, share or existence under a test on a category and one on a number, or a minimum, maximum,
    mean or sum under one test. Each is cut as near to its median as can be, so that under XOR neither says much alone.
    """
    rng = np.random.default_rng(seed)
    owner = np.repeat(np.arange(count), rng.poisson(mean_orders, count))
    size = len(owner)
    orders = pd.DataFrame({"id": owner})
    for name, levels in _CATEGORIES.items():
        orders[name] = pd.Categorical.from_codes(rng.integers(len(levels), size=size), levels)
    for name in _SKEWED:
        orders[name] = rng.lognormal(3.4, 0.8, size).round(2)
    for name in _SYMMETRIC:
        orders[name] = rng.normal(0, 10, size).round(2)
    for name in _UNIFORM:
        orders[name] = rng.uniform(0, 24, size).round(2)
    main = pd.DataFrame({
        "id": np.arange(count),
        "age": rng.integers(18, 80, count),
        "region": rng.choice(["north", "south", "east", "west"], count),
    })  # fmt: skip
    categories = rng.permutation(list(_CATEGORIES)).tolist()
    numbers = rng.permutation([*_SKEWED, *_SYMMETRIC, *_UNIFORM]).tolist()
    truth = pd.DataFrame(dict(_draw_query(orders, count, categories, numbers, rng) for _ in range(2)))
    y = RULES[rule](*(_upper_half(values) for _, values in truth.items())) ^ (rng.random(count) < LABEL_NOISE)
    return Related(main, {"orders": orders}, y.astype(int), truth)


def _draw_query(
    orders: pd.DataFrame, count: int, categories: list[str], numbers: list[str], rng: np.random.Generator
) -> tuple[str, pd.Series]:
    """A query's name and values. The columns that it uses are taken off the two lists."""
    aggregate = str(rng.choice(["count", "share", "exists", "min", "max", "mean", "sum"]))
    category, number, column = categories.pop(), numbers.pop(), numbers.pop()
    level = str(rng.choice(_CATEGORIES[category]))
    passing = rng.uniform(0.1, 0.2) if aggregate == "exists" else rng.uniform(0.25, 0.6)  # or nearly all would have one
    threshold = round(float(orders[number].quantile(1 - passing)), 1)
    tests = {
        f'{category} = "{level}"': orders[category] == level,
        f"{number} > {threshold}": orders[number] > threshold,
    }
    if aggregate in ("count", "share", "exists"):
        passed = pd.Series(np.logical_and(*tests.values())).groupby(orders.id)
        values = passed.agg({"count": "sum", "share": "mean", "exists": "max"}[aggregate]).astype(float)
        return f"{aggregate}(orders where {' and '.join(tests)})", values.reindex(range(count), fill_value=0)
    test = list(tests)[rng.integers(2)]
    values = orders.loc[tests[test], ["id", column]].groupby("id")[column].agg(aggregate)
    values = values.reindex(range(count), fill_value=0 if aggregate == "sum" else np.nan)
    return f"{aggregate}({column} of orders where {test})", values


def _upper_half(values: pd.Series) -> np.ndarray:
    halves = (values > values.median()).to_numpy(), (values >= values.median()).to_numpy()
    return min(halves, key=lambda half: abs(half.mean() - 0.5))
