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


class Gains:
    """Gains are in units of `scale`, the usual change for one feature moved, so the reward's range does not matter."""

    def __init__(self, n_features: int) -> None:
        self.mean, self.variance = np.zeros(n_features), np.ones(n_features)
        self.scale = 1e-12  # never 0, so that tries still count among equal rewards
        self._sums, self._weights = np.zeros(3), np.full(3, 1e-9)  # of the changes: their size, on adding, on dropping

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` plausible sets of gains. To act on one is Thompson sampling."""
        return self.mean + _DOUBT * np.sqrt(self.variance) * rng.standard_normal((count, len(self.mean)))

    def learn(self, moves: np.ndarray, changes: np.ndarray) -> None:
        """A row of `moves` holds 1 for each feature added and -1 for each one dropped."""
        moved = np.abs(moves)
        count = moved.sum(axis=1)
        changes = changes / np.sqrt(count)
        sides = np.c_[(moves > 0).sum(axis=1), (moves < 0).sum(axis=1)] / count[:, None]
        self._sums *= _MEMORY ** len(moves)
        self._weights = _MEMORY ** len(moves) * self._weights + np.r_[len(moves), sides.sum(axis=0)] + 1e-9
        self._sums[0] += np.sqrt(np.abs(changes)).sum()  # a mean of roots, which a few collapses do not rule
        self.scale = max((self._sums[0] / self._weights[0]) ** 2, 1e-12)
        changes = np.clip(changes / self.scale, -_LARGEST, _LARGEST)
        self._sums[1:] += changes @ sides
        # Near a good subset nearly every move loses, so a feature is judged against the usual move of its kind.
        surprise = (changes - sides @ (self._sums / self._weights)[1:]) * np.sqrt(count) - moves @ self.mean
        precision = 1 / (_NOISE * count + (moved @ self.variance) * (1 - 1 / count))
        self.variance = 1 / (1 / self.variance + precision @ moved)
        self.mean += self.variance * ((precision * surprise) @ moves)
        # A gain depends on the other features held, so a belief fades in about as many moves as there are features.
        fade = min(len(moves) / len(self.mean), 0.5)
        self.mean *= np.sqrt(1 - fade)
        self.variance += fade * (1 - self.variance)
