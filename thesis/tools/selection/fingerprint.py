"""A digest of a fit's data, by which a warm start knows it again, under any version of Python."""

import pickle
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher


class _FixedProtocolHasher(NumpyHasher):
    """The hasher of `joblib.hash`, with a fixed protocol for pickling dtypes.

    joblib uses pickle's default protocol, which differs between versions of Python, and so does its digest.
    """

    def __init__(self, protocol: int) -> None:
        super().__init__()
        self.dtype_protocol = protocol

    def save(self, obj: Any) -> None:
        if isinstance(obj, np.dtype):
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(obj, self.dtype_protocol))
        else:
            super().save(obj)


def fingerprint(data: list[Any], protocol: int = 4) -> str:
    """Stored selectors hold this digest, so it must never change."""
    return _FixedProtocolHasher(protocol).hash(data)
