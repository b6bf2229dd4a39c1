"""GAMETES's models of epistasis, hidden among noise SNPs: the selector against two scans of all pairs."""

from itertools import product

from sklearn.utils import Bunch

from thesis.data import generated, named, public
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study

from ..peers.selectors import Ranker
from .methods import LABELS, RANKERS, TIMED, file_fields, method_fields, ranked

SNPS: Knob[tuple[int, ...]] = Knob("snps", (1000, 10_000), (200,))
REPLICATES = Knob("replicates", public.REPLICATES, 1)
METHODS = ("FUSE", "all pairs", "BOOST")


def _plan(scale: Scale) -> list[Row]:
    units = []
    for snps, model, replicate, method in product(SNPS(scale), public.MODELS, range(REPLICATES(scale)), METHODS):
        # Beyond the first width, BOOST is slow, and gets one replicate of each single pair.
        left_out = model == "triple" or (method == "BOOST" and (replicate > 0 or model not in public.PAIR_MODELS))
        if snps > min(SNPS(scale)) and left_out:
            continue
        problem = {"model": model, "replicate": replicate, "snps": snps}
        units.append({**file_fields(public.gametes_file(model, replicate)), **problem, **method_fields(method)})
    return units


def genotypes(unit: Row) -> Bunch:
    """The unit's replicate at its width, or a generated pair where the file is absent."""
    if unit["data"].startswith(named.STAND_IN):
        return Bunch(**generated.epistasis(columns=unit["snps"], seed=unit["replicate"]))
    return public.gametes(unit["model"], unit["replicate"], unit["snps"], unit["seed"])


def _search(ranker: Ranker, unit: Row, seed: int) -> list[Row]:
    """A success puts exactly the causal SNPs first."""
    data = genotypes(unit)
    order, cost = ranked(ranker, data.X, data.y, [len(data.relevant)], unit["seed"] + unit["replicate"])
    return [cost if order is None else {"found": set(order) == set(data.relevant), **cost}]


def _checkable(unit: Row) -> bool:
    return unit["method"] == "all pairs" and unit["snps"] <= 1000


EPISTASIS = Study(
    "benchmark-epistasis",
    2,
    _plan,
    ByMethod(_search, RANKERS),
    checks=1,
    volatile=TIMED,
    mode="local",
    checkable=_checkable,
    labels=LABELS,
)
