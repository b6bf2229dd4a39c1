"""A fingerprint of all the code that a function can reach. While it stays the same, so do the function's results."""

import hashlib
import os
import sys
import time
from functools import lru_cache, partial
from typing import Any

from thesis.common.home import source_files
from thesis.common.lazy import FIRST_IMPORT
from thesis.runner.definitions import Definitions, Name, Token
from thesis.runner.live import Speller

# These cannot change a result: data is held to a checksum however it was fetched, and an origin is no result.
_WITHOUT_EFFECT = {
    "thesis.data.downloads",
    "thesis.data.finding",
    "thesis.data.hosts",
    "thesis.common.files",
    "thesis.runner.origin",
}

LOADED = Definitions(source_files())  # what this process runs, whatever happens to the files later
# Unless it had loaded a module, and the file was saved, before the line above read it.
UNCERTAIN = {
    name
    for name, module in list(sys.modules.items())
    if name in LOADED and FIRST_IMPORT < os.path.getmtime(str(module.__file__)) <= time.time()
}
_latest = LOADED


def on_disk() -> Definitions:
    """The package's code as it is now."""
    global _latest
    if not _latest.is_current():
        _latest = Definitions(source_files())
    return _latest


def fingerprint(function: Any, definitions: Definitions = LOADED) -> str:
    """A digest of a function, and of the functions, classes and constants that it uses, however indirectly.

    Those of installed libraries count by name alone.
    """
    return _digest(tuple(Speller(definitions).tokens(function)), definitions)


def is_ours(function: Any) -> bool:
    """Whether a function, or the one that a partial wraps, is defined in this package."""
    return is_ours(function.func) if isinstance(function, partial) else getattr(function, "__module__", "") in LOADED


def reached(function: Any) -> list[Name]:
    """The package's definitions that go into a function's fingerprint."""
    return list(_numbered(tuple(Speller(LOADED).tokens(function)), LOADED))


def _numbered(tokens: tuple[Token, ...], definitions: Definitions) -> dict[Name, int]:
    """Definitions are numbered as they are met, so that renaming or moving one changes nothing."""
    numbers: dict[Name, int] = {}
    waiting = [token for token in tokens if isinstance(token, Name)]
    for name in waiting:
        if name not in numbers and name.module not in _WITHOUT_EFFECT:
            numbers[name] = len(numbers)
            waiting.extend(token for token in definitions.tokens(name) if isinstance(token, Name))
    return numbers


@lru_cache(maxsize=256)
def _digest(tokens: tuple[Token, ...], definitions: Definitions) -> str:
    numbers = _numbered(tokens, definitions)
    digest = hashlib.sha256()
    for part in (tokens, *map(definitions.tokens, numbers)):
        words = (f"#{numbers.get(token)}" if isinstance(token, Name) else token for token in part)
        digest.update(" ".join(words).encode() + b"\n")
    return digest.hexdigest()[:12]
