import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from thesis.benchmarks.peers.optimisers import OPTIMISERS, history
from thesis.benchmarks.peers.wrappers import Wrapper
from thesis.benchmarks.search import tables, units, variants
from thesis.common.seeds import draw_seed
from thesis.runner import Run
from thesis.search.api import search_subsets
from thesis.studies.convergence import units as convergence

X, y = make_classification(100, 70, n_informative=6, n_classes=3, weights=[0.5, 0.3], random_state=0)


@pytest.mark.parametrize("size", [5, 60])
@pytest.mark.parametrize(("name", "model"), [("neighbours", KNeighborsClassifier()), ("linear", RidgeClassifier())])
def test_a_wrapper_agrees_with_scikit_learn(name, model, size):
    reward, subset = Wrapper(name, X, y - 1, np.arange(50), np.arange(50, 100)), np.arange(size)
    Z, new = reward.train[subset].T / 256, reward.test[subset].T / 256
    accuracy = balanced_accuracy_score(y[:50], cross_val_predict(model, Z, y[:50], cv=LeaveOneOut()))
    assert reward(subset) == pytest.approx(0.99 * accuracy + 0.01 * (1 - size / 70))
    assert reward.error(subset) == pytest.approx(1 - balanced_accuracy_score(y[50:], model.fit(Z, y[:50]).predict(new)))


def test_the_reward_reads_no_test_row():
    other = np.r_[X[:50], 100 * X[50:]]
    first, second = (Wrapper("neighbours", Z, y, np.arange(50), np.arange(50, 100)) for Z in (X, other))
    assert first(np.arange(9)) == second(np.arange(9))


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_peer_solves_an_easy_problem_within_its_evaluations(name):
    weights = np.random.default_rng(0).choice([-1, 1], 16) * np.linspace(1, 2, 16)
    scored = history(OPTIMISERS[name], lambda F: 0.5 + weights[F].sum() / 64, 16, 600, 0)
    assert len({tuple(subset) for subset, _ in scored}) == len(scored) <= 600
    assert max(scored, key=lambda pair: pair[1])[0].tolist() == np.flatnonzero(weights > 0).tolist()


def test_floating_selection_drops_a_feature_that_others_replace():
    values = {(0,): 0.5, (0, 1): 0.6, (0, 1, 2): 0.7, (1, 2): 0.65, (1, 2, 3): 0.9}
    scored = history(OPTIMISERS["floating"], lambda F: values.get(tuple(F), 0.1), 8, 40, 0)
    assert max(value for _, value in scored) == 0.9


def test_each_variant_is_another_search():
    def scored(name):
        search = variants.Variant(name, 12, 0, exact=False)
        return search.follow(lambda masks: (np.sin(masks @ np.arange(12.0) ** 2) / 9 + 0.5).tolist(), 300).keys

    assert len({tuple(scored(name)) for name in (variants.OURS, *variants.VARIANTS)}) == 1 + len(variants.VARIANTS)


def test_the_benchmark_runs_the_public_search():
    reward = Wrapper("linear", X, y, np.arange(50), np.arange(50, 100))
    result = search_subsets(reward, 70, iterations=100, heuristic="consistent", exact=True, random_state=0)
    search = variants.Variant(variants.OURS, 70, draw_seed(0), exact=True)
    search.follow(lambda masks: [reward(np.flatnonzero(mask)) for mask in masks], 100)
    assert np.array_equal(search.tree.reward[:100], result.rewards)


def test_the_lattices_are_those_of_the_published_searches(monkeypatch, tmp_path):
    drawn, run = [], Run("quick", output=tmp_path, lattice_iterations=10)
    monkeypatch.setitem(units.FAMILIES, "additive", lambda d, rng: drawn.append(rng.random(2**d)) or drawn[-1])
    for study in (units.LATTICES, convergence.CONVERGENCE):
        study.run(run.units(study, {})[0])
    assert np.array_equal(*drawn)


def test_the_verdict_has_the_right_sign():
    levels = {variants.OURS: 0.5, "low": 0.3, "high": 0.7}
    rows = pd.DataFrame(
        {"table": table, "model": "linear", "method": method, "reward": level + table * level / 99, "error": level}
        for table in range(5)
        for method, level in levels.items()
    )
    assert tables.verdict(rows, "reward") == "beats low; it trails high"
    assert tables.verdict(rows, "error") == "beats high; it trails low"
    assert tables.ranks(rows).mean().to_dict() == {"high": 1, variants.OURS: 2, "low": 3}
