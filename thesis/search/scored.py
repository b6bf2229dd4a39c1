"""The subsets that the consistent search has scored, and what their rewards say.

A subset has two forms. Its *mask* has a boolean for each feature. Its *key* is those bits as hashable bytes.
"""

from collections.abc import Iterable, Sequence

import numpy as np

_RECORD = np.dtype(
    [
        ("node", int),  # its node in the tree
        ("size", int),  # its number of features
        ("trials", float),  # how often it was scored
        ("total", float),  # the sum of its rewards
        ("squares", float),  # and of their squares
    ]
)


def _key_length(n_features: int) -> int:
    return (n_features + 7) // 8


def key_of(subset: Iterable[int], n_features: int) -> bytes:
    bits = sum(1 << feature for feature in subset)
    return bits.to_bytes(_key_length(n_features), "little")


def keys_of(masks: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.packbits(masks, axis=1, bitorder="little")]


def masks_of(keys: Sequence[bytes], n_features: int) -> np.ndarray:
    packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), _key_length(n_features))
    return np.unpackbits(packed, axis=1, count=n_features, bitorder="little").view(bool)


class ScoredSubsets:
    """A table with a row for each distinct subset, in the order in which they were first scored."""

    def __init__(self, n_features: int) -> None:
        self.n_features = n_features
        self.records = np.zeros(0, _RECORD)
        self.keys: list[bytes] = []
        self.row_of_key: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, field: str) -> np.ndarray:
        """One field of every subset's record."""
        return self.records[field]

    def masks(self, rows: Iterable[int]) -> np.ndarray:
        return masks_of([self.keys[row] for row in rows], self.n_features)

    def add(self, masks: np.ndarray, nodes: np.ndarray, rewards: np.ndarray) -> None:
        """Count a reward for each of some subsets, which may be known already, or occur twice."""
        rows = []
        for key in keys_of(masks):
            if key not in self.row_of_key:
                self.row_of_key[key] = len(self.keys)
                self.keys.append(key)
            rows.append(self.row_of_key[key])
        new_records = np.zeros(len(self.keys) - len(self.records), _RECORD)
        self.records = np.concatenate([self.records, new_records])

        self["node"][rows] = nodes
        self["size"][rows] = masks.sum(axis=1)
        np.add.at(self["trials"], rows, 1.0)
        np.add.at(self["total"], rows, rewards)
        np.add.at(self["squares"], rows, rewards**2)

    def estimates(self, n_rewards: int) -> tuple[np.ndarray, np.ndarray]:
        """Each subset's mean reward and its standard error, once there have been `n_rewards` in all.

        The noise is taken to be the same for every subset, and is estimated from all the repeated scores.
        """
        trials, total = self["trials"], self["total"]
        mean = total / trials
        sum_of_squares = max(np.sum(self["squares"] - total * mean), 0)
        n_repeats = n_rewards - len(self)
        noise_variance = sum_of_squares / max(n_repeats, 1)
        return mean, np.sqrt(noise_variance / trials)
