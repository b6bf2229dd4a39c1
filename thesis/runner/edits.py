"""Which stored rows today's code would compute: those that it did, and those that a ledger says it agrees with."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from thesis.common.files import write_atomically
from thesis.runner import fingerprint
from thesis.runner.definitions import Definitions
from thesis.runner.store import Row, Store
from thesis.runner.study import ByMethod, Study

VARIABLE = "THESIS_EDITED"
RECOMPUTE, KEEP = "recompute", "keep"
UNKNOWN = "unknown"  # the code of a row that records none

_before_running: dict[str, str] = {}  # see `unchanged_by_running`


class EditedCodeError(ValueError):
    """Stored rows come from other code than today's."""


def choice() -> str | None:
    """What the user has asked to do with the rows of edited code."""
    value = os.environ.get(VARIABLE) or None
    if value not in (None, RECOMPUTE, KEEP):
        raise ValueError(f"{VARIABLE} must be {RECOMPUTE} or {KEEP}, not {value!r}.")
    return value


def code_of(record: Row) -> str:
    """The fingerprint of the code that computed a stored unit."""
    return str(record.get("origin", {}).get("code", UNKNOWN))


def seconds_of(record: Row) -> float:
    return float(record.get("origin", {}).get("seconds", 0))


def todays_code(study: Study, definitions: Definitions = fingerprint.LOADED) -> Callable[[Row], str]:
    """A function from a unit to the fingerprint of the code that would compute it now."""
    compute = study.compute

    @cache
    def of_method(method: str | None) -> str:
        function = compute.of(method) if isinstance(compute, ByMethod) and method else compute
        code = fingerprint.fingerprint(function, definitions)
        return _before_running.get(code, code)

    return lambda unit: of_method(unit["method"] if isinstance(compute, ByMethod) else None)


@contextmanager
def unchanged_by_running(study: Study, units: list[Row]) -> Iterator[None]:
    """A user's function may fill a cache or a log of its own. That changes its fingerprint, and is no edit."""
    before = list(map(todays_code(study), units))
    try:
        yield
    finally:
        _before_running.update(zip(map(todays_code(study), units), before, strict=True))


def refuse_code_that_is_not_loaded(study: Study, units: list[Row]) -> None:
    """Python reads a file once, so a kernel that was started before an edit still runs the old code."""
    on_disk, is_edited = fingerprint.on_disk(), False
    if on_disk is not fingerprint.LOADED:
        loaded, saved = todays_code(study), todays_code(study, on_disk)
        is_edited = any(loaded(unit) != saved(unit) for unit in units)
    if fingerprint.UNCERTAIN:
        is_edited |= any(name.module in fingerprint.UNCERTAIN for name in fingerprint.reached(study.compute))
    if is_edited:
        raise EditedCodeError(
            f"The code of {study.name!r} was edited after this process had loaded it. "
            "Restart the kernel, or run the command again."
        )


class Ledger:
    """A store's list of edits that left the rows as they were: by study, from a fingerprint to earlier ones."""

    def __init__(self, store: Store) -> None:
        self.store, self.path = store, store.folder / "same-rows.json"

    def read(self) -> dict[str, dict[str, list[str]]]:
        try:
            return dict(json.loads(self.path.read_bytes())) if self.path.is_file() else {}
        except ValueError as error:
            raise ValueError(f"{self.path} is damaged ({error}). Restore it, or delete it.") from error

    def write(self, study: str, entries: Mapping[str, Iterable[str]]) -> None:
        with self.store.lock():
            ledger = self.read() | {study: {code: sorted(earlier) for code, earlier in entries.items()}}
            lines = [f"{json.dumps(name)}: {json.dumps(ledger[name], sort_keys=True)}" for name in sorted(ledger)]
            write_atomically(self.path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _agreements(study: Study, stores: list[Store]) -> dict[str, set[str]]:
    """For each fingerprint in these stores' ledgers, the earlier ones whose rows it gives too.

    A study with rows in the first store, the committed one, must be kept on its own sample. Any other, such as the
    curves of a user's table, goes by the studies that have its code.
    """
    found: dict[str, set[str]] = {}
    is_committed = stores[0].path(study.name).is_file()
    for store in stores:
        for name, entries in Ledger(store).read().items():
            if name == study.name or not is_committed:
                for code, earlier in entries.items():
                    found.setdefault(code, set()).update(earlier)
    return found


def current_and_outdated(
    study: Study, stores: list[Store], ledgers: list[Store]
) -> tuple[dict[str, Row], dict[str, Row]]:
    """By key: the stores' records that today's code would compute, and the others. A later store's prevail."""
    today, agreeing = todays_code(study), _agreements(study, ledgers)
    current, outdated = {}, {}
    for store in stores:
        for key, record in store.records(study.name).items():
            old, new = code_of(record), today(record["unit"])
            if old == new or old in agreeing.get(new, ()):
                current[key] = record
            else:
                outdated[key] = record
    return current, {key: record for key, record in outdated.items() if key not in current}


def keep(study: Study, outdated: list[Row], store: Store, others: list[Store]) -> None:
    """Note in a store's ledger that today's code gives these records' rows."""
    today, known = todays_code(study), [Ledger(one).read().get(study.name, {}) for one in (*others, store)]
    entries = {code: set(earlier) for one in known for code, earlier in one.items()}
    new: dict[str, set[str]] = {}
    for code, old in {(today(record["unit"]), code_of(record)) for record in outdated}:
        agreeing = new.setdefault(code, set(entries.get(code, ())))
        agreeing.add(old)
        for between, earlier in entries.items():  # users may hold rows of the code in between
            if old == between or old in earlier:
                agreeing |= {between, *earlier}
    in_use = {today(record["unit"]) for record in store.records(study.name).values()}
    Ledger(store).write(study.name, {code: entries[code] for code in in_use & entries.keys()} | new)


def summary(records: list[Row]) -> str:
    """How many units these are, and how long they took, as far as they say."""
    minutes = sum(map(seconds_of, records)) / 60
    cost = f"{minutes:.0f} core-minutes" if minutes < 120 else f"{minutes / 60:.0f} core-hours"
    return f"{len(records)} stored units" + (f", which took {cost}" if minutes >= 2 else "")


def refusal(outdated: Mapping[Study, list[Row]], command: str) -> EditedCodeError:
    records = [record for records in outdated.values() for record in records]
    names = [study.name for study in outdated]
    listed = ", ".join(names) if len(names) <= 6 else f"{', '.join(names[:4])} and {len(names) - 4} other studies"
    return EditedCodeError(
        f"The code of {listed} has changed since it computed "
        f"{summary(records)}. To compute them again, run:\n"
        f"    {VARIABLE}={RECOMPUTE} {command}\n"
        "If the change cannot alter a result, check a sample of them and keep them all:\n"
        f"    {VARIABLE}={KEEP} {command}\n"
        "Either setting also works before the command that you ran, and then covers only the rows that it needs."
    )
