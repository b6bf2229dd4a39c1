"""A run: one scale, one seed and one output folder, and the rows of any study under them."""

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from thesis.data import named, public
from thesis.runner import workers
from thesis.runner.profiles import PROFILES, Scale
from thesis.runner.store import Row, Store, digest, to_text
from thesis.runner.study import Study

_PACKAGE = Path(__file__).resolve().parents[1]
IN_CHECKOUT = not (_PACKAGE / "_bundled").is_dir()
HOME = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "_bundled"  # holds notebooks/ and figures/results/
COMMITTED = Store(HOME / "figures" / "results")


class RowsDifferError(ValueError):
    """The code no longer computes a stored row."""


class Run:
    """Only the thesis profile with seed 0 and no knob is `canonical`, and may write to `figures/`.

    A knob that a study declares resizes it. Others are a notebook's own, and only name the folder.
    """

    def __init__(self, profile: str = "thesis", seed: int = 0, output: str | Path | None = None, **knobs: Any) -> None:
        if profile not in PROFILES:
            raise ValueError(f"Unknown profile {profile!r}. The profiles are: {', '.join(PROFILES)}.")
        if type(seed) is not int or not 0 <= seed < 2**31:
            raise ValueError(f"seed must be a whole number from 0 to 2**31 - 1, not {seed!r}.")
        knobs = {name: value for name, value in knobs.items() if value is not None}
        self.profile, self.seed, self.scale = profile, seed, Scale(profile, knobs)
        self.canonical = profile == "thesis" and seed == 0 and not knobs
        base = HOME if IN_CHECKOUT else Path.cwd()
        label = profile + (f"-seed{seed}" if seed else "") + (f"-{digest(knobs)[:6]}" if knobs else "")
        default = base / "figures" if self.canonical else base / "runs" / label
        self.output = Path(output or os.environ.get("THESIS_OUTPUT") or default).resolve()
        if self.output == base / "figures" and not self.canonical:
            raise ValueError(f"{self.output} holds the thesis's figures. Give this run another output folder.")
        self.store = Store(self.output / "results")
        self.reuse_committed = profile == "thesis"
        self.jobs = int(os.environ.get("THESIS_JOBS") or -1)
        self.scheduler = os.environ.get("THESIS_SCHEDULER")
        self.tally: Counter[str] = Counter()
        self.absent: set[str] = set()  # data sets that were wanted and not found
        self._read: set[Study] = set()
        self._narrowed: dict[Study, list[Row]] = {}

    def rows(self, study: Study) -> pd.DataFrame:
        """The study's rows, each with its unit's parameters. Missing units are computed and stored."""
        stored = self._stored(study)
        units = self.units(study, stored)
        missing = [unit for unit in units if study.key(unit) not in stored]
        self.tally.update(reused=(len(units) - len(missing)) * (study not in self._read), computed=len(missing))
        self._read.add(study)
        if missing:
            local = any(unit.get("data", "").startswith(named.OWN) for unit in missing)  # a user's table stays here
            results = workers.compute(study, missing, self.jobs, None if local else self.scheduler)
            done = len(units) - len(missing)
            bar = tqdm(results, study.name, len(units), initial=done, unit="unit", smoothing=0, mininterval=2)
            for unit, rows, origin in bar:
                self.store.write(study.name, study.key(unit), unit, rows, origin)
                stored[study.key(unit)] = json.loads(to_text(rows))
            self.store.tidy(study.name)
        rows = pd.DataFrame([{**unit, **row} for unit in units for row in stored[study.key(unit)]])
        return rows.replace(study.labels) if study.labels else rows

    def sample(self, study: Study) -> list[Row]:
        """The stored units that `check` computes again: spread over the plan, or one for each covered value."""
        stored = self._stored(study)
        units = [u for u in self.units(study, stored) if study.key(u) in stored and study.checkable(u)]
        units = list(filter(self._has_data, units)) if study.checks else []
        golden = (math.sqrt(5) - 1) / 2  # its multiples follow no period of the plan
        if study.cover:
            values = dict.fromkeys(unit[study.cover] for unit in units)
            parts = [[unit for unit in units if unit[study.cover] == value] for value in values]
            return [part[int(i * golden % 1 * len(part))] for i, part in enumerate(parts)]
        count = min(study.checks, len(units))
        return [units[int((i + i * golden % 1) * len(units) / count)] for i in range(count)]

    def check(self, *studies: Study, meanwhile: Callable[[], object] = tuple) -> None:
        """Compute a sample of each study's stored units again, while `meanwhile` runs, and fail if one differs."""
        sample = [(study, unit) for study in studies for unit in self.sample(study)]
        results = workers.compute_mixed([(study.for_checking(), unit) for study, unit in sample], self.jobs, meanwhile)
        bar = tqdm(results, "checking stored rows", len(sample), unit="unit", leave=False, disable=None, delay=1)
        for (unit, rows, _), (study, _) in zip(bar, sample, strict=True):
            old, new = self._stored(study)[study.key(unit)], json.loads(to_text(rows))
            among = bool(new) and all(any(same_rows(kept, row, study) for kept in old) for row in new)
            if not (among if study.shortened else same_rows(old, new, study)):
                raise RowsDifferError(
                    f"The study {study.name!r} no longer gives its stored rows for {unit}.\n"
                    f"stored: {to_text(old)[:400]}\nnow:    {to_text(new)[:400]}\n"
                    "If the change is meant, raise the study's version."
                )
            self.tally["checked"] += 1

    def units(self, study: Study, stored: dict[str, list[Row]]) -> list[Row]:
        """The plan. Outside the canonical run, generated data stands in for a set that is needed and absent."""
        units = [{**unit, "seed": self.seed} for unit in study.plan(self.scale)]
        if study.after:
            if study not in self._narrowed:  # once, since each round of a race asks for all those before it
                earlier, narrow = study.after
                self._narrowed[study] = narrow(units, self.rows(earlier), self.scale)
            units = self._narrowed[study]
        lacking = {u["data"] for u in units if study.key(u) not in stored and not self._has_data(u)}
        if lacking and self.canonical:
            raise named.DataUnavailableError(
                f"Rows of {study.name!r} must be computed from {', '.join(sorted(lacking))}, which was not "
                f"found. {named.HOW_TO_GET}"
            )
        for name in sorted(lacking):
            print(f"{study.name}: {name} was not found, so GENERATED data stands in.", file=sys.stderr)
        return [{**u, "data": named.STAND_IN + u["data"]} if u.get("data") in lacking else u for u in units]

    def _has_data(self, unit: Row) -> bool:
        name = unit.get("data", "")
        if name in named.CATALOGUE and named.why_unavailable(name):
            self.absent.add(name)
        if name in public.SOURCES and not public.available(name):
            self.absent.add(name)
        return name not in self.absent

    def _stored(self, study: Study) -> dict[str, list[Row]]:
        inherits = self.reuse_committed and self.store.folder != COMMITTED.folder
        return (COMMITTED.read(study.name) if inherits else {}) | self.store.read(study.name)


def same_rows(old: Any, new: Any, study: Study) -> bool:
    """Whether two results agree, but for the study's tolerance and its volatile columns."""
    if isinstance(old, dict) and isinstance(new, dict):
        names = (old.keys() | new.keys()) - set(study.volatile)
        return all(same_rows(old.get(name), new.get(name), study) for name in names)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(same_rows(a, b, study) for a, b in zip(old, new, strict=True))
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= study.tolerance or (math.isnan(old) and math.isnan(new))
    return bool(old == new)
