import naive
import numpy as np
import pytest

from thesis.compute.random import new_state
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import new_reward, training_set
from thesis.fuse.search import PublishedSearch
from thesis.studies.resources import loops


def test_multiply_adds():
    lanes = np.random.default_rng(0).integers(-99, 99, 512).astype(np.int16)
    pairs = lanes[:256].reshape(8, 16, 2).astype(int)
    expected = lanes.view(np.int32)[:48].reshape(3, 16).sum(0) + (pairs[:3].sum(0) * pairs[:2].sum(0)).sum(1)
    loops.multiply_adds(lanes.view(np.int32), 2)
    assert lanes.view(np.int32)[240:].tolist() == expected.tolist()


def test_rescore():
    data = training_set(np.random.default_rng(0).random((60, 9)), np.arange(60) % 2)
    tree, reward = PublishedSearch(data, make_parameters(), 0).run(3).tree, new_reward(data)
    total = loops.rescore(reward, tree, new_state(1), 2, 3)
    assert total == pytest.approx(naive.auc(data.points.columns[tree.subset(2), :60].T, data.label, reward.queries, 5))
