"""The options that say how files are joined and cut, sorted out by table. The main table is named ""."""

import argparse
from pathlib import Path
from typing import NamedTuple


class Plan(NamedTuple):
    """Columns are as the user typed them, with commas between those of one key."""

    key: str
    own: dict[str, str]  # each related table's key
    parents: dict[str, tuple[str, str, bool]]  # of --link and --lookup: the parent, its key, and whether a look-up
    named: list[str]  # the tables whose key the user named
    times: dict[str, str]  # the main table's is the cut-off
    timeless: list[str]
    same_day: bool | None

    def keys_in(self, table: str) -> list[str]:
        below = [theirs for parent, theirs, _ in self.parents.values() if parent == table]
        return [self.own.get(table, self.key), *below]


def stem(path: Path) -> str:
    return path.name.partition(".")[0] or "table"


def related_files(args: argparse.Namespace) -> dict[str, Path]:
    """Each related table's file, by its name: the one given as NAME=FILE, or else the file's own."""
    files: dict[str, Path] = {}
    for text in args.related:
        name, _, path = text.partition("=")
        if not path or not name or Path(text).exists():
            name, path = stem(Path(text)), text
        if name.casefold() in map(str.casefold, [stem(args.file), *files]):
            raise ValueError(f"Two tables would be named {name!r}. Name one with --related NAME=FILE.")
        files[name] = Path(path)
    return files


def by_table(values: list[str], tables: list[str]) -> dict[str, list[str]]:
    """The values of a repeatable option. Those that are not written TABLE.COLUMN go under ""."""
    found: dict[str, list[str]] = {table: [] for table in ("", *tables)}
    for value in values:
        table = max((table for table in tables if value.startswith(f"{table}.")), key=len, default="")
        found[table].append(value.removeprefix(f"{table}.") if table else value)
    return found


def _link(text: str, flag: str, tables: list[str], main: str) -> tuple[str, str, str, str]:
    """The table, its key, the parent and its key."""
    left, _, right = text.partition("=")
    sides = [(table, *names) for side in (left, right) for table, names in by_table([side], [*tables, main]).items()]
    (table, own), (parent, theirs) = (side for side in sides if len(side) > 1)
    if table in ("", main) or not parent or not own or not theirs:
        raise ValueError(
            f"{flag} takes TABLE.COLUMN=PARENT.COLUMN, not {text!r}. The related tables are {', '.join(tables)}, "
            f"and the main one is {main}."
        )
    return table, own, "" if parent == main else parent, theirs


def plan_of(args: argparse.Namespace, tables: list[str]) -> Plan:
    if bool(args.time) != bool(args.cutoff) and not (args.cutoff and args.timeless):
        raise ValueError("Give both --time (a column of the related files) and --cutoff (of the main one), or neither.")
    if not tables and (args.time or args.foreign_key or args.link or args.lookup):
        raise ValueError(
            "--time, --foreign-key and the joins name columns of related files. Give those with --related."
        )
    if args.target.casefold() in args.key.casefold().split(","):
        raise ValueError(f"{args.target!r} is the target, so it cannot also be the key.")
    keys, times, parents = by_table(args.foreign_key, tables), by_table(args.time, tables), {}
    for flag, texts in (("--link", args.link), ("--lookup", args.lookup)):
        for table, own, parent, theirs in (_link(text, flag, tables, stem(args.file)) for text in texts):
            if table in parents:
                raise ValueError(f"{table!r} is joined twice. To use one file twice, give it two names in --related.")
            keys[table], parents[table] = [own], (parent, theirs, flag == "--lookup")
    timed = {table: times[table] + times[""] * (table not in args.timeless) for table in tables}
    return Plan(
        args.key,
        {table: [*keys[table], *keys[""], args.key][0] for table in tables},
        parents,
        [table for table in tables if keys[table] or keys[""]],
        {table: own[0] for table, own in ({"": [args.cutoff] * bool(args.cutoff)} | timed).items() if own},
        args.timeless,
        {"keep": True, "drop": False}.get(args.same_day),
    )
