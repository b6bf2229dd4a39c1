"""Records that were loaded twice. If only some rows' were, a count would tell those rows from the others.

Equal records are ordinary, as when a customer buys one thing twice. So they are refused only if they share an
identifier, if they stand in a block, or if far more rows have all their records repeated than chance would give.
"""

import numpy as np
import pandas as pd
from scipy.stats import poisson

from thesis.common import identifiers
from thesis.tools.construction import keys
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.record_names import numbers_records

_MOST_RECORDS = 200_000  # that are examined
_FAR_MORE = 3  # times as many as by chance
_OFTEN = 0.25  # of the records, or of the rows
_LEVEL = 1e-6  # the chance that so many rows repeat as wholes by luck


def refuse_repeats(tables: JoinedTables) -> None:
    for table in tables.layout.queried[1:]:
        step = 1 + tables.count_records(table) // _MOST_RECORDS
        sample = tables.take(np.arange(0, len(tables), step))
        records = tables.frames[table].iloc[np.unique(sample.locate(table).positions[table])]
        counters = [name for name in tables.types[table] if _is_new_counter(tables, table, name, records[name])]
        records = records.drop(columns=counters)
        key = list(tables.layout.links[table].key)
        owners, contents = _hashes(records[key]), _hashes(records.drop(columns=key))
        is_copy = _are_copies(owners, contents)
        if not is_copy.any():
            continue

        identifier = _identifier(records[~is_copy].drop(columns=key))
        if identifier or _repeat_as_wholes(owners, contents) or _repeat_in_a_block(owners, contents):
            sign = f"with the same {identifier!r}" if identifier else "as if a part of the table had been added again"
            raise ValueError(
                f"{is_copy.sum():,} of {len(records):,} records of {table!r} are repeated, {sign}, as for the keys "
                f"{keys.some_of(records[key][is_copy])}. If they were loaded twice, drop the copies, as "
                "drop_duplicates does. If they are true repeats, add a column that numbers the copies of each."
            )


def _is_new_counter(tables: JoinedTables, table: str, name: str, column: pd.Series) -> bool:
    """Whether a column numbers the lines as they are now, and so tells a copy from its original."""
    is_row_name = name in identifiers.ROW_NAMES or name == "index"
    return column.is_unique and (is_row_name or numbers_records(tables, table, name))


def _hashes(records: pd.DataFrame) -> np.ndarray:
    hashes = np.zeros(len(records), np.uint64)
    for _, column in records.items():
        hashes = pd.util.hash_array(hashes) + pd.util.hash_array(pd.factorize(column)[0])
    return hashes


def _are_copies(owners: np.ndarray, contents: np.ndarray) -> np.ndarray:
    return pd.DataFrame({"owner": owners, "content": contents}).duplicated().to_numpy()


def _repeat_in_a_block(owners: np.ndarray, contents: np.ndarray) -> bool:
    """Whether the copies of many rows' records stand together, as they do when an export overlaps the one before."""

    def most_rows_in_a_run(contents: np.ndarray) -> int:
        is_copy = _are_copies(owners, contents)
        runs = np.cumsum(~is_copy)[is_copy]
        return int(pd.Series(owners[is_copy]).groupby(runs).nunique().to_numpy().max(initial=0))

    if len(np.unique(contents)) <= len(np.unique(owners)) / 2:  # a row may then just keep to its habit
        return False
    by_chance = most_rows_in_a_run(np.random.default_rng(0).permutation(contents))
    return most_rows_in_a_run(contents) > identifiers.LEAST_TELLING + _FAR_MORE * by_chance


def _identifier(distinct: pd.DataFrame) -> str | None:
    """A column with the name of an identifier, in which the distinct records all differ."""
    for name, column in distinct.items():
        is_named = identifiers.may_name_subjects(str(name)) and not identifiers.is_of_persons(str(name))
        if is_named and column.nunique() == len(column) >= identifiers.LEAST_TELLING:
            return str(name)
    return None


def _repeat_as_wholes(owners: np.ndarray, contents: np.ndarray) -> bool:
    """Whether too many rows have each of their distinct records twice, or all of them thrice.

    Chance is judged in two ways. Records of few kinds repeat anyway, as they do when dealt to the rows at random.
    Others may each repeat for a reason of their own, as often as they do beside one that is not repeated.
    Where that is often, as among the atoms of molecules, some rows may well be symmetric, so it takes many.
    """
    dealt = np.random.default_rng(0).permutation(contents)
    for times in (2, 3):
        n_fitting, n_others = _count_fitting(owners, contents, times)
        n_distinct = n_fitting + n_others
        n_beside = np.where(n_others > 1, n_distinct, n_fitting * n_others).sum()
        chance = (n_fitting[n_others > 0].sum() + 1) / (n_beside + times)
        expected = max(np.sum(chance**n_distinct), np.sum(_count_fitting(owners, dealt, times)[1] == 0))
        observed = np.sum(n_others == 0)
        could_be_symmetry = chance > _OFTEN and observed < _OFTEN * len(n_distinct)
        if not could_be_symmetry and observed > _FAR_MORE * expected and poisson.sf(observed - 1, expected) < _LEVEL:
            return True
    return False


def _count_fitting(owners: np.ndarray, contents: np.ndarray, times: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row with several distinct records: how many of those come a multiple of `times`, and how many not."""
    counts = pd.Series(contents).groupby([owners, contents]).size()
    by_row = (counts % times == 0).groupby(level=0).agg(["sum", "size"])
    n_fitting, n_distinct = by_row[by_row["size"] > 1].to_numpy(np.int64).T
    return n_fitting, n_distinct - n_fitting
