"""Column names: tidying them, telling repeated ones apart, and finding the ones that a user means."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from thesis.common.spelling import nearest
from thesis.tables.errors import NoColumnError, TableError

NATIVE = "\x01"  # marks a cell that its file holds as a number, so that no locale is read into it
_INVISIBLE = dict.fromkeys(map(ord, NATIVE + "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))  # as `translate` drops them


def tidy(text: Any) -> str:
    """The text as a reader sees it: one form of each accent, single spaces, nothing invisible."""
    text = str(text)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def exact_matches(name: str, names: Sequence[str]) -> list[str]:
    """The columns with this name or, failing that, those that differ from it by case only."""
    name = tidy(name)
    same = [known for known in names if known == name]
    if same:
        return same
    folded = name.casefold()
    return [known for known in names if known.casefold() == folded]


def pattern_matches(pattern: str, names: Sequence[str]) -> list[str]:
    """The columns that a shell pattern, such as `call*`, stands for."""
    if not re.search(r"[*?\[]", pattern):
        return []
    expression = re.compile(fnmatch.translate(tidy(pattern)), re.IGNORECASE)
    return list(filter(expression.match, names))


def column_named(name: str, names: Iterable[str]) -> str:
    """The one column that a user means by `name`."""
    names = list(names)
    found = exact_matches(name, names)
    if not found:
        raise NoColumnError(f"There is no column {tidy(name)!r}. {nearest(tidy(name), names)}", tidy(name))
    if len(found) > 1:
        raise TableError(f"{len(found)} columns are named {tidy(name)!r}. Rename all but the one that you mean.")
    return found[0]


def _first_free_number(stem: str, number: int, taken: set[str]) -> int:
    while f"{stem} ({number})" in taken:
        number += 1
    return number


def distinct(names: Sequence[str]) -> list[str]:
    """The names with repeats numbered, as in `dose (2)`, and empty ones called by their position."""
    taken = set(names)
    copies = Counter[str]()  # how often each name has been seen, or the last number that it was given
    result = []
    for position, name in enumerate(names, 1):
        copies[name] += 1
        if name and copies[name] == 1:
            result.append(name)
            continue
        stem = name or f"unnamed {position}"
        new_name = stem
        if stem in taken:
            copies[stem] = _first_free_number(stem, max(copies[stem], 2), taken)
            new_name = f"{stem} ({copies[stem]})"
        taken.add(new_name)
        result.append(new_name)
    return result
