"""Our variant of FUSE, which is sure to find the best subset in the end. Notebook 15 has the proof.

The tree is the thesis's, but an arm may drop a feature too. When the best value is backed up, and not the mean, a
descent ends at the best scored subset, so an iteration starts there. Its random phase is a *move*, which adds or drops
features as `Gains` suggests. A fixed share of the iterations goes to the *sweep*, which lists every subset in turn, and
on which the proof rests.

Subsets are proposed in *rounds*, which depend on earlier rounds alone, so that workers can score them side by side.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, cycle
from math import comb

import numpy as np

from thesis.compute.jit import compiled
from thesis.fuse.parameters import make_parameters
from thesis.fuse.search import Search
from thesis.fuse.steps import State, add_feature, update
from thesis.fuse.tree import ITERATIONS, NONE, ROOT, Tree, has_room, make_room, open_arm
from thesis.search.gains import Gains
from thesis.search.scored import ScoredSubsets, key_of, keys_of, masks_of

ADD, DROP, SWAP = range(3)  # the kinds of move
VERSION = 1  # part of the keys of its studies' units, and so of their seeds
BATCH = 8  # subsets in a round. On the development tables, rounds of one were hardly better
_GROWTH = 100  # a round grows to 1% of the iterations so far
_MOST_CELLS = 1 << 20  # in a round's masks, so that its arrays stay small
_STARTS = 32  # random subsets that come before any move
_LARGEST_START = 128  # small ones did best, and moves can grow them
_ATTEMPTS = 6  # at finding new subsets by moves, each reaching further. The sweep gets the turns that are left
_MOVES_PER_PARENT = 4  # a round's moves start from about a quarter as many of the best subsets
_TAIL = 0.5  # a move takes k or more features with a chance of about k^-0.5, as in Doerr and others' fast GA (2017)

# A subset's key, and the row of the scored subset from which it was reached, or NONE. A round holds thousands of these.
Proposal = tuple[bytes, int]


@compiled(forceinline=True)
def _arm_for(tree: Tree, node: int, action: int, n_features: int) -> int:
    """A node's arm for this action, opened if it is new."""
    start = np.int64(tree.arm_start[node])
    for arm in range(start, start + tree.arm_count[node]):
        if tree.action[arm] == action:
            return arm
    return open_arm(tree, node, action, n_features)


@compiled
def _record(state: State, nodes: np.ndarray, flips: np.ndarray, masks: np.ndarray, rewards: np.ndarray) -> int:
    """Enter some scored proposals in the tree, each as one iteration. Returns how many found room.

    A proposal's path starts at its entry of `nodes`, takes an arm for each feature that it `flips`, and then the
    stopping arm. That entry becomes the node where it stopped. `flips` and `masks` are (proposals, features).
    """
    tree, episode = state.tree, state.episode
    n_features = masks.shape[1]
    stop = n_features
    for row in range(len(rewards)):
        if not has_room(tree, n_features):
            return row
        size = 0
        length = 0
        for action in range(stop + 1):
            if action == stop or flips[row, action]:
                arm = _arm_for(tree, nodes[row], action, n_features)
                episode.nodes[length], episode.arms[length] = nodes[row], arm
                length += 1
                if action != stop:
                    nodes[row] = tree.child[arm]
            if action != stop and masks[row, action]:
                size = add_feature(episode, size, action)
        update(state, size, length, rewards[row])
    return len(rewards)


def _lowest(values: np.ndarray, eligible: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """In each row, a mask of the `eligible` entries with the lowest `values`: `counts[row]` of them, or all."""
    rising = np.sort(np.where(eligible, values, np.inf))
    cutoffs = rising[np.arange(len(counts)), counts - 1]
    return eligible & (values <= cutoffs[:, None])


class ConsistentSearch(Search):
    """A search that is driven from outside: `waiting` lists the subsets to score next, and `tell` takes their rewards.

    If it is `exact`, the reward has no noise, and no subset is proposed twice.
    """

    patience = 30  # moves tried from a subset, which cost it one usual change of the reward
    ageing = 5  # usual changes that the oldest subset pays, so that the search drifts off a local optimum
    kinds: tuple[int, ...] = (ADD, DROP, SWAP)
    forced = 32  # at least one iteration in so many goes to the sweep
    repeated = 4  # with a noisy reward, one iteration in so many scores a promising subset again

    # The round under way, with a row for each proposal
    masks: np.ndarray  # (proposals, features) the subsets
    moves: np.ndarray  # (proposals, features) 1 for a feature that was added to the parent, and -1 for one dropped
    nodes: np.ndarray  # the parent's node, or the root
    parent_rewards: np.ndarray  # the parent's mean reward, or 0
    rewards: list[float]  # of those that have been scored
    is_foreign: bool  # whether it holds another search's subsets

    def __init__(self, n_features: int, seed: int, exact: bool = False, batch: int = BATCH) -> None:
        super().__init__(n_features, make_parameters(), seed, cache=0)
        self.exact = exact
        self.batch = batch
        self.generator = np.random.default_rng(seed)
        self.gains = Gains(n_features)
        self.scored = ScoredSubsets(n_features)
        self.n_subsets = 2**n_features - 1  # the empty one is never scored
        self.sweep_order = self.generator.permutation(n_features).tolist()
        self.sweep = self._sweep(self.sweep_order)
        self.swept = 0  # the turns that the sweep has had
        self._begin(self._propose())

    # What the caller drives

    @property
    def waiting(self) -> list[np.ndarray]:
        """The rest of this round. It is empty only once an exact search has scored every subset."""
        return [mask.nonzero()[0] for mask in self.masks[len(self.rewards) :]]

    def tell(self, rewards: Sequence[float]) -> None:
        """Take the rewards of the first so many of `waiting`. Once the round is complete, begin the next."""
        told = slice(len(self.rewards), len(self.rewards) + len(rewards))
        masks, nodes = self.masks[told], self.nodes[told]
        flips = self.moves[told] != 0
        values = np.array(rewards, float)
        done = 0
        while done < len(values):
            make_room(self._arrays, self.n_features)
            done += _record(self.state, nodes[done:], flips[done:], masks[done:], values[done:])
        self.scored.add(masks, nodes, values)
        self.rewards += rewards

        if len(self.rewards) == len(self.masks):
            self._learn(np.array(self.rewards))
            if self.is_foreign:  # the proposals that it replaced took turns of the sweep, and were never scored
                self._restart_sweep()
            self._begin(self._propose())

    def replay(self, tree: Tree) -> None:
        """Take over an earlier search's rewards. If it had this seed, the two are then in the same state."""
        while self.iterations < tree.used[ITERATIONS]:
            round_end = self.iterations + max(len(self.masks), 1)
            iterations = range(self.iterations, min(round_end, tree.used[ITERATIONS]))
            masks = np.zeros((len(iterations), self.n_features), bool)
            for mask, iteration in zip(masks, iterations, strict=True):
                mask[tree.subset(iteration)] = True
            if not np.array_equal(masks, self.masks[: len(masks)]):
                self._begin_foreign(keys_of(masks))
            self.tell(tree.reward[iterations].tolist())

    # The answer

    @property
    def keys(self) -> list[bytes]:
        """The distinct subsets that have been scored."""
        return self.scored.keys

    @property
    def path(self) -> list[int]:
        """The features of the best subset."""
        return self.ranking[: self._answer().sum()].tolist()

    @property
    def ranking(self) -> np.ndarray:
        """The best subset's features, and then the others, each by their gains. g-RAVE breaks ties."""
        by_rave = super().ranking
        is_left_out = ~self._answer()[by_rave]
        return by_rave[np.lexsort([-self.gains.mean[by_rave], is_left_out])]

    def _answer(self) -> np.ndarray:
        """The mask of the scored subset with the best lower bound, and of equals the smallest."""
        if not len(self.scored):
            return np.zeros(self.n_features, bool)
        mean, error = self.scored.estimates(self.iterations)
        luck = np.sqrt(2 * np.log(len(mean)))  # about the largest of so many standard normal errors
        lower_bound = mean - luck * error
        best = np.lexsort([self.scored["size"], -lower_bound])[0]
        return self.scored.masks([best])[0]

    # Proposing a round

    def _propose(self) -> list[Proposal]:
        """The next round's subsets.

        The sweep's share is set aside, and repeats take theirs. Moves then fill what they can, and the sweep the rest.
        """
        size = max(self.batch, min(self.iterations // _GROWTH, _MOST_CELLS // self.n_features))
        owed_to_sweep = (self.iterations + size) // self.forced - self.swept
        free = size - int(np.clip(owed_to_sweep, 0, size))
        mean, error = self.scored.estimates(self.iterations)

        repeats = self._repeats(mean + error, size, most=free)
        new = self._new_subsets(self._priority(mean - error), size, most=free - len(repeats))
        if self.exact:
            n_unscored = self.n_subsets - len(self.scored)
            while len(new) < min(size, n_unscored):
                key = next(self.sweep)
                if key not in self.scored.row_of_key and key not in new:
                    new[key] = NONE
                    self.swept += 1
            return list(new.items())

        n_swept = size - len(new) - len(repeats)
        swept = [(next(self.sweep), NONE) for _ in range(n_swept)]
        self.swept += n_swept
        return [*new.items(), *repeats, *swept]

    def _repeats(self, upper_bounds: np.ndarray, round_size: int, most: int) -> list[Proposal]:
        """Promising subsets to score again, if the reward is noisy."""
        if self.exact or not len(self.scored):
            return []
        due = (self.iterations % self.repeated + round_size) // self.repeated
        rows = self._near_top(upper_bounds, min(due, most), among=round_size)
        return [(self.scored.keys[row], row) for row in rows]

    def _new_subsets(self, priority: np.ndarray, round_size: int, most: int) -> dict[bytes, int]:
        """Up to `most` subsets that have never been scored, each with its parent's row."""
        new: dict[bytes, int] = {}
        for attempt in range(_ATTEMPTS):
            if len(new) >= most:
                break
            if self.iterations < _STARTS:
                masks = self._starts(round_size)
                parents = np.full(round_size, NONE)
            else:
                masks, parents = self._moved(priority, round_size, attempt)
            for key, parent in zip(keys_of(masks), parents.tolist(), strict=True):
                if len(new) < most and key not in self.scored.row_of_key and any(key):  # an empty subset's bytes are 0
                    new.setdefault(key, parent)
        return new

    def _priority(self, values: np.ndarray) -> np.ndarray:
        """The bandit rule: a subset's value, less tolls for the iterations that left its node, and for its age."""
        tries = self.tree.visits[self.scored["node"]] - self.scored["trials"]
        age_tolls = np.linspace(self.ageing, 0, len(values))
        return values - self.gains.scale * (tries / self.patience + age_tolls)

    def _near_top(self, values: np.ndarray, draws: int, among: int) -> np.ndarray:
        """Rows drawn from the best `among` by their `values`, the i-th best with a chance of about 1/i."""
        n_candidates = min(among, len(values))
        places = ((n_candidates + 1) ** self.generator.random(draws)).astype(int) - 1
        return np.argsort(-values, kind="stable")[places]

    def _starts(self, draws: int) -> np.ndarray:
        """The masks of random subsets, whose sizes are uniform on a logarithmic scale."""
        largest = min(self.n_features, _LARGEST_START)
        sizes = (largest + 1) ** self.generator.random((draws, 1))
        first_features = np.arange(1, self.n_features + 1) <= sizes
        return self.generator.permuted(first_features, axis=1)

    def _moved(self, priority: np.ndarray, draws: int, attempt: int) -> tuple[np.ndarray, np.ndarray]:
        """The masks that some moves reach, and the rows of their parents.

        A move adds the k absent features whose drawn gains are largest, or drops the k held ones with the least, or
        does both. A later `attempt` draws from more parents, and moves more features.
        """
        parents = self._near_top(priority, draws, among=draws // _MOVES_PER_PARENT + 1 + attempt)
        held = self.scored.masks(parents)
        gains = self.gains.draw(draws, self.generator)
        kinds = self.generator.choice(self.kinds, draws)
        k = np.minimum(self._move_lengths(parents, kinds) + attempt // 2, self.n_features)

        added = _lowest(-gains, ~held, k) & (kinds != DROP)[:, None]
        dropped = _lowest(gains, held, k) & (kinds != ADD)[:, None]
        return held ^ added ^ dropped, parents

    def _move_lengths(self, parents: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """How many features each move takes: a draw from a power law that ends at about its parent's size."""
        # A wide table's few useful features are found sooner in groups, so even a small subset may gain √d at once.
        limit = self.scored["size"][parents] + 1 + np.sqrt(self.n_features) * (kinds == ADD)
        chance_below_limit = 1 - limit**-_TAIL
        tail = 1 - self.generator.random(len(parents)) * chance_below_limit
        return (tail ** (-1 / _TAIL)).astype(int)

    # The sweep

    def _sweep(self, order: list[int]) -> Iterator[bytes]:
        """The key of every subset, from the smallest to the largest, pass after pass."""
        for size in cycle(range(1, self.n_features + 1)):
            for subset in combinations(order, size):
                yield key_of(subset, self.n_features)

    def _restart_sweep(self) -> None:
        """Go on with the first pass that is unfinished. What was scored counts as swept, whoever chose it."""
        d = self.n_features
        trials, sizes = self.scored["trials"], self.scored["size"]
        has_scored_all = np.count_nonzero(sizes) == self.n_subsets
        whole_passes = int(trials[sizes > 0].min()) if has_scored_all else 0

        # These have had their turn in the unfinished pass. Those up to its first incomplete size count as swept.
        is_done = trials > whole_passes
        done = {self.scored.keys[row] for row in np.flatnonzero(is_done)}
        done_by_size = np.bincount(sizes[is_done], minlength=d + 1)
        incomplete_size = next(size for size in range(1, d + 1) if done_by_size[size] < comb(d, size))
        self.swept = whole_passes * self.n_subsets + int(done_by_size[1 : incomplete_size + 1].sum())

        sweep = self._sweep(self.sweep_order)
        first_pass = (next(sweep) for _ in range(self.n_subsets))  # too many for `islice` to count
        rest_of_pass = (key for key in first_pass if key not in done)
        self.sweep = chain(rest_of_pass, sweep)

    # The beginning and the end of a round

    def _begin(self, proposals: list[Proposal]) -> None:
        """Make these the round under way. A proposal with no parent is a move from the root."""
        self.masks = masks_of([key for key, _ in proposals], self.n_features)
        self.moves = self.masks.astype(float)
        self.nodes = np.full(len(proposals), ROOT)
        self.parent_rewards = np.zeros(len(proposals))
        self.rewards = []
        self.is_foreign = False

        parents = np.array([parent for _, parent in proposals], int)
        has_parent = parents != NONE
        records = self.scored.records[parents[has_parent]]
        self.moves[has_parent] -= self.scored.masks(parents[has_parent])
        self.nodes[has_parent] = records["node"]
        self.parent_rewards[has_parent] = records["total"] / records["trials"]

    def _begin_foreign(self, keys: list[bytes]) -> None:
        """Put another search's subsets first in this round. It keeps its length, so a later replay cuts it alike."""
        proposed = keys_of(self.masks)
        room = len(proposed) - len(keys)
        if self.exact:
            foreign = set(keys)
            proposed = [key for key in proposed if key not in foreign]
        kept = proposed[len(proposed) - room :]
        self._begin([(key, NONE) for key in keys + kept])
        self.is_foreign = True

    def _learn(self, rewards: np.ndarray) -> None:
        """Teach `gains` what this round's moves did.

        A reward of 0 is how people forbid a subset, say for its size, so it says nothing of the features moved.
        """
        is_informative = (self.parent_rewards > 0) & (rewards > 0) & self.moves.any(axis=1)
        if is_informative.any():
            changes = rewards - self.parent_rewards
            self.gains.learn(self.moves[is_informative], changes[is_informative])
