"""How strongly each column bears on the target, and whether anything does, beyond the included columns."""

import numpy as np
from scipy import special

from thesis.core.dataset import Dataset
from thesis.core.fold import Fold, sums_by
from thesis.core.ordering import top
from thesis.core.scoring import BoostedCV, CVResult
from thesis.core.significance import LEVEL, z_score

LOOK_ALIKE = 0.7  # a correlation at which two columns share half of their variance
NEAR_COPY = 0.9  # a correlation at which either column serves as well as the other
_SWEEPS = 4  # of removing the included columns' effects in turn; one is exact if they are independent
_TESTED = 5  # columns with the largest effects, whose test allows for rare values and dependent rows
_FEW_GROUPS = 25  # so few cannot outvote chance, however strong an effect is, so it is also tested within them
_OUTPUTS_AT_ONCE = 64  # that share one pass over the table
_ECHOED = 8  # columns that matter only beside others, whose look-alikes share their score


def adjusted_outputs(dataset: Dataset, included: list[int]) -> np.ndarray:
    """(n, outputs) the target less its mean, and less each included column's line and its bins' or levels' means."""
    weight = dataset.weight[:, None].astype(float)
    left = dataset.outputs - np.average(dataset.outputs, axis=0, weights=dataset.weight)
    for f in included * _SWEEPS:
        x = dataset.codes([f]).T.astype(float)
        x -= np.average(x, axis=0, weights=dataset.weight)
        left = left - x * (weight * x * left).sum(axis=0) / ((weight * x * x).sum() + 1)
        level = dataset.categories.get(f, dataset.binned.bins[f])
        sums = sums_by(level, np.c_[weight, weight * left], int(level.max()) + 1)
        left = left - (sums[:, 1:] / np.maximum(sums[:, :1], 1))[level]
    return left


def own_effects(dataset: Dataset, folds: list[Fold], outputs: np.ndarray) -> list[np.ndarray]:
    """For each fold, (d,) what each column explains alone of `outputs` in the training rows; -1 for a constant.

    A line is fitted to numbers, and a mean to each level of a category. Noise gets 1 on average.
    """
    effects: list[np.ndarray] = []
    together = max(1, _OUTPUTS_AT_ONCE // outputs.shape[1])
    for start in range(0, len(folds), together):
        some = folds[start : start + together]
        contrasts = np.zeros((len(outputs), len(some), outputs.shape[1]))
        for k, fold in enumerate(some):
            own = outputs[fold.train]
            own = (own - np.average(own, axis=0, weights=fold.weight)) * fold.weight[:, None]
            own -= own.mean(axis=0)
            contrasts[fold.train, k] = own / np.sqrt(max((own**2).sum(), 1e-300))
        products = dataset.linear_effects(contrasts.reshape(len(contrasts), -1))
        squares = (products**2).reshape(len(products), len(some), -1).sum(axis=2)
        for k, fold in enumerate(some):
            effect = squares[:, k].copy()
            for f, level in dataset.categories.items():
                counts = np.bincount(level[fold.train])
                sums = sums_by(level[fold.train], contrasts[fold.train, k], len(counts))
                explained = ((sums**2).sum(axis=1) / np.maximum(counts, 1)).sum() * len(fold.train)
                degrees = max(int(np.count_nonzero(counts)) - 1, 1)
                effect[f] = max(0.0, np.sqrt(explained) - np.sqrt(degrees) + 1) ** 2
            effect[dataset.binned.levels < 2] = -1.0
            effects.append(effect)
    return effects


def _within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row less its group's mean, rounded so that a column which is constant in each group is exactly 0."""
    return (values - (sums_by(groups, values, groups.max() + 1) / np.bincount(groups)[:, None])[groups]).round(9)


def shows_signal(cv: BoostedCV, model: CVResult, effects: np.ndarray, outputs: np.ndarray) -> bool:
    """Whether a `model` that saw no held-out row beats the included columns, or one column does on its own."""
    dataset, bar = cv.dataset, -special.ndtri(LEVEL)
    if 0 < len(cv.included) < len(effects):
        baseline = cv.score_columns(cv.included)
        if model.score - baseline.score > max(bar * cv.standard_error(model, baseline), cv.tolerance(1.0)):
            return True
    elif cv.p_value(model.predictions) < LEVEL:
        return True
    bar = -special.ndtri(LEVEL / (2 * len(effects) * outputs.shape[1]))
    truth, rows = outputs * dataset.weight[:, None], np.arange(len(outputs))
    for x in dataset.codes(top(effects, _TESTED)).astype(float):
        x = (x - x.mean())[:, None]
        best = int(np.abs((x * truth).sum(axis=0)).argmax())
        if abs(z_score(dataset, x, truth[:, [best]], rows)) > bar:
            return True
        if dataset.groups is not None and dataset.groups.max() < _FEW_GROUPS:
            within = _within(np.c_[x, truth[:, best]], dataset.groups)
            if abs(z_score(dataset, within[:, :1], within[:, 1:], rows, by_group=False)) > bar:
                return True
    return False


def own_z_scores(dataset: Dataset, effects: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Own effects as the z-scores that would be as surprising."""
    degrees = max(1, outputs.shape[1] - 1)
    inflation = dataset.inflation(outputs * dataset.weight[:, None], np.arange(len(outputs)))
    statistic = np.maximum(effects, 0) * degrees / inflation
    tail = special.chdtrc(degrees, statistic)
    far_out = np.sqrt(statistic) - np.sqrt(degrees) + 1
    return np.where(tail > 1e-300, np.abs(special.ndtri(np.maximum(tail, 1e-300) / 2)), far_out)


def _model_z_scores(cv: BoostedCV, model: CVResult) -> np.ndarray:
    """Each column's share of the trees' gains, times what the trees explain of held-out rows, as a z-score."""
    dataset, gains = cv.dataset, np.sum(model.gains, axis=0)
    gains[cv.included] = 0
    explained = max(model.score - cv.score_columns(cv.included).score, 0.0)
    rows = dataset.weight.sum() ** 2 / (dataset.weight**2).sum() / dataset.inflation(cv.contrasts, cv.rows)
    return np.sqrt(gains / max(gains.sum(), 1e-300) * explained * rows)


def scores(cv: BoostedCV, model: CVResult, own: np.ndarray) -> np.ndarray:
    """The larger of each column's `own` z-score and its share in the model."""
    in_model = _model_z_scores(cv, model)
    found = np.maximum(own, in_model)
    hidden = [f for f in top(in_model, _ECHOED) if in_model[f] > 2 * own[f] + 2]  # far above their own effect
    if hidden:
        likeness = correlations(cv.dataset, hidden)
        found = np.maximum(found, (np.where(likeness > LOOK_ALIKE, likeness**2, 0) * found[hidden]).max(axis=1))
    return found


def correlations(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(d, columns) the absolute correlation of every column with each of these. A category has none."""
    x = dataset.codes(columns).T.astype(float)
    x -= x.mean(axis=0)
    return np.minimum(np.abs(dataset.linear_effects(x / np.maximum(x.std(axis=0), 1.0))) / len(x), 1.0)
