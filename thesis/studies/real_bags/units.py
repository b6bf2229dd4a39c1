"""The kernels on real bags, by nested cross-validation."""

from itertools import product

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.svm import SVC

from thesis.bags import BagClassifier
from thesis.bags.kernels import KERNELS
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import dataset

BAG_FOLDS = Knob("bag_folds", 20, 2)
DATA = ("musk1", "musk2", "elephant", "mutagenesis_atoms", "mutagenesis_chains")
GAMMAS, COSTS = (0.25, 1.0, 4.0), (1.0, 10.0, 100.0)  # gamma is divided by the number of features


def _plan(scale: Scale) -> list[Row]:
    return [{"data": name, "fold": fold} for name, fold in product(DATA, range(BAG_FOLDS(scale)))]


def _tuned(kernel: str, bags: list[np.ndarray], y: np.ndarray) -> BagClassifier:
    """The best by 5-fold cross-validation on these training bags. One Gram matrix serves every C and fold."""
    folds, results = list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)), {}
    for gamma in GAMMAS[:1] if kernel == "min-max" else GAMMAS:  # min-max has no instance kernel
        model = BagClassifier(kernel, gamma=gamma / bags[0].shape[1]).fit(bags, y)
        gram = model.kernel_.gram / model.spread_
        for C in COSTS:
            svm = SVC(kernel="precomputed", C=C)
            results[model.gamma, C] = sum(
                np.sum(svm.fit(gram[np.ix_(a, a)], y[a]).predict(gram[np.ix_(b, a)]) == y[b]) for a, b in folds
            )
    best, C = max(results, key=results.__getitem__)
    return BagClassifier(kernel, gamma=best, C=C).fit(bags, y)


def _compute(unit: Row, seed: int) -> list[Row]:
    """Folds 0 to 9 are one stratified 10-fold cross-validation, 10 to 19 the next."""
    data = dataset(unit["data"])
    bags = [data.X[data.bag == bag] for bag in range(len(data.y))]
    outer = RepeatedStratifiedKFold(n_splits=10, n_repeats=unit["fold"] // 10 + 1, random_state=unit["seed"])
    train, test = list(outer.split(data.y, data.y))[unit["fold"]]
    models = {kernel: _tuned(kernel, [bags[i] for i in train], data.y[train]) for kernel in KERNELS}
    return [
        {"kernel": kernel, "accuracy": round(model.score([bags[i] for i in test], data.y[test]), 6)}
        for kernel, model in models.items()
    ]


REAL_BAGS = Study("real-bags", 1, _plan, _compute, checks=3)
