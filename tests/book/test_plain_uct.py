import naive
import numpy as np

from thesis.data import generated
from thesis.fuse.reward import training_set
from thesis.studies.mechanics.plain_uct import PlainUCT


class BlindReferee(naive.Referee):
    def blend(self, node, action):
        return 0.5


def plain(columns, seed):
    data = generated.linear(120, columns)
    return PlainUCT(training_set(data["X"], data["y"]), 0.9, seed)


def test_every_move_is_ucb1_tuneds_once_each_arm_was_tried():
    search = plain(10, 0).run(400)
    referee = BlindReferee(10, search.parameters, discrete=True)
    for i in range(400):
        referee.follow(search.tree.subset(i).tolist(), search.tree.reward[i])
    assert sorted(search.tree.subset(i)[0] for i in range(10)) == list(range(10))


def test_an_untried_arm_is_not_chosen_by_its_rewards_so_far():
    places = []
    for seed in range(100):
        search = plain(40, seed).run(20)
        untried = [f for f in search.ranking if f not in [search.tree.subset(i)[0] for i in range(20)]]
        places.append(untried.index(search.run(21).tree.subset(20)[0]))
    assert 7 < np.mean(places) < 12  # of 0 to 19; RAVE's choice would be near 0
