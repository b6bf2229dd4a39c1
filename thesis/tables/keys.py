"""Find the column in a file of data, and that in a file of labels, which identify the same samples."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from thesis.common.schema import level_name
from thesis.tables.errors import TableError, listed
from thesis.tables.names import column_named, exact_matches
from thesis.tables.request import ReadRequest
from thesis.tables.roles import Contents

_SEARCHED_COLUMNS = 20  # an identifier that has another name in each file is sought among the first columns
_EXAMPLES = 3  # of a column's values, in a message
_TWINS_BY_CHANCE = 0.2  # of the keys without a match: so many may differ from another only by case or zeros


class KeyColumns(NamedTuple):
    in_data: str
    in_labels: str


class _Merit(NamedTuple):
    """How well a pair of columns would join the files. Merits compare field by field, so row counters come last."""

    plausible: bool
    mostly_shared_text: bool = False
    same_name: bool = False
    n_shared: int = 0


def as_keys(column: pd.Series) -> pd.Series:
    """Keys as text. Programs write 7 as 7.0 in a column that has a blank, and that is still the key 7."""
    places, keys = pd.factorize(column)
    text = pd.Series(map(str, keys), dtype=object).str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return pd.Series(text.reindex(places).to_numpy(object), column.index, object)


class Twins(NamedTuple):
    """Keys that would find a match but for case, blanks or leading zeros."""

    number: int
    key: tuple[object, ...]  # the first of them
    twin: tuple[object, ...]


def twin_keys(lost: pd.DataFrame, known: pd.DataFrame) -> Twins | None:
    """The twins that the `lost` keys have among the `known` ones, if they are more than chance would give."""
    lost, known = lost.drop_duplicates(), known.drop_duplicates()
    if lost.empty:
        return None
    # Case is part of a key if it tells two of the known ones apart.
    has_case = len(set(_plainly(known, has_case=False))) < len(set(_plainly(known, has_case=True)))
    twin_of = dict(zip(_plainly(known, has_case), known.itertuples(index=False, name=None), strict=True))
    keys = zip(_plainly(lost, has_case), lost.itertuples(index=False, name=None), strict=True)
    pairs = [(key, twin_of[plain]) for plain, key in keys if plain in twin_of]
    if len(pairs) <= _TWINS_BY_CHANCE * min(len(lost), len(known)):
        return None
    return Twins(len(pairs), *pairs[0])


def _plainly(keys: pd.DataFrame, has_case: bool) -> Iterator[tuple[str, ...]]:
    columns = [[plain_level(key, has_case) for key in column.tolist()] for _, column in keys.items()]
    return zip(*columns, strict=True)


def plain_level(value: object, has_case: bool = False) -> str:
    """A key or a level without the blanks and the leading zeros that a spreadsheet may take from it."""
    name = level_name(value).lstrip("0")
    return name if has_case else name.casefold()


def written_keys(contents: Contents, name: str) -> pd.Series:
    """A column as it is written, with NaN where it is empty."""
    keys = as_keys(pd.Series(list(contents.written(name)), dtype=object))
    return keys.mask(keys == "")


def _candidate_names(contents: Contents, other: Contents, given: str | None, target: str | None) -> list[str]:
    """The columns of one file that may join it to the other."""
    names = [name for name in contents.frame.columns if name != target]
    if given is not None:
        return [column_named(given, names)]
    if contents.identifier:
        return [contents.identifier]
    if exact_matches("IID", names) and exact_matches("IID", list(other.frame)):  # as PLINK calls a person
        return [column_named("IID", names)]
    other_names = {name.casefold() for name in other.frame.columns}
    shared = [name for name in names if name.casefold() in other_names]
    return list(dict.fromkeys(shared[:_SEARCHED_COLUMNS] + names[:_SEARCHED_COLUMNS]))


def _candidates(contents: Contents, other: Contents, given: str | None, target: str | None) -> dict[str, set[str]]:
    """The same columns, each with its values."""
    names = _candidate_names(contents, other, given, target)
    return {name: set(written_keys(contents, name).dropna()) for name in names}


def key_columns(data: Contents, labels: Contents, request: ReadRequest) -> KeyColumns:
    """The pair of columns that shares most values. Text and equal names come first, and row counters last."""
    data_keys = _candidates(data, labels, request.id, labels.roles.target)
    label_keys = _candidates(labels, data, request.labels_id, labels.roles.target)
    if not data_keys or not label_keys:
        raise TableError("--labels needs a column of identifiers in each file.")
    first = data.frame.columns[0]
    if first not in data_keys:
        first = next(iter(data_keys))

    def merit(pair: KeyColumns) -> _Merit:
        n_shared = len(data_keys[pair.in_data] & label_keys[pair.in_labels])
        tells_labels_apart = len(label_keys[pair.in_labels]) > len(labels.frame) / 2
        same_name = pair.in_data.casefold() == pair.in_labels.casefold() and not pair.in_data.startswith("unnamed ")
        is_text = data.frame[pair.in_data].dtype.kind == "O"
        looks_like_key = same_name or is_text or pair.in_data == first
        if not (n_shared and tells_labels_apart and looks_like_key):
            return _Merit(plausible=False, n_shared=n_shared)
        mostly_shared_text = is_text and n_shared > len(data_keys[pair.in_data]) / 2
        return _Merit(plausible=True, mostly_shared_text=mostly_shared_text, same_name=same_name, n_shared=n_shared)

    pairs = [KeyColumns(*names) for names in product(data_keys, label_keys)]
    best = max(pairs, key=merit)
    best_merit = merit(best)
    if best_merit.plausible or (len(pairs) == 1 and best_merit.n_shared):
        return best

    first_of_labels = next(iter(label_keys))
    data_examples = listed(sorted(data_keys[first]), _EXAMPLES)
    label_examples = listed(sorted(label_keys[first_of_labels]), _EXAMPLES)
    raise TableError(
        f"The files share no identifiers: {first!r} holds {data_examples}, "
        f"and the labels' {first_of_labels!r} holds {label_examples}. "
        "Name the columns with --id and --labels-id, or give --transpose if the samples are in columns."
    )
