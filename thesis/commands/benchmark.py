"""`thesis benchmark`: the timed studies, measured anew on this machine, apart from the committed rows."""

import argparse
from pathlib import Path

from thesis.runner.profiles import PROFILES

PARTS = ("all", "speed", "memory", "peers")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", nargs="?", choices=PARTS, default="all")
    parser.add_argument("--profile", choices=list(PROFILES), default="thesis")


def run(args: argparse.Namespace) -> None:
    from thesis.runner.run import Run
    from thesis.runner.update import update
    from thesis.studies.benchmark import plots as benchmark
    from thesis.studies.benchmark.units import LADDER, PARITY_MAP, PEERS
    from thesis.studies.resources import tables as resources
    from thesis.studies.resources.memory import MEMORY
    from thesis.studies.resources.speed import SPEED
    from thesis.studies.selector.units import ABLATION

    studies = {"speed": [SPEED], "memory": [MEMORY], "peers": [SPEED, PEERS, LADDER, PARITY_MAP, ABLATION]}
    studies["all"] = [MEMORY, *studies["peers"]]
    this = Run(args.profile, output=Path("runs", f"benchmark-{args.profile}"), benchmark=True)
    update(this, studies[args.part], fresh=True)
    tables = []
    if SPEED in studies[args.part]:
        tables.append(resources.speed_table(this.rows(SPEED)))
    if MEMORY in studies[args.part]:
        tables.append(resources.memory_table(this.rows(MEMORY)))
    if PEERS in studies[args.part]:
        tables += [
            benchmark.summary(this.rows(PEERS)),
            benchmark.targets(*map(this.rows, (PEERS, LADDER, SPEED))),
        ]
        print(f"\nTo draw these rows: thesis figures --notebook 12 --profile {args.profile} --output {this.output}")
    for table in tables:
        print(f"\n{table.fillna('').to_string(index=False)}")
