"""The only place that tells whether a column's values name things, rather than measure them.

There are three questions, and each asks for as much evidence as its consequence deserves.

- Does the column identify the rows, or their subjects? The reader then sets it aside.
- Does it number the rows? The selectors then set it aside, unless it is included.
- Are its whole numbers codes, as those of accounts are? The constructor then takes them for a category.
"""

import re

import numpy as np


def _name_pattern(*words: str) -> re.Pattern[str]:
    """For a name that ends in one of the words, or has "id" as in `id_patient` or `patientId`."""
    return re.compile(rf"(?i:(^|[\W_])({'|'.join(words)})$|^id[\W_])|[a-z](Id|ID)$")


_IDENTIFIER_NAME = _name_pattern("id", "uuid", "guid", "identifier")
_CODE_NAME = _name_pattern("id", "key", "code", "zip", "postcode", "phone")
_COUNTER_NAME = re.compile(r"(?i)^(unnamed|index$|row$|#$)|(^|[\W_])(no|nr|number|key|code|barcode)\.?$")
_PERSONS = "patient|subject|participant|person|individual|donor|animal|mouse|student|customer|client|user"
_PERSON_NAME = re.compile(rf"(?i)^({_PERSONS})[\W_]?(id|no|nr|number|code|name)?$")
_TIMES = "t|time|timestamp|step|timestep|period|second|minute|hour|day|week|month|quarter|year|epoch|cycle"
_TIME_NAME = re.compile(rf"(?i)^({_TIMES})s?$|(^|[\W_])time($|[\W_])")
_AGE_NAME = re.compile(r"(?i)(^|[\W_])age($|[\W_])")
_PLACEHOLDER = re.compile(r"[A-Za-z]?_?\d*")  # a name such as 0, X or V1
ROW_NAMES = ("unnamed 1", "Unnamed: 0")  # the column of row names that R and pandas write

_NEARLY_ALL = 0.9  # of the rows: text with more distinct values than this names them
_FEW_ROWS = 10  # in fewer, values may well differ by chance
_COUNTER_SPAN = 1.2  # a counter spans at most this many values for each row, since some rows may have been deleted
_SPLIT_COUNTER_SPAN = 1.6  # and this many, once a third of its rows have been kept for a test
_FIRST_NUMBERS = 5  # of which such a split leaves one
LEAST_SUBJECTS = 8  # a column with fewer values names kinds of person, not persons
_EVEN_PACE = 0.995  # the correlation of a counter with the position. That of sorted Gaussian values is 0.98
_FLAG_VALUES = 2  # a column with no more values is a flag, whatever its name
LEAST_TELLING = 20  # values; with fewer, any column may look like an identifier or a code
_CODE_DIGITS = 8  # of an account or telephone number, at least
_CODE_SHARE = 0.7  # of a code's values have one length, and do not end in 0. Random digits give 0.81


def are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and not (values % 1).any())


def nearly_all_differ(n_distinct: int, n_rows: int) -> bool:
    return n_distinct > _NEARLY_ALL * n_rows


def _is_named_as_identifier(name: str, n_distinct: int) -> bool:
    return n_distinct > _FLAG_VALUES and _IDENTIFIER_NAME.search(name) is not None


def _differ_beyond_chance(name: str, n_distinct: int) -> bool:
    return n_distinct >= _FEW_ROWS or name in ROW_NAMES


def text_identifies(name: str, n_distinct: int, n_present: int) -> bool:
    """Whether a column of text names the rows or their subjects: by its name, or since it hardly ever repeats."""
    if nearly_all_differ(n_distinct, n_present) and _differ_beyond_chance(name, n_distinct):
        return True
    return _is_named_as_identifier(name, n_distinct)


def numbers_may_identify(name: str, low: float, high: float, n_present: int) -> bool:
    """Whether the name or the range of a column suggests an identifier. It spares most columns a closer look."""
    if not n_present or low % 1 != 0:
        return False
    span = high - low
    has_room_for_each_row = span >= n_present - 1
    if has_room_for_each_row and (span < _COUNTER_SPAN * n_present or _COUNTER_NAME.search(name)):
        return True
    return _IDENTIFIER_NAME.search(name) is not None


def numbers_identify(name: str, values: np.ndarray) -> bool:
    """Whether a column that `numbers_may_identify` counts the rows, or names their subjects. NaN is missing."""
    values = values[~np.isnan(values)]
    if not are_whole(values):
        return False
    n_distinct = len(np.unique(values))
    if _is_named_as_identifier(name, n_distinct):
        return True
    is_measure = is_of_time(name) or _AGE_NAME.search(name)  # a few years or ages may all differ, and leave no gap
    if is_measure and not counts_from_the_start(values):
        return False
    return n_distinct == len(values) and _differ_beyond_chance(name, n_distinct)


def words_of(name: str) -> list[str]:
    """The words of a name such as `dateLastLogin` or `END_DATE`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def has_word(name: str, pattern: re.Pattern[str]) -> bool:
    """Whether the pattern matches one of the name's words, whole."""
    return any(map(pattern.fullmatch, words_of(name)))


def is_named_as_code(name: str) -> bool:
    return _CODE_NAME.search(name) is not None


def is_of_persons(name: str) -> bool:
    return _PERSON_NAME.search(name) is not None


def is_of_time(name: str) -> bool:
    return _TIME_NAME.search(name) is not None


def is_surely_named(name: str) -> bool:
    """Whether a column's name is that of an identifier or a person."""
    return name in ROW_NAMES or is_of_persons(name) or _IDENTIFIER_NAME.search(name) is not None


def may_name_subjects(name: str) -> bool:
    """A code, as of a diagnosis, names a kind."""
    return is_suggested_by(name) and not name.lower().endswith("code")


def is_suggested_by(name: str) -> bool:
    """Whether a column's name is that of an identifier, a counter or a person."""
    return is_surely_named(name) or _COUNTER_NAME.search(name) is not None


def may_start_counters(head: np.ndarray, n_rows: int) -> np.ndarray:
    """For each column of a table's first rows, whether all of its `n_rows` might be a counter."""
    with np.errstate(invalid="ignore"):
        n_repeats = (np.diff(np.sort(head, axis=0), axis=0) < 1).sum(axis=0)
        never_turn_back = np.abs(np.nansum(np.sign(np.diff(head, axis=0)), axis=0)) >= len(head) - 3
        is_narrow = np.fmax.reduce(head) - np.fmin.reduce(head) < _SPLIT_COUNTER_SPAN * n_rows
    return (n_repeats <= 1) & (never_turn_back | is_narrow)


def counts_from_the_start(values: np.ndarray) -> bool:
    """Whether these distinct values are whole numbers from 0 or 1, or most of those, as after a split of the rows."""
    starts_early = 0 <= values.min() <= _FIRST_NUMBERS
    return are_whole(values) and starts_early and values.max() < _SPLIT_COUNTER_SPAN * len(values)


def is_row_number(name: str, values: np.ndarray) -> bool:
    """Whether a column counts from the start, and is no time step; nor a rank, which has a name and is in no order."""
    has_telling_name = not (is_suggested_by(name) or _PLACEHOLDER.fullmatch(name))
    may_be_rank = has_telling_name and not _never_turn_back(values)
    return counts_from_the_start(values) and not is_of_time(name) and not may_be_rank


def _never_turn_back(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def runs_like_a_counter(values: np.ndarray) -> bool:
    """Whether these distinct values are whole numbers that leave few gaps, or that never turn back.

    A measurement by which the rows are sorted never turns back either, but its steps grow in its tails.
    """
    if not are_whole(values):
        return False
    if np.ptp(values) < _SPLIT_COUNTER_SPAN * len(values):
        return True
    is_even = abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > _EVEN_PACE
    return bool(_never_turn_back(values) and (is_even or np.median(np.abs(np.diff(values))) == 1))


def may_be_codes(name: str, largest: float) -> bool:
    """Whether the name or the largest magnitude of a column suggests codes. It spares most columns a closer look."""
    return largest >= 10 ** (_CODE_DIGITS - 1) or is_named_as_code(name)


def are_codes(name: str, values: np.ndarray) -> bool:
    """Whether whole numbers name things: by the column's name, or since most are long and of one length."""
    values = np.abs(values[np.isfinite(values)])
    if not len(values):
        return False
    if is_named_as_code(name):
        return are_whole(values)
    if values.max() < 10 ** (_CODE_DIGITS - 1) or not are_whole(values):
        return False
    distinct = np.unique(values[values > 0])
    unrounded = distinct[distinct % 10 > 0]
    lengths = np.log10(unrounded).astype(int) + 1
    n_alike = np.bincount(lengths)[_CODE_DIGITS:].max(initial=0)
    return bool(len(distinct) >= LEAST_TELLING and n_alike >= _CODE_SHARE * len(distinct))
