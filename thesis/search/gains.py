"""RAVE for moves: what holding each feature adds to the reward, learnt from every move that adds or drops it.

g-RAVE credits a feature with the whole reward, most of which the rest of the subset earned. Here it shares only the
change that its move made. Each gain is a normal belief, which a Kalman filter with no covariances updates.
"""

import numpy as np

# These four were chosen on the benchmark's development tables.
_MEMORY = 0.99  # of the running means: about the last hundred moves
_LARGEST = 3.0  # a change counts as at most this many usual ones, so that one collapse does not rule a feature out
_NOISE = 0.25  # the variance of what no gain explains, for each feature moved. A gain's own starts at 1
_DOUBT = 0.35  # the share of a belief's standard deviation with which it is drawn

_LEAST_SCALE = 1e-12  # never 0, so that tries still count among equal rewards
_LEAST_WEIGHT = 1e-9  # of a running mean, which is then 0 until it has seen a move
_MOST_FADE = 0.5  # of a belief in one round, however many moves it has


class _RunningMean:
    """A weighted mean, of one number or of an array, in which older moves count for less."""

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        self.total = np.zeros(shape)
        self.weight = np.full(shape, _LEAST_WEIGHT)

    def update(self, total: np.ndarray, weight: np.ndarray | int, n_moves: int) -> np.ndarray:
        """Take in the `total` and the `weight` of so many new moves, and return the mean."""
        remembered = _MEMORY**n_moves
        self.total = remembered * self.total + total
        self.weight = remembered * self.weight + weight + _LEAST_WEIGHT
        return self.total / self.weight


class Gains:
    """The `mean` and the `variance` of each feature's gain.

    Gains are in units of `scale`, the usual change for one feature moved, so the reward's range does not matter.
    """

    def __init__(self, n_features: int) -> None:
        self.mean = np.zeros(n_features)
        self.variance = np.ones(n_features)
        self.scale = _LEAST_SCALE
        self._root_of_change = _RunningMean()
        self._change_by_kind = _RunningMean((2,))  # on adding a feature, and on dropping one

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` plausible sets of gains. To act on one is Thompson sampling."""
        deviates = rng.standard_normal((count, len(self.mean)))
        return self.mean + _DOUBT * np.sqrt(self.variance) * deviates

    def learn(self, moves: np.ndarray, changes: np.ndarray) -> None:
        """Learn from the `changes` of the reward that some `moves` made.

        A row of `moves` holds 1 for each feature added, -1 for each one dropped, and otherwise 0.
        """
        moved = np.abs(moves)
        n_moved = moved.sum(axis=1)
        surprise = self._beyond_the_usual(moves, changes, n_moved) - moves @ self.mean

        # To each feature of a move, the uncertain gains of the others are more noise.
        variance_of_others = (moved @ self.variance) * (1 - 1 / n_moved)
        precision = 1 / (_NOISE * n_moved + variance_of_others)
        self.variance = 1 / (1 / self.variance + precision @ moved)
        self.mean += self.variance * ((precision * surprise) @ moves)
        self._fade(len(moves))

    def _beyond_the_usual(self, moves: np.ndarray, changes: np.ndarray, n_moved: np.ndarray) -> np.ndarray:
        """Update `scale`, and return in its units how much better each move did than the usual move of its kind.

        Near a good subset nearly every move loses, so a change means little by itself.
        """
        n_moves = len(moves)
        per_feature = changes / np.sqrt(n_moved)  # independent gains add up to the root of their number
        roots = np.sqrt(np.abs(per_feature))  # a few collapses do not rule a mean of roots
        usual_root = self._root_of_change.update(roots.sum(), n_moves, n_moves)
        self.scale = max(float(usual_root**2), _LEAST_SCALE)
        scaled = np.clip(per_feature / self.scale, -_LARGEST, _LARGEST)

        n_added = (moves > 0).sum(axis=1)
        n_dropped = (moves < 0).sum(axis=1)
        shares = np.c_[n_added, n_dropped] / n_moved[:, None]
        usual = self._change_by_kind.update(scaled @ shares, shares.sum(axis=0), n_moves)
        return (scaled - shares @ usual) * np.sqrt(n_moved)

    def _fade(self, n_moves: int) -> None:
        """A gain depends on the other features held, so a belief fades in about as many moves as there are features."""
        fade = min(n_moves / len(self.mean), _MOST_FADE)
        self.mean *= np.sqrt(1 - fade)
        self.variance += fade * (1 - self.variance)
