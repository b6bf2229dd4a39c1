"""Our variant of FUSE, which is sure to find the best subset in the end. Notebook 15 has the proof.

The tree is the thesis's, but an arm may drop a feature too. When the best value is backed up, and not the mean, a
descent ends at the best scored subset, so an iteration starts there. Its random phase is a move that `Gains` biases.
Subsets are proposed in rounds, which depend on earlier rounds alone, so that workers can score them side by side.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, count
from math import comb

import numpy as np

from thesis.compute.jit import compiled
from thesis.fuse.parameters import make_parameters
from thesis.fuse.search import Search
from thesis.fuse.steps import State, add_feature, update
from thesis.fuse.tree import ITERATIONS, NONE, ROOT, Tree, has_room, make_room, open_arm
from thesis.search.gains import Gains

ADD, DROP, SWAP = range(3)
VERSION = 1  # part of the keys of its studies' units, and so of their seeds
BATCH = 8  # subsets in a round. On the development tables, rounds of one were hardly better
_GROWTH, _MOST_CELLS = 100, 1 << 20  # a round grows to 1% of the iterations so far, while its arrays stay small
_STARTS, _LARGEST_START = 32, 128  # random subsets come first. Small ones did best, and moves can grow them
_ATTEMPTS = 6  # at finding new subsets by moves, each reaching further. The sweep gets the turns that are left
_TAIL = 0.5  # a move takes k or more features with a chance of about k^-0.5, as in Doerr and others' fast GA (2017)
_SUBSET = np.dtype([("node", int), ("size", int), ("trials", float), ("total", float), ("squares", float)])


@compiled
def _record(state: State, nodes: np.ndarray, flips: np.ndarray, masks: np.ndarray, rewards: np.ndarray) -> int:
    """Follow each row's `flips` from its node, stop, and back its reward up. Returns how many rows found room.

    Each of `nodes` becomes the node where its path stopped.
    """
    tree, episode, stop = state.tree, state.episode, masks.shape[1]
    for row in range(len(rewards)):
        if not has_room(tree, stop):
            return row
        size = length = 0
        for action in range(stop + 1):
            if action == stop or flips[row, action]:
                arm = np.int64(tree.arm_start[nodes[row]])
                end = arm + tree.arm_count[nodes[row]]
                while arm < end and tree.action[arm] != action:
                    arm += 1
                arm = arm if arm < end else open_arm(tree, nodes[row], action, stop)
                episode.nodes[length], episode.arms[length] = nodes[row], arm
                nodes[row], length = nodes[row] if action == stop else tree.child[arm], length + 1
            if action < stop and masks[row, action]:
                size = add_feature(episode, size, action)
        update(state, size, length, rewards[row])
    return len(rewards)


def _keys(masks: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1, bitorder="little")]


class ConsistentSearch(Search):
    """`waiting` lists the subsets to score next, and `tell` takes their rewards. A subset's key is its mask's bits."""

    patience = 30  # moves tried from a subset, which cost it one usual change of the reward
    ageing = 5  # usual changes that the oldest subset pays, so that the search drifts off a local optimum
    kinds: tuple[int, ...] = (ADD, DROP, SWAP)
    forced = 32  # at least one iteration in so many goes to the sweep
    repeated = 4  # with a noisy reward, one iteration in so many scores a promising subset again

    def __init__(self, n_features: int, seed: int, exact: bool = False, batch: int = BATCH) -> None:
        super().__init__(n_features, make_parameters(), seed, cache=0)
        self.exact, self.batch, self.generator = exact, batch, np.random.default_rng(seed)
        self.gains, self.scored = Gains(n_features), np.zeros(0, _SUBSET)
        self.keys: list[bytes] = []  # of the rows of `scored`
        self.rows: dict[bytes, int] = {}
        self.order = self.generator.permutation(n_features).tolist()
        self.sweep, self.swept = self._sweep(self.order), 0
        self._begin(self._propose())

    @property
    def waiting(self) -> list[np.ndarray]:
        """The rest of this round. It is empty only once an exact search has scored every subset."""
        return [mask.nonzero()[0] for mask in self.masks[len(self.rewards) :]]

    def tell(self, rewards: Sequence[float]) -> None:
        """Take the rewards of the first so many of `waiting`."""
        part, values = slice(len(self.rewards), len(self.rewards) + len(rewards)), np.array(rewards, float)
        masks, flips, nodes, done = self.masks[part], self.moves[part] != 0, self.nodes[part], 0
        while done < len(values):
            make_room(self._arrays, self.n_features)
            done += _record(self.state, nodes[done:], flips[done:], masks[done:], values[done:])
        keys = _keys(masks)
        self.keys += dict.fromkeys(key for key in keys if key not in self.rows)
        rows = [self.rows.setdefault(key, len(self.rows)) for key in keys]
        self.scored = np.concatenate([self.scored, np.zeros(len(self.rows) - len(self.scored), _SUBSET)])
        self.scored["node"][rows], self.scored["size"][rows] = nodes, masks.sum(axis=1)
        for field, power in (("trials", 0), ("total", 1), ("squares", 2)):
            np.add.at(self.scored[field], rows, values**power)
        self.rewards += rewards
        if len(self.rewards) == len(self.masks):
            self._learn(np.array(self.rewards))
            if self.foreign:  # the proposals that it replaced took turns of the sweep, and were never scored
                self._restart_sweep()
            self._begin(self._propose())

    def replay(self, tree: Tree) -> None:
        """Take over an earlier search's rewards. If it had this seed, the two are then in the same state."""
        while left := range(self.iterations, tree.used[ITERATIONS])[: max(len(self.masks), 1)]:
            masks = np.array([np.bincount(tree.subset(i), minlength=self.n_features) > 0 for i in left])
            if not np.array_equal(masks, self.masks[: len(left)]):
                self._begin_foreign(_keys(masks))
            self.tell(tree.reward[left].tolist())

    @property
    def path(self) -> list[int]:
        return self.ranking[: self._answer().sum()].tolist()

    @property
    def ranking(self) -> np.ndarray:
        """The answer's features, and then the others, by their gains."""
        order = super().ranking
        return order[np.lexsort([-self.gains.mean[order], ~self._answer()[order]])]

    def _answer(self) -> np.ndarray:
        """The mask of the scored subset with the best lower bound, and of equals the smallest."""
        mean, error = self._estimates()
        best = np.lexsort([self.scored["size"], np.sqrt(2 * np.log(max(len(mean), 1))) * error - mean])[:1]
        return self._masks([self.keys[row] for row in best] or [bytes((self.n_features + 7) // 8)])[0]

    def _masks(self, keys: Sequence[bytes]) -> np.ndarray:
        packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), (self.n_features + 7) // 8)
        return np.unpackbits(packed, axis=1, count=self.n_features, bitorder="little").view(bool)

    def _estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each scored subset's mean reward, and its standard error, from the spread of all repeated scores."""
        trials, total = self.scored["trials"], self.scored["total"]
        spread = max(np.sum(self.scored["squares"] - total * (total / trials)), 0)
        return total / trials, np.sqrt(spread / max(self.iterations - len(trials), 1) / trials)

    def _sweep(self, order: list[int]) -> Iterator[bytes]:
        """Every subset, from the smallest to the largest, again and again."""
        for turn in count():
            for subset in combinations(order, 1 + turn % len(order)):
                yield sum(1 << feature for feature in subset).to_bytes((len(order) + 7) // 8, "little")

    def _restart_sweep(self) -> None:
        """Go on with the first pass that is unfinished. What was scored counts as swept, whoever chose it."""
        d, subsets = self.n_features, 2**self.n_features - 1
        trials, sizes = self.scored["trials"], self.scored["size"]
        passes = int(trials[sizes > 0].min()) if np.count_nonzero(sizes) == subsets else 0
        ahead = {key for key, scores in zip(self.keys, trials, strict=True) if scores > passes}
        done = np.bincount(sizes[trials > passes], minlength=d + 1)
        unfinished = next(size for size in range(1, d + 1) if done[size] < comb(d, size))
        self.swept = passes * subsets + int(done[1 : unfinished + 1].sum())
        sweep = self._sweep(self.order)
        rest_of_pass = (key for _, key in zip(range(subsets), sweep, strict=False) if key not in ahead)
        self.sweep = chain(rest_of_pass, sweep)

    def _propose(self) -> list[tuple[bytes, int]]:
        """A round: the key of each subset, and the row of `scored` from which it was reached, or NONE.

        The sweep's share is set aside, and repeats take theirs. Moves then fill what they can, and the sweep the rest.
        """
        size = max(self.batch, min(self.iterations // _GROWTH, _MOST_CELLS // self.n_features))
        free = size - int(np.clip((self.iterations + size) // self.forced - self.swept, 0, size))
        mean, error = self._estimates()
        again = []
        if self.keys and not self.exact:
            repeats = min((self.iterations % self.repeated + size) // self.repeated, free)
            again = [(self.keys[row], row) for row in self._near_top(mean + error, repeats, size)]
        new, room = dict[bytes, int](), free - len(again)
        priority = self._priority(mean - error)
        for attempt in range(_ATTEMPTS):
            if len(new) < room:
                masks, rows = self._moved(priority, size, attempt) if self.iterations >= _STARTS else self._starts(size)
                for key, row in zip(_keys(masks), rows.tolist(), strict=True):
                    if len(new) < room and key not in self.rows and any(key):
                        new.setdefault(key, row)
        if self.exact:
            size = min(size, 2**self.n_features - 1 - len(self.keys))
        while len(new) + len(again) < size:
            if not self.exact:
                again.append((next(self.sweep), NONE))
            else:
                new[next(key for key in self.sweep if key not in self.rows and key not in new)] = NONE
            self.swept += 1
        return [*new.items(), *again]

    def _priority(self, values: np.ndarray) -> np.ndarray:
        """The bandit rule: a subset's value, less tolls for the iterations that left its node, and for its age."""
        tries = self.tree.visits[self.scored["node"]] - self.scored["trials"]
        return values - self.gains.scale * (tries / self.patience + np.linspace(self.ageing, 0, len(values)))

    def _near_top(self, values: np.ndarray, draws: int, among: int) -> np.ndarray:
        """Rows drawn from the first `among` by value, the i-th with a chance of about 1/i."""
        places = ((min(among, len(values)) + 1) ** self.generator.random(draws)).astype(int) - 1
        return np.argsort(-values, kind="stable")[places]

    def _starts(self, draws: int) -> tuple[np.ndarray, np.ndarray]:
        sizes = (min(self.n_features, _LARGEST_START) + 1) ** self.generator.random((draws, 1))
        return self.generator.permuted(np.arange(1, self.n_features + 1) <= sizes, axis=1), np.full(draws, NONE)

    def _moved(self, priority: np.ndarray, draws: int, attempt: int) -> tuple[np.ndarray, np.ndarray]:
        """Add the k absent features whose drawn gains are largest, or drop the k held ones with the least, or both."""
        rng, rows = self.generator, self._near_top(priority, draws, draws // 4 + 1 + attempt)
        held, gains = self._masks([self.keys[row] for row in rows]), self.gains.draw(draws, rng)
        kind = rng.choice(self.kinds, draws)
        # A wide table's few useful features are found sooner in groups, so even a small subset may gain √d at once.
        most = self.scored["size"][rows] + 1 + np.sqrt(self.n_features) * (kind == ADD)
        k = (1 - rng.random(draws) * (1 - most**-_TAIL)) ** (-1 / _TAIL)
        k = np.minimum(k.astype(int) + attempt // 2, self.n_features)
        masks = held.copy()
        for side, keenness, allowed in ((~held, -gains, kind != DROP), (held, gains, kind != ADD)):
            last = np.sort(np.where(side, keenness, np.inf))[np.arange(draws), k - 1]
            masks ^= side & (keenness <= last[:, None]) & allowed[:, None]
        return masks, rows

    def _begin(self, proposals: list[tuple[bytes, int]]) -> None:
        """Note each proposal's move, its first node, and the reward before it. One from nowhere starts at the root."""
        self.masks, self.rewards, self.foreign = self._masks([key for key, _ in proposals]), list[float](), False
        rows = np.array([row for _, row in proposals], int)
        known = rows != NONE
        parents = self.scored[rows[known]]
        self.moves, self.nodes, self.before = self.masks.astype(float), np.full(len(known), ROOT), np.zeros(len(known))
        self.moves[known] -= self._masks([self.keys[row] for row in rows[known]])
        self.nodes[known], self.before[known] = parents["node"], parents["total"] / parents["trials"]

    def _begin_foreign(self, keys: list[bytes]) -> None:
        """Start this round with another search's subsets. It keeps its length, so a later replay cuts it alike."""
        scored = set(keys) if self.exact else set()
        own = [key for key in _keys(self.masks) if key not in scored]
        room = len(self.masks) - len(keys)
        self._begin([(key, NONE) for key in keys + own[len(own) - room :]])
        self.foreign = True

    def _learn(self, rewards: np.ndarray) -> None:
        """A reward of 0 is how people forbid a subset, say for its size, so it says nothing of the features moved."""
        if (moved := (self.before > 0) & (rewards > 0) & self.moves.any(axis=1)).any():
            self.gains.learn(self.moves[moved], (rewards - self.before)[moved])
