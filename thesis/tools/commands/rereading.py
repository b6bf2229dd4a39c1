"""New files, read by the records that saved features hold of the training files."""

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.common.spelling import nearest
from thesis.tables.errors import listed
from thesis.tables.keys import plain_level
from thesis.tools.commands import links
from thesis.tools.commands.files import ColumnOptions
from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.queries import Condition
from thesis.tools.construction.instances import INSTANCES
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import AGE, DUE
from thesis.tools.construction.relations import RelatedTables, joined_of


def column_options(
    features: Features, related: list[str], reread: list[str], numeric: list[str]
) -> dict[str, ColumnOptions]:
    """For each file, the options that read the columns that the features need, and no others.

    The columns that are `reread` or `numeric` are not read by their records.
    """
    afresh = links.by_table(reread + numeric, related)
    declared = links.by_table(numeric, related)
    tests = _tests(features)
    options: dict[str, ColumnOptions] = {}
    for table, names in features.columns_read().items():
        if not related and table != INSTANCES:
            continue
        file = table if related else MAIN
        for name in afresh[file]:
            if name not in features.types[table]:
                raise ValueError(f"The features have no column {name!r}. {nearest(name, features.types[table])}")
        recorded = sorted(names - set(afresh[file]))
        types = {name: _as_read(features, table, name, tests.get((table, name), [])) for name in recorded}
        options[file] = {"keep": sorted(names), "ignore": ["*"], "numeric": declared[file], "types": types}
    return options


def _tests(features: Features) -> dict[tuple[str, str], list[Condition]]:
    """The tests that compare a column with a value, by the table and the column in which it is stored."""
    tests: dict[tuple[str, str], list[Condition]] = {}
    for query in features.queries.values():
        for test in query.tests:
            if test.value is not None:
                tests.setdefault(features.layout.source(query.table, test.column), []).append(test)
    return tests


def _as_read(features: Features, table: str, name: str, tests: list[Condition]) -> ColumnType:
    """A column's record, with the kind that the reader gave it."""
    record = features.types[table][name]
    if record.kind in (AGE, DUE):
        return record._replace(kind=schema.DATE if features.layout.dated else schema.NUMBER)
    values = [*record.levels, *(test.value for test in tests)]
    is_category = record.kind in (schema.CATEGORY, schema.ORDERED)
    if is_category and values and not any(isinstance(value, str) for value in values):
        return record._replace(kind=schema.NUMBER, notation=record.notation or schema.TRUTH)
    return record


def refuse_misfits(features: Features, X: RelatedTables) -> None:
    """Refuse keys that match nothing, and levels that are now written in another way. Both would give zeros."""
    joined = joined_of(X)
    for table in features.tables_needed():
        try:
            joined.refuse_wrong_keys(table)
        except ValueError as error:
            raise ValueError(f"{error} If these rows have no records, give a file with only its header.") from None

    for (table, name), tests in _tests(features).items():
        tested = {test.value for test in tests if isinstance(test.value, str)}
        if tested:
            levels = joined.frames[table][name].dropna().unique().tolist()
            _refuse_other_levels(describe(table, name), levels, tested, set(features.types[table][name].levels))


def _refuse_other_levels(subject: str, levels: list[str], tested: set[str], known: set[str]) -> None:
    """`known` has all the levels of training, if they were few. A new level among the old ones is ordinary."""
    tested_as = {plain_level(level, has_case=not known): level for level in tested.difference(levels)}
    new = [level for level in levels if level not in known]
    for level in new:
        if before := tested_as.get(plain_level(level, has_case=not known)):
            raise ValueError(f"{subject} holds {level!r}, but in training it held {before!r}. Write it as it was.")
    least_new = 1 if len(known) <= 2 else 2
    if known and len(new) == len(levels) >= least_new:
        raise ValueError(
            f"{subject} holds {listed(new)}, but in training it held {listed(sorted(known))}. Write it as it was."
        )
