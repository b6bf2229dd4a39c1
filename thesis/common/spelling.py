"""Help with misspelt names."""

import difflib
from collections.abc import Iterable
from typing import Any


def nearest(name: str, names: Iterable[Any]) -> str:
    """A hint for a misspelt column name."""
    folded = {str(known).casefold(): str(known) for known in names}
    close = difflib.get_close_matches(name.casefold(), folded, 3, 0.5)
    listed = ", ".join(repr(folded[match]) for match in close or list(folded)[:10])
    return f"The nearest names are {listed}." if close else f"The first columns are {listed}."
