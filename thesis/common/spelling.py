"""Users' names in messages: hints for misspelt ones, and a safe way to show any."""

import difflib
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any

_MAX_COMPARED = 20_000  # difflib takes about a second for this many names
_MAX_LENGTH = 100  # characters of a name that are compared and shown
_MIN_SIMILARITY = 0.5  # difflib's ratio, from 0 to 1, for a name to count as near
_NEAREST_SHOWN = 3
_FIRST_SHOWN = 10  # if no name is near
_CONTROL_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")  # controls, surrogates, and separators of lines and of paragraphs
_DIRECTION_MARKS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # they reorder the text around them


def nearest(name: str, names: Iterable[Any]) -> str:
    """A hint for a misspelt column name: the nearest of `names` in any case, or else the first few."""
    by_folded = {}
    for known in map(str, islice(names, _MAX_COMPARED)):
        by_folded[known.casefold()[:_MAX_LENGTH]] = known[:_MAX_LENGTH]
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=_NEAREST_SHOWN, cutoff=_MIN_SIMILARITY)
    if matches:
        return f"The nearest names are {_quoted(by_folded[match] for match in matches)}."
    return f"The first columns are {_quoted(islice(by_folded.values(), _FIRST_SHOWN))}."


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(repr(name) for name in names)


def escape_controls(text: str) -> str:
    r"""The text with its control characters spelled out, as in `\x1b`, so that no terminal or page obeys them."""
    if text.isprintable():
        return text
    return "".join(_escape_if_control(character) for character in text)


def _escape_if_control(character: str) -> str:
    if unicodedata.category(character) in _CONTROL_CATEGORIES or character in _DIRECTION_MARKS:
        return character.encode("unicode_escape").decode()
    return character
