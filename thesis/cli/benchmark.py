"""`thesis benchmark`: the timed studies, measured anew on this machine, apart from the committed rows."""

import argparse
from pathlib import Path
from typing import Any

from thesis.runner.profiles import PROFILES

PARTS = ("all", "speed", "memory", "times", "peers")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", nargs="?", choices=PARTS, default="all")
    parser.add_argument("--profile", choices=list(PROFILES), default="thesis")


def run(args: argparse.Namespace) -> None:
    from thesis.benchmarks import comparison as benchmark
    from thesis.benchmarks.comparison import generated_tables, real_tables
    from thesis.benchmarks.resources import KERNELS, MEMORY, SPEED
    from thesis.benchmarks.resources import tables as resources
    from thesis.benchmarks.times import RERUN_TIMES, STUDY_TIMES, rerun_table, study_table
    from thesis.runner.run import Run
    from thesis.runner.update import absence, update

    studies = {"speed": [KERNELS, SPEED], "memory": [MEMORY], "times": [STUDY_TIMES, RERUN_TIMES]}
    studies["peers"] = [SPEED, *benchmark.STUDIES]
    studies["all"] = [KERNELS, MEMORY, *studies["times"], *studies["peers"]]
    tables: list[tuple[str, Any, Any]] = [
        ("The compiled kernels", KERNELS, resources.kernel_table),
        ("The thesis's studies, from nothing, on two cores", STUDY_TIMES, study_table),
        ("Two reruns", RERUN_TIMES, rerun_table),
        ("Speed", SPEED, resources.speed_table),
        ("Memory", MEMORY, resources.memory_table),
        ("Real tables: mean rank", benchmark.REAL, real_tables.rank_table),
        ("Real tables: each peer's loss minus FuseSelector's, in points", benchmark.REAL, real_tables.paired_table),
        ("Real tables: stability", benchmark.REAL, real_tables.stability_table),
        ("FuseSelector's CPU time divided by its rivals'", benchmark.COST, real_tables.cost_table),
        ("Epistasis", benchmark.EPISTASIS, generated_tables.epistasis_table),
        ("Planted causes ranked first", benchmark.RECOVERY, generated_tables.recovery_table),
        ("Selection at a false discovery rate of 0.1", benchmark.DISCOVERIES, generated_tables.discovery_table),
        ("Parity: most columns", benchmark.PARITY, generated_tables.parity_table),
    ]
    this = Run(args.profile, output=Path("runs", f"benchmark-{args.profile}"), benchmark=True)
    update(this, studies[args.part], fresh=True)
    print(absence(this), end="")
    for title, study, tabulate in tables:
        if study in studies[args.part]:
            print(f"\n{title}\n{tabulate(this.rows(study)).fillna('').to_string(index=False)}")
    if benchmark.REAL in studies[args.part]:
        print(f"\nTo draw these rows: thesis figures --notebook 12 --profile {args.profile} --output {this.output}")
