"""A digest of a fit's data, by which a warm start knows it again, under any version of Python."""

import pickle
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

_PROTOCOLS = (4, 5)  # pickle's default up to Python 3.13, and from 3.14


class _Hasher(NumpyHasher):
    """`joblib.hash`, which pickles a dtype by the default protocol, with that protocol given."""

    def __init__(self, protocol: int) -> None:
        super().__init__()
        self.dtype_protocol = protocol

    def save(self, obj: Any) -> None:
        if isinstance(obj, np.dtype):
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(obj, self.dtype_protocol))
        else:
            super().save(obj)


def fingerprints(data: list[Any]) -> list[str]:
    """The first is the one to store. Unversioned pickles hold `joblib.hash`, which may be either."""
    return [_Hasher(protocol).hash(data) for protocol in _PROTOCOLS]
