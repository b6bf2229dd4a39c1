"""The benchmark's two judges of a subset: a Gaussian SVM and extremely randomised trees.

Neither is the model inside any peer. Each takes training and test rows, and returns the loss on the test rows:
1 - AUC for two classes, the error rate for more, and 1 - R² for a quantity.
"""

from itertools import product

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.svm import SVC, SVR

from thesis.compute.scaling import standardise

# A small grid, tuned on a sample of the training rows, since the benchmark judges a thousand subsets.
_GAMMAS = (0.25, 1.0)  # divided by the number of features
_COSTS = (1.0, 10.0)
_TUNING_ROWS = 450
_TUNING_FOLDS = 3
# Fully grown trees give coarse probabilities and noisy means, which the AUC and R² punish. A least size of leaves
# would not do: a random cut that isolates an outlier would then end its branch, even at the root.
_SMALLEST_SPLIT = 8


def _is_binary(y: np.ndarray) -> bool:
    return y.dtype.kind != "f" and len(np.unique(y)) == 2


def loss(y: np.ndarray, output: np.ndarray, binary: bool) -> float:
    """`output` holds scores of the greater label if the target is `binary`, and otherwise predictions."""
    if binary:
        return 1 - float(roc_auc_score(y, output))
    return 1 - float(r2_score(y, output)) if y.dtype.kind == "f" else float(np.mean(output != y))


def _svm_output(gram: np.ndarray, y: np.ndarray, test_gram: np.ndarray, cost: float, binary: bool) -> np.ndarray:
    if y.dtype.kind == "f":
        model = SVR(kernel="precomputed", C=cost).fit(gram, (y - y.mean()) / y.std())
        return model.predict(test_gram) * y.std() + y.mean()
    # Without weights, the best hinge loss for a rare class is a constant, whose AUC is noise.
    model = SVC(kernel="precomputed", C=cost, class_weight="balanced" if binary else None).fit(gram, y)
    return model.decision_function(test_gram) if binary else model.predict(test_gram)


def _tuned(Z: np.ndarray, y: np.ndarray, binary: bool) -> tuple[float, float]:
    """The gamma and C with the least cross-validated loss on a sample of the rows."""
    sample = np.random.default_rng(0).permutation(len(y))[:_TUNING_ROWS]
    Z, y = Z[sample], y[sample]
    folds = list(KFold(_TUNING_FOLDS).split(Z))
    losses = {}
    for gamma, cost in product(np.divide(_GAMMAS, Z.shape[1]), _COSTS):
        gram, output = rbf_kernel(Z, gamma=gamma), np.empty(len(y))
        for fit, held in folds:
            output[held] = _svm_output(gram[np.ix_(fit, fit)], y[fit], gram[np.ix_(held, fit)], cost, binary)
        losses[gamma, cost] = loss(y, output, binary)
    return min(losses, key=losses.__getitem__)


def svm_loss(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray) -> float:
    Z, Z_test, binary = standardise(X), standardise(X_test, X), _is_binary(y)
    gamma, cost = _tuned(Z, y, binary)
    output = _svm_output(rbf_kernel(Z, gamma=gamma), y, rbf_kernel(Z_test, Z, gamma=gamma), cost, binary)
    return loss(y_test, output, binary)


def trees_loss(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray, trees: int) -> float:
    binary = _is_binary(y)
    if y.dtype.kind == "f":
        model = ExtraTreesRegressor(trees, min_samples_split=_SMALLEST_SPLIT, max_features=0.5, random_state=0)
    else:
        model = ExtraTreesClassifier(trees, min_samples_split=_SMALLEST_SPLIT if binary else 2, random_state=0)
    model.fit(X, y)
    return loss(y_test, model.predict_proba(X_test)[:, 1] if binary else model.predict(X_test), binary)
