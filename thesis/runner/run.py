"""A run: one scale, one seed and one output folder, and the rows of any study under them."""

import contextlib
import json
import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Container
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import effective_n_jobs
from tqdm import tqdm

from thesis.common.checks import check_count
from thesis.common.home import HOME, IN_CHECKOUT
from thesis.common.optional import UnavailableError
from thesis.data import DataUnavailableError, named, public
from thesis.data.finding import HOW_TO_GET
from thesis.runner import edits, workers
from thesis.runner.checks import RowsDifferError, confirms, spread
from thesis.runner.fingerprint import is_ours
from thesis.runner.forecast import Forecast
from thesis.runner.parameters import read
from thesis.runner.profiles import PROFILES, Scale
from thesis.runner.store import Row, Store, digest, to_text
from thesis.runner.study import Study

COMMITTED = Store(HOME / "figures" / "results")
SHARED_STORE = "THESIS_SWEEP_RESULTS"  # tells the kernels of a sweep the folder of rows that its runs share
READ_IN_SWEEP: dict[str, dict[str, pd.DataFrame]] = {}  # there, what the notebook has read: by study, then by plan


def base_folder() -> Path:
    """Where figures/ and runs/ are written."""
    return HOME if IN_CHECKOUT else Path.cwd()


class Run:
    """Computes the rows of studies at one scale and seed, and stores them in the folder `output`.

    Only the thesis profile with seed 0 and no knob is `canonical`, and may write to `figures/`.

    A knob that a study declares resizes it. Others are a notebook's own, and only name the folder.
    """

    def __init__(self, profile: str = "thesis", seed: int = 0, output: str | Path | None = None, **knobs: Any) -> None:
        if profile not in PROFILES:
            raise ValueError(f"Unknown profile {profile!r}. The profiles are: {', '.join(PROFILES)}.")
        seed = check_count(read("seed", seed, "int"), "seed", least=0, most=2**31 - 1)
        knobs = {name: value for name, value in knobs.items() if value is not None}
        self.profile, self.seed, self.scale = profile, seed, Scale(profile, knobs)
        self.canonical = profile == "thesis" and seed == 0 and not knobs
        base = base_folder()
        label = profile + (f"-seed{seed}" if seed else "") + (f"-{digest(knobs)[:6]}" if knobs else "")
        default = base / "figures" if self.canonical else base / "runs" / label
        self.output = Path(output or os.environ.get("THESIS_OUTPUT") or default).expanduser().resolve()
        if self.output == base / "figures" and not self.canonical:
            raise ValueError(f"{self.output} holds the thesis's figures. Give this run another output folder.")
        self.store = Store(Path(os.environ.get(SHARED_STORE) or self.output / "results"))
        self.reuse_committed = profile == "thesis"
        self.jobs = workers.jobs()
        self.scheduler = os.environ.get("THESIS_SCHEDULER")
        self.edited = edits.choice()
        self.tally: Counter[str] = Counter()
        self.absent: set[str] = set()  # data sets that were wanted and not found
        self._read: set[Study] = set()
        self._named_folder = bool(output)
        self._left_out: set[str] = set()  # the keys of units that this machine cannot compute
        self._narrowed: dict[Study, list[Row]] = {}
        self._forecast = Forecast(COMMITTED)
        self._foreseen: set[Study] = set()

    def foresee(self, *studies: Study) -> None:
        """Name the studies whose rows will be read, so that a long run can say now how long it expects to take."""
        needed = list(studies)
        for study in needed:
            if study.after:
                needed.append(study.after[0])
        studies = tuple(dict.fromkeys(needed))
        self._foreseen.update(studies)
        if not (self.canonical and self.reuse_committed) or self.edited == edits.RECOMPUTE:
            self._forecast.expect((study, self._missing(study), self._cores(study)) for study in studies)

    def rows(self, study: Study) -> pd.DataFrame:
        """The study's rows, each with its unit's parameters. Units that today's code has not computed are computed."""
        stored, outdated = self._stored(study)
        if outdated:
            self.settle_edits(study)
            stored, outdated = self._stored(study)
        units = self.units(study, stored)
        edits.refuse_code_that_is_not_loaded(study, units)
        keys = [study.key(unit) for unit in units]
        if study not in self._read:
            self._read.add(study)
            self.tally["reused"] += sum(key in stored for key in keys)
        planned = list(zip(keys, units, strict=True))
        if missing := [unit for key, unit in planned if key not in stored and key not in self._left_out]:
            if again := [outdated[key] for key in keys if key in outdated]:
                print(f"{study.name}: its code has changed for {edits.summary(again)}.", file=sys.stderr)
            stored |= self._compute(study, missing, len(units))
        rows = pd.DataFrame([{**unit, **row} for key, unit in planned if key in stored for row in stored[key]["rows"]])
        rows = rows.replace(study.labels) if study.labels else rows
        if os.environ.get(SHARED_STORE):
            READ_IN_SWEEP.setdefault(study.name, {})[digest(keys)] = rows.copy()
        return rows

    def settle_edits(self, *studies: Study) -> list[Study]:
        """Deal with stored units whose code has changed, and return the studies that are kept. `rows` computes others.

        The thesis's own rows would take hours, so its run stops unless THESIS_EDITED says what to do.
        """
        outdated = {study: records for study in studies if (records := self._outdated(study))}
        if self.edited == edits.KEEP:
            return self._keep(outdated)
        if self.edited == edits.RECOMPUTE:
            return []
        committed = {study: outdated[study] for study in outdated if COMMITTED.path(study.name).is_file()}
        if committed and self.canonical:
            raise edits.refusal(committed, self._command())
        kept = []
        for study, records in outdated.items():
            if not is_ours(study.compute) and all(edits.code_of(record) == edits.UNKNOWN for record in records):
                with contextlib.suppress(RowsDifferError):  # a user's study, stored by a release that noted no code
                    kept += self._keep({study: records})
        return kept

    def sample(self, study: Study, among: Container[str] | None = None) -> list[Row]:
        """The stored units that `check` computes again. `among` narrows the choice to some keys."""
        stored = self._any_stored(study)
        keys = stored if among is None else among
        units = [unit for unit in self.units(study, stored) if study.key(unit) in keys and study.checkable(unit)]
        return spread(study, list(filter(self._has_data, units))) if study.checks else []

    def check(self, *studies: Study, meanwhile: Callable[[], object] = tuple) -> None:
        """Compute a sample of each study's stored units again, while `meanwhile` runs, and fail if one differs."""
        self._check([(study, unit) for study in studies for unit in self.sample(study)], meanwhile)

    def _check(self, sample: list[tuple[Study, Row]], meanwhile: Callable[[], object] = tuple) -> None:
        results = workers.compute_mixed([(study.for_checking(), unit) for study, unit in sample], self.jobs, meanwhile)
        bar = tqdm(results, "checking stored rows", len(sample), unit="unit", leave=False, disable=None, delay=1)
        for result, (study, unit) in zip(bar, sample, strict=True):
            if result.lacking:
                print(f"{study.name}: a check is skipped. {result.lacking}", file=sys.stderr)
                continue
            old, new = self._any_stored(study)[study.key(unit)]["rows"], json.loads(to_text(result.rows))
            if not confirms(study, old, new):
                raise RowsDifferError(
                    f"The study {study.name!r} no longer gives its stored rows for {unit}.\n"
                    f"stored: {to_text(old)[:400]}\nnow:    {to_text(new)[:400]}\n"
                    f"If the change is meant, run: {self._renewal(study)}"
                )
            self.tally["checked"] += 1

    def units(self, study: Study, stored: Container[str]) -> list[Row]:
        """The plan. Outside the canonical run, generated data stands in for a set that is needed and absent."""
        units = self._whole_plan(study)
        if study.after:
            if study not in self._narrowed:  # once, since each round of a race asks for all those before it
                earlier, narrow = study.after
                self._narrowed[study] = narrow(units, self.rows(earlier), self.scale)
            units = self._narrowed[study]
        lacking = {u["data"] for u in units if study.key(u) not in stored and not self._has_data(u)}
        if lacking and self.canonical:
            raise DataUnavailableError(
                f"Rows of {study.name!r} must be computed from {', '.join(sorted(lacking))}, which was not "
                f"found. {HOW_TO_GET}"
            )
        for name in sorted(lacking):
            print(f"{study.name}: {name} was not found, so GENERATED data stands in.", file=sys.stderr)
        return [{**u, "data": named.STAND_IN + u["data"]} if u.get("data") in lacking else u for u in units]

    def _missing(self, study: Study) -> list[Row]:
        """The units to compute, as far as is known before any is. A race is taken to go as the committed one did."""
        units, (stored, outdated) = self._whole_plan(study), self._stored(study)
        if study.after:
            earlier, narrow = study.after
            records = COMMITTED.records(earlier.name).values()
            rows = pd.DataFrame([{**record["unit"], **row} for record in records for row in record["rows"]])
            units = narrow(units, rows, self.scale) if records else []
        done = stored | outdated if self.edited == edits.KEEP else stored
        missing = [unit for unit in units if study.key(unit) not in done]
        as_run = [unit if self._has_data(unit) else {**unit, "data": named.STAND_IN + unit["data"]} for unit in missing]
        return [unit for unit in as_run if study.key(unit) not in done]

    def _cores(self, study: Study) -> int:
        return 1 if study.mode == "alone" else effective_n_jobs(self.jobs)

    def _whole_plan(self, study: Study) -> list[Row]:
        """Before an earlier study narrows it."""
        return [{**unit, "seed": self.seed} for unit in study.plan(self.scale)]

    def _has_data(self, unit: Row) -> bool:
        name = unit.get("data", "")
        if name in named.CATALOGUE and named.why_unavailable(name):
            self.absent.add(name)
        if name in public.SOURCES and not public.available(name):
            self.absent.add(name)
        return name not in self.absent

    def _stored(self, study: Study) -> tuple[dict[str, Row], dict[str, Row]]:
        """By key: the records that today's code would compute, and the others. This run's own come first."""
        inherits = self.reuse_committed and self.store.folder != COMMITTED.folder
        stores = [COMMITTED, self.store] if inherits else [self.store]
        return edits.current_and_outdated(study, stores, ledgers=[COMMITTED, self.store])

    def _any_stored(self, study: Study) -> dict[str, Row]:
        current, outdated = self._stored(study)
        return outdated | current

    def _outdated(self, study: Study) -> list[Row]:
        """The records of this run's plan whose code has changed."""
        current, outdated = self._stored(study)
        if not outdated:
            return []
        if study.after and self._outdated(study.after[0]):  # which of its units are needed is not yet known
            units = self._whole_plan(study)
        else:
            units = self.units(study, outdated | current)
        return [outdated[key] for key in map(study.key, units) if key in outdated]

    def _keep(self, outdated: dict[Study, list[Row]]) -> list[Study]:
        samples = {study: self._sample_of_edited(study, records) for study, records in outdated.items()}
        self._check([(study, unit) for study, units in samples.items() for unit in units])
        for study, records in outdated.items():
            edits.keep(study, records, self.store, [COMMITTED])
            how = "" if samples[study] else ", none of which can be checked here"
            print(f"{study.name}: kept {len(records)} units{how}.", file=sys.stderr)
        return list(outdated)

    def _sample_of_edited(self, study: Study, records: list[Row]) -> list[Row]:
        """Some units of each fingerprint. Where the study's own sample has none, the quickest unit stands in."""
        today, sample = edits.todays_code(study), list[Row]()
        for code in dict.fromkeys(today(record["unit"]) for record in records):
            own = sorted((record for record in records if today(record["unit"]) == code), key=edits.seconds_of)
            usual = self.sample(study, among={record["key"] for record in own})
            at_hand = (record["unit"] for record in own if study.checks and self._has_data(record["unit"]))
            sample += usual or islice(at_hand, 1)
        return sample

    def _compute(self, study: Study, missing: list[Row], planned: int) -> dict[str, Row]:
        """Compute and store these units, and return their records. Another run may store others under their keys."""
        today, records, lacking = edits.todays_code(study), dict[str, Row](), dict[str, str]()
        codes = {study.key(unit): today(unit) for unit in missing}
        local = any(unit.get("data", "").startswith(named.OWN) for unit in missing)  # a user's table stays here
        self._forecast.expect([(study, missing, self._cores(study))])
        results = workers.compute(study, missing, self.jobs, None if local else self.scheduler)
        done = planned - len(missing)
        with edits.unchanged_by_running(study, missing):
            for result in tqdm(results, study.name, planned, initial=done, unit="unit", smoothing=0, mininterval=2):
                key = study.key(result.unit)
                self._forecast.done(study, key, result.origin)
                if result.lacking:
                    lacking[key] = result.lacking
                else:
                    origin = result.origin | {"code": codes[key]}
                    records[key] = self.store.write(study.name, key, result.unit, result.rows, origin)
                    self.tally["computed"] += 1
        if lacking:
            records |= self._do_without(study, lacking)
        is_committed = self.store.folder == COMMITTED.folder  # a race on new code may need other units
        self.store.tidy(study.name, without=self._stored(study)[1] if is_committed else ())
        return records

    def _do_without(self, study: Study, lacking: dict[str, str]) -> dict[str, Row]:
        """A unit that this machine cannot compute keeps its committed record, origin and all, or is left out."""
        committed = edits.current_and_outdated(study, [COMMITTED], ledgers=[COMMITTED, self.store])[0]
        reasons = " ".join(dict.fromkeys(lacking.values()))
        kept, left_out = lacking.keys() & committed.keys(), lacking.keys() - committed.keys()
        if left_out and self.canonical:
            raise UnavailableError(f"{len(left_out)} units of {study.name!r} must be computed, and cannot. {reasons}")
        for key in kept:
            self.store.put(study.name, committed[key])
        self.tally["reused"] += len(kept)
        self._left_out |= left_out
        outcome = f"{len(kept)} units keep their committed rows, and {len(left_out)} are left out"
        print(f"{study.name}: {outcome}. {reasons}", file=sys.stderr)
        return {key: committed[key] for key in kept}

    def _command(self, *options: str) -> str:
        """The command that draws everything in this run's profile, seed and folder."""
        program = "thesis" if shutil.which("thesis") else str(Path(sys.executable).with_name("thesis"))
        if self._named_folder and self.output != base_folder() / "figures":
            options += ("--output", str(self.output))
        if (self.profile, self.seed) != ("thesis", 0):
            options += ("--profile", self.profile, "--seed", str(self.seed))
        return "make figures" if IN_CHECKOUT and not options else shlex.join([program, "figures", *options])

    def _renewal(self, study: Study) -> str:
        """The command that computes a study's units again."""
        if self._outdated(study):
            return f"{edits.VARIABLE}={edits.RECOMPUTE} {self._command()}"
        return self._command("--fresh", "--study", study.name)
