"""How long some units will take, going by what like units took, and then by the pace of the run itself."""

import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from thesis.runner.edits import seconds_of
from thesis.runner.store import Row, Store, to_text
from thesis.runner.study import Study

RETIMED = "study-times"  # the study in which a sample of the others' units is timed again, with today's code
CELLS_SHOWN = "THESIS_CELLS_SHOWN"  # tells a kernel that its cells' errors and warnings reach the user
SWEEP = "THESIS_SWEEP_TURNS"  # the runs that each kernel of a sweep has, and a file that the first to speak makes
LONG = 60  # seconds; a shorter run is not announced
_KIND = ("data", "method", "search", "heuristic")  # units that agree in these gain alike from faster code
_SIZE = ("iterations", "couples", "trees")  # a unit's cost is taken to be in proportion to these
_REPEAT = ("seed", "split")  # and not to depend on these
_SURPRISE = 1.5  # the ratio to what was said, from which a run corrects itself
_SETTLED = 20  # seconds of measured work, before the run trusts its own pace


def kind_of(unit: Row) -> str:
    return to_text([unit.get(name) for name in _KIND])


def _size(unit: Row) -> float:
    return math.prod(max(unit[name], 1) for name in _SIZE if isinstance(unit.get(name), int))


def _traits(unit: Row) -> frozenset[str]:
    """Its fields, and those of the dictionaries in it, as text."""
    found = set[str]()
    for name, value in unit.items():
        if isinstance(value, dict):
            found |= _traits(value)
        elif name not in _SIZE + _REPEAT:
            found.add(f"{name}={to_text(value)}")
    return frozenset(found)


def _known_costs(records: dict[str, Row], retimed: Mapping[str, float]) -> list[tuple[Row, float]]:
    """Stored units with their seconds. Where some of a kind were timed again, the others change in proportion."""
    retimed = {key: seconds for key, seconds in retimed.items() if key in records}
    now, then = defaultdict[str, float](float), defaultdict[str, float](float)
    for key, seconds in retimed.items():
        if seconds_of(records[key]):
            now[kind_of(records[key]["unit"])] += seconds
            then[kind_of(records[key]["unit"])] += seconds_of(records[key])
    known = []
    for key, record in records.items():
        kind = kind_of(record["unit"])
        if key in retimed:
            known.append((record["unit"], retimed[key]))
        elif seconds_of(record) and (kind in then or not retimed):
            known.append((record["unit"], seconds_of(record) * (now[kind] / then[kind] if retimed else 1)))
    return known


def cost_of(study: Study, store: Store, retimed: Mapping[str, float]) -> Callable[[Row], float] | None:
    """A function from a unit to its seconds: those of the stored units most like it. None if none is timed."""
    rates = defaultdict[frozenset[str], list[float]](list)
    for unit, seconds in _known_costs(store.records(study.name), retimed):
        rates[_traits(unit)].append(seconds / _size(unit))

    @cache
    def rate(traits: frozenset[str]) -> float:
        least = min(len(traits ^ other) for other in rates)
        return fmean(one for other in rates if len(traits ^ other) == least for one in rates[other])

    return (lambda unit: rate(_traits(unit)) * _size(unit)) if rates else None


def in_words(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return "1 minute" if seconds < 90 else f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.1f} hours"


@dataclass
class _Pace:
    """The seconds that some units took, and those that they were expected to."""

    measured: float = 0
    expected: float = 0


class _Work(NamedTuple):
    """What is left of one study."""

    seconds: dict[str, float]  # by key
    cores: int
    pace: _Pace
    has_timings: bool


class Forecast:
    """The units that a run has yet to compute. It tells the user what to expect, and again if that proves wrong."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._waiting: dict[Study, _Work] = {}
        self._spent = 0.0  # seconds on the clock, for the units that have ended
        self._said = 0.0  # the same for all units, as it was last foretold
        self._ended = 0  # the first units may have waited for the compiler, and do not set the pace
        self._pace = _Pace()  # of all the studies that have stored timings
        self._turns, self._spoken = json.loads(os.environ.get(SWEEP, "[1, null]"))
        self._speaks = True  # one run speaks for a whole sweep

    @cached_property
    def _retimed(self) -> dict[str, float]:
        return {one["unit"]["key"]: one["rows"][0]["seconds"] for one in self.store.records(RETIMED).values()}

    def expect(self, work: Iterable[tuple[Study, list[Row], int]]) -> None:
        """These are the units left of each study, and the cores that it may use."""
        for study, units, cores in work:
            cost = cost_of(study, self.store, self._retimed) if units else None
            seconds = {study.key(unit): cost(unit) if cost else _size(unit) for unit in units}
            pace = self._pace if cost else _Pace()
            self._waiting[study] = _Work(seconds, max(1, min(cores, len(units))), pace, cost is not None)
        if self._has_news() and self._pace.measured < _SETTLED:
            cores = max(work.cores for work in self._waiting.values())
            where = "one core" if cores == 1 else f"{cores} cores"
            self._say("Going by stored timings", f"on {where}")

    def done(self, study: Study, key: str, origin: Row) -> None:
        work, seconds = self._waiting[study], origin.get("seconds", 0)
        expected = work.seconds.pop(key, 0)  # a plan may list a unit twice
        self._spent += seconds / work.cores
        self._ended += 1
        if self._ended > work.cores and seconds:
            work.pace.measured += seconds
            work.pace.expected += expected
        if work.pace.measured >= _SETTLED and self._has_news():
            self._say("At this pace", "more")

    def _left(self) -> float:
        """A study with nothing to go by counts only once its pace is known. In a sweep, the runs to come count too."""
        left = 0.0
        for seconds, cores, pace, has_timings in self._waiting.values():
            if pace.measured >= _SETTLED and pace.expected:
                left += sum(seconds.values()) / cores * pace.measured / pace.expected
            elif has_timings:
                left += sum(seconds.values()) / cores
        return left + (self._turns - 1) * (self._spent + left)

    def _has_news(self) -> bool:
        left = self._left()
        low, high = sorted([self._said, self._spent + left])
        return high - low >= LONG and high >= _SURPRISE * low and max(left, self._said - self._spent) >= LONG

    def _say(self, basis: str, ending: str) -> None:
        left, count = self._left(), sum(len(work.seconds) for work in self._waiting.values())
        is_first_word, self._said = not self._said, self._spent + left
        line = f"{count:,} units of work are left. {basis}, expect about {in_words(left)} {ending}."
        if self._spoken:
            line = f"{basis}, and if its runs are alike, the sweep will take about {in_words(left)} more."
            if is_first_word:
                self._speaks = _is_first_to_make(Path(self._spoken))
        if self._speaks:
            # Plain papermill shows no cell's output, but the process's own reaches its user, after a progress bar.
            print(f"\n{line}", file=sys.stderr if os.environ.get(CELLS_SHOWN) else sys.__stderr__, flush=True)


def _is_first_to_make(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
