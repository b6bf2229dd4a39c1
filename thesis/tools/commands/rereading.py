"""New files, read by the records that saved features hold of the training files."""

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.common.spelling import nearest
from thesis.tables.keys import plain_level
from thesis.tools.commands import links
from thesis.tools.commands.files import ColumnOptions
from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.queries import Condition
from thesis.tools.construction.instances import INSTANCES
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import AGE, DUE
from thesis.tools.construction.relations import RelatedTables, joined_of


def column_options(features: Features, related: list[str], reread: list[str]) -> dict[str, ColumnOptions]:
    """For each file, the options that read the columns that the features need, and no others."""
    afresh = links.by_table(reread, related)
    options: dict[str, ColumnOptions] = {}
    for table, names in features.columns_read().items():
        if related or table == INSTANCES:
            file = table if related else MAIN
            for name in set(afresh[file]) - set(features.types[table]):
                raise ValueError(f"--reread names {name!r}, which is no column. {nearest(name, features.types[table])}")
            types = {name: _as_read(features, table, name) for name in sorted(names - set(afresh[file]))}
            options[file] = {"keep": sorted(names), "ignore": ["*"], "types": types}
    return options


def _tests(features: Features) -> dict[tuple[str, str], list[Condition]]:
    """The tests that compare a column with a value, by the table and the column in which it is stored."""
    tests: dict[tuple[str, str], list[Condition]] = {}
    for query in features.queries.values():
        for test in query.tests:
            if test.value is not None:
                tests.setdefault(features.layout.source(query.table, test.column), []).append(test)
    return tests


def _as_read(features: Features, table: str, name: str) -> ColumnType:
    """A column's record, with the kind that the reader gave it."""
    record = features.types[table][name]
    if record.kind in (AGE, DUE):
        return record._replace(kind=schema.DATE if features.layout.dated else schema.NUMBER)
    values = [*record.levels, *(test.value for test in _tests(features).get((table, name), []))]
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
        if not any(isinstance(test.value, str) for test in tests):
            continue
        levels = set(joined.frames[table][name].dropna().unique())
        by_plain_level = {plain_level(level): level for level in levels}
        for level in {test.value for test in tests} - levels:
            twin = by_plain_level.get(plain_level(level))
            if twin is not None and (level.casefold() != twin.casefold() or _have_one_case(levels)):
                raise ValueError(
                    f"{describe(table, name)} holds {twin!r}, but in training it held {level!r}. Write it as it was."
                )


def _have_one_case(levels: set[str]) -> bool:
    """A level in another case may always have been there, beside the one that is tested. All of them were not."""
    return any(all(change(level) == level for level in levels) for change in (str.upper, str.lower, str.title))
