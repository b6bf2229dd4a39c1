"""Bring the rows of several studies up to date."""

import sys
from collections.abc import Callable

from thesis.data import named
from thesis.data.finding import HOW_TO_GET
from thesis.runner import edits
from thesis.runner.checks import same_rows
from thesis.runner.run import COMMITTED, Run
from thesis.runner.store import Store
from thesis.runner.study import Study


def _compare(study: Study, old: Store, new: Store) -> None:
    """Say whether a fresh run gave the rows that it replaces. Timed studies are not expected to."""
    before, committed = old.read(study.name), COMMITTED.records(study.name)
    fresh = [record for key, record in new.records(study.name).items() if record != committed.get(key)]  # not copied
    if (shared := [record for record in fresh if record["key"] in before]) and study.checks:
        equal = sum(same_rows(before[record["key"]], record["rows"], study) for record in shared)
        minutes = sum(map(edits.seconds_of, fresh)) / 60
        print(f"{study.name}: {equal} of {len(shared)} fresh units equal the stored ones ({minutes:.1f} core-minutes).")


def update(run: Run, studies: list[Study], fresh: bool, draw: Callable[[], object] = tuple) -> None:
    """Compute what is missing. Then `draw`, while a sample of the stored units is checked.

    A fresh run works in a store of its own, and replaces the old rows only once it has them all.
    """
    final = run.store
    if fresh:
        run.store, run.reuse_committed = Store(final.folder / ".fresh"), False
        run.edited = edits.RECOMPUTE  # what an interrupted run left may be from before an edit
    kept = run.settle_edits(*studies)  # those are checked
    run.foresee(*studies)
    for number, study in enumerate(studies, 1):
        if fresh:
            print(f"[{number}/{len(studies)}] {study.name}", file=sys.stderr)
        run.rows(study)
    if fresh:
        for study in studies:
            _compare(study, final, run.store)
            final.adopt(study.name, run.store)
            run.store.path(study.name).unlink(missing_ok=True)  # other studies' unfinished fresh runs stay
        run.store = final
    run.check(*(study for study in studies if not fresh and study not in kept), meanwhile=draw)
    tally = run.tally
    print(f"Units of work: {tally['reused']} reused, {tally['checked']} checked, {tally['computed']} computed.")


def absence(run: Run) -> str:
    """What a run did about the data that it did not find, in three lines; or nothing, if it found all."""
    if not run.absent:
        return ""
    sets, files = sorted(run.absent & named.CATALOGUE.keys()), run.absent - named.CATALOGUE.keys()
    names = ", ".join([*sets, *([f"{len(files)} public tables"] if files else [])])
    instead = "drawn from stored rows, NOT recomputed" if run.canonical else "of GENERATED data, or of stored rows"
    why = named.why_unavailable(sets[0]) if sets else ""  # one reason is enough: they are alike
    return f"No data for {names}: their figures are {instead}.\n{why}\n{HOW_TO_GET}\n".replace("\n\n", "\n")
