"""How strongly each column bears on the target, and whether anything does, beyond the included columns."""

import numpy as np
from scipy import special

from thesis.selection.folds import Fold, sums_by
from thesis.selection.judge import Judge, Trial
from thesis.selection.ordering import top
from thesis.selection.sample import Sample
from thesis.selection.terms import ALPHA

LOOK_ALIKE = 0.7  # a correlation at which two columns share half of their variance
NEAR_COPY = 0.9  # a correlation at which either column serves as well as the other
_SWEEPS = 4  # of removing the included columns' effects in turn; one is exact if they are independent
_TESTED = 5  # columns with the largest effects, whose test allows for rare values and dependent rows
_FEW_GROUPS = 25  # so few cannot outvote chance, however strong an effect is, so it is also tested within them
_OUTPUTS_AT_ONCE = 64  # that share one pass over the table
_FOLD_OVERLAP = 3.0  # rows predict each other across folds, which doubles a held-out sum's variance and skews it


def adjusted_outputs(sample: Sample, included: list[int]) -> np.ndarray:
    """(n, outputs) the target less its mean, and less each included column's line and its bins' or levels' means."""
    weight = sample.weight[:, None].astype(float)
    left = sample.outputs - np.average(sample.outputs, axis=0, weights=sample.weight)
    for f in included * _SWEEPS:
        x = sample.codes([f]).T.astype(float)
        x -= np.average(x, axis=0, weights=sample.weight)
        left = left - x * (weight * x * left).sum(axis=0) / ((weight * x * x).sum() + 1)
        level = sample.categories.get(f, sample.binned.bins[f])
        sums = sums_by(level, np.c_[weight, weight * left], int(level.max()) + 1)
        left = left - (sums[:, 1:] / np.maximum(sums[:, :1], 1))[level]
    return left


def own_effects(sample: Sample, folds: list[Fold], outputs: np.ndarray) -> list[np.ndarray]:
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
        products = sample.linear_effects(contrasts.reshape(len(contrasts), -1))
        squares = (products**2).reshape(len(products), len(some), -1).sum(axis=2)
        for k, fold in enumerate(some):
            effect = squares[:, k].copy()
            for f, level in sample.categories.items():
                counts = np.bincount(level[fold.train])
                sums = sums_by(level[fold.train], contrasts[fold.train, k], len(counts))
                explained = ((sums**2).sum(axis=1) / np.maximum(counts, 1)).sum() * len(fold.train)
                degrees = max(int(np.count_nonzero(counts)) - 1, 1)
                effect[f] = max(0.0, np.sqrt(explained) - np.sqrt(degrees) + 1) ** 2
            effect[sample.binned.levels < 2] = -1.0
            effects.append(effect)
    return effects


def _z_score(sample: Sample, guess: np.ndarray, truth: np.ndarray, rows: np.ndarray, by_group: bool = True) -> float:
    """Of the sum of `guess` times `truth`, both centred.

    The variance is the larger of two estimates, since either is fooled when a rare value meets a rare class.
    """
    products = (guess * truth).sum(axis=1, keepdims=True)
    if_independent = (np.einsum("ia,ib->ab", guess, guess) * np.einsum("ia,ib->ab", truth, truth)).sum() / len(rows)
    variance = max((products**2).sum() * sample.inflation(products, rows, by_group), if_independent, 1e-300)
    return float(products.sum() / np.sqrt(variance))


def _within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row less its group's mean, rounded so that a column which is constant in each group is exactly 0."""
    return (values - (sums_by(groups, values, groups.max() + 1) / np.bincount(groups)[:, None])[groups]).round(9)


def shows_signal(judge: Judge, model: Trial, effects: np.ndarray, outputs: np.ndarray) -> bool:
    """Whether a `model` that saw no held-out row beats the included columns, or one column does on its own."""
    sample, bar = judge.sample, -special.ndtri(ALPHA)
    if 0 < len(judge.included) < len(effects):
        baseline = judge.trial_of(judge.included)
        if model.score - baseline.score > max(bar * judge.standard_error(model, baseline), judge.tolerance(1.0)):
            return True
    else:
        truth = (judge.outputs - judge.means) * judge.weight[:, None]
        if _z_score(sample, model.predictions - judge.means, truth, judge.rows) > bar * np.sqrt(_FOLD_OVERLAP):
            return True
    bar = -special.ndtri(ALPHA / (2 * len(effects) * outputs.shape[1]))
    truth, rows = outputs * sample.weight[:, None], np.arange(len(outputs))
    for x in sample.codes(top(effects, _TESTED)).astype(float):
        x = (x - x.mean())[:, None]
        best = int(np.abs((x * truth).sum(axis=0)).argmax())
        if abs(_z_score(sample, x, truth[:, [best]], rows)) > bar:
            return True
        if sample.groups is not None and sample.groups.max() < _FEW_GROUPS:
            within = _within(np.c_[x, truth[:, best]], sample.groups)
            if abs(_z_score(sample, within[:, :1], within[:, 1:], rows, by_group=False)) > bar:
                return True
    return False


def own_z_scores(sample: Sample, effects: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Own effects as the z-scores that would be as surprising."""
    degrees = max(1, outputs.shape[1] - 1)
    inflation = sample.inflation(outputs * sample.weight[:, None], np.arange(len(outputs)))
    statistic = np.maximum(effects, 0) * degrees / inflation
    tail = special.chdtrc(degrees, statistic)
    far_out = np.sqrt(statistic) - np.sqrt(degrees) + 1
    return np.where(tail > 1e-300, np.abs(special.ndtri(np.maximum(tail, 1e-300) / 2)), far_out)


def model_z_scores(judge: Judge, model: Trial) -> np.ndarray:
    """Each column's share of the trees' gains, times what the trees explain of held-out rows, as a z-score."""
    sample, gains = judge.sample, np.sum(model.gains, axis=0)
    gains[judge.included] = 0
    explained = max(model.score - judge.trial_of(judge.included).score, 0.0)
    centred = (judge.outputs - judge.means) * judge.weight[:, None]
    rows = sample.weight.sum() ** 2 / (sample.weight**2).sum() / sample.inflation(centred, judge.rows)
    return np.sqrt(gains / max(gains.sum(), 1e-300) * explained * rows)


def correlations(sample: Sample, columns: list[int]) -> np.ndarray:
    """(d, columns) the absolute correlation of every column with each of these. A category has none."""
    x = sample.codes(columns).T.astype(float)
    x -= x.mean(axis=0)
    return np.minimum(np.abs(sample.linear_effects(x / np.maximum(x.std(axis=0), 1.0))) / len(x), 1.0)
