"""`thesis figures`: bring every study's rows up to date, then execute the notebooks that draw them."""

import argparse
import os
from pathlib import Path
from typing import Any

from thesis.runner.profiles import PROFILES

_TEXT = ("file", "target", "output")  # as YAML, a column named "no" would be false, and "01" would be 1


def declare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--profile", choices=list(PROFILES), default="thesis", help="quick: everything anew, at a small scale")
    add("--fresh", action="store_true", help="reuse no committed row; an interrupted run resumes")
    add("--seed", type=int, default=0)
    add(
        "--output",
        type=Path,
        metavar="FOLDER",
        help="default: figures/, or a folder in runs/ for another run",
    )
    add("--notebook", metavar="NAME", help="run only this notebook; its number is enough")
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="a parameter of that notebook",
    )
    add(
        "--study",
        action="append",
        default=[],
        metavar="NAME",
        help="update only this study, or 'thesis' for all but the selector's and the benchmarks; repeatable",
    )
    add("--jobs", type=int, help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")


def _notebooks(folder: Path, name: str | None) -> list[Path]:
    paths = sorted(folder.glob("[0-9]*.ipynb"))
    chosen = [path for path in paths if name is None or path.name.startswith(Path(name).stem.zfill(2))]
    if name is not None and len(chosen) != 1:
        raise ValueError(f"No single notebook is named {name!r}. They are: {', '.join(p.stem for p in paths)}.")
    return chosen


def run(args: argparse.Namespace) -> None:
    try:
        import yaml

        from thesis.runner import execute, readme
        from thesis.runner.run import COMMITTED, HOME, IN_CHECKOUT, Run
        from thesis.runner.update import update
    except ImportError as error:
        raise ImportError(f"{error}. Figures need this package's 'notebooks' extra: see the README.") from error
    notebooks = _notebooks(HOME / "notebooks", args.notebook)
    if args.p and not args.notebook:
        raise ValueError("-p sets a parameter of one notebook: name it with --notebook.")
    if args.notebook and (args.fresh or args.study):
        raise ValueError("--fresh and --study are for a run of all the notebooks, so they cannot go with --notebook.")
    for name, value in (("THESIS_JOBS", args.jobs), ("THESIS_SCHEDULER", args.scheduler)):
        if value:
            os.environ[name] = str(value)  # the notebooks' kernels read these too
    given: dict[str, Any] = {"profile": args.profile, "seed": args.seed, "output": args.output}
    given |= {name: value if name in _TEXT else yaml.safe_load(value) for name, value in args.p}
    this = Run(**given)
    if not args.notebook:
        from thesis.studies.catalogue import studies_named

        update(this, studies_named(args.study), fresh=args.fresh or this.profile == "quick")
    in_place = IN_CHECKOUT and this.store.folder == COMMITTED.folder
    parameters = {} if in_place else {**given, "output": str(this.output)}
    execute.execute_all(notebooks, None if in_place else this.output / "notebooks", parameters, this.jobs)
    if in_place and not args.notebook:
        readme.refresh(HOME / "README.md", this.output)
    print(f"Figures and tables are in {this.output}")
