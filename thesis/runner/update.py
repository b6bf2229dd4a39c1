"""Bring the rows of several studies up to date."""

import sys

from thesis.data import named
from thesis.runner.run import Run, same_rows
from thesis.runner.store import Store
from thesis.runner.study import Study


def _compare(study: Study, old: Store, new: Store) -> None:
    """Say whether a fresh run gave the rows that it replaces. Timed studies are not expected to."""
    before, after = old.read(study.name), new.read(study.name)
    if (shared := before.keys() & after.keys()) and study.checks:
        equal = sum(same_rows(before[key], after[key], study) for key in shared)
        minutes = sum(origin["seconds"] for origin in new.origins(study.name)) / 60
        print(f"{study.name}: {equal} of {len(shared)} fresh units equal the stored ones ({minutes:.1f} core-minutes).")


def update(run: Run, studies: list[Study], fresh: bool) -> None:
    """Compute what is missing, and check a sample of what is not.

    A fresh run works in a store of its own, and replaces the old rows only once it has them all.
    """
    final = run.store
    if fresh:
        run.store, run.reuse_committed = Store(final.folder / ".fresh"), False
    else:
        run.check(*studies)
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
    tally = run.tally
    print(f"Units of work: {tally['reused']} reused, {tally['checked']} checked, {tally['computed']} computed.")
    if run.absent:
        instead = "drawn from stored rows, NOT recomputed" if run.canonical else "on GENERATED data, or stored rows"
        print(f"No data for {', '.join(sorted(run.absent))}: those figures are {instead}.")
        for name in sorted(run.absent & named.CATALOGUE.keys())[:1]:  # one reason is enough: they are alike
            print(named.why_unavailable(name))
        print(named.HOW_TO_GET)
