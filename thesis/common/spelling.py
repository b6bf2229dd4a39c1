"""Users' names in messages: hints for misspelt ones, and a safe way to show any."""

import difflib
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any

_MAX_COMPARED = 20_000  # difflib takes about a second for this many names
_DIRECTION_MARKS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # they reorder the text around them


def nearest(name: str, names: Iterable[Any]) -> str:
    """A hint for a misspelt column name."""
    folded = {str(known).casefold()[:100]: str(known)[:100] for known in islice(names, _MAX_COMPARED)}
    close = difflib.get_close_matches(name.casefold(), folded, 3, 0.5)
    listed = ", ".join(repr(folded[match]) for match in close or list(folded)[:10])
    return f"The nearest names are {listed}." if close else f"The first columns are {listed}."


def escape_controls(text: str) -> str:
    r"""The text with its control characters spelled out, as in `\x1b`, so that no terminal or page obeys them."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if _is_control(letter) else letter for letter in text)


def _is_control(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in _DIRECTION_MARKS
