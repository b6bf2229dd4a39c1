"""`thesis figures`: bring every study's rows up to date, then execute the notebooks that draw them."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

from thesis.common.home import HOME, IN_CHECKOUT
from thesis.runner.profiles import PROFILES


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
    add("--params", default="", metavar="TEXT", help="several of them, as in \"k=3 target='Tumour grade'\"")
    add(
        "--study",
        action="append",
        default=[],
        metavar="NAME",
        help="update only this study, or 'thesis' for all but the selector's and the benchmarks; repeatable",
    )
    add("--jobs", type=int, help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")


def run(args: argparse.Namespace) -> None:
    try:
        from thesis.runner import execute, parameters, readme
        from thesis.runner.run import COMMITTED, Run
        from thesis.runner.update import absence, update
    except ImportError as error:
        raise ImportError(f"{error}. Figures need this package's 'notebooks' extra: see the README.") from error
    notebooks = execute.notebooks_named(HOME / "notebooks", args.notebook)
    asked = parameters.pairs(args.params) | dict(args.p)
    if asked and not args.notebook:
        raise ValueError("-p sets a parameter of one notebook: name it with --notebook.")
    if args.notebook and (args.fresh or args.study):
        raise ValueError("--fresh and --study are for a run of all the notebooks, so they cannot go with --notebook.")
    for name, value in (("THESIS_JOBS", args.jobs), ("THESIS_SCHEDULER", args.scheduler)):
        if value:
            os.environ[name] = str(value)  # the notebooks' kernels read these too
    os.environ["THESIS_COMPILE_QUIETLY"] = "1"  # or each worker and kernel would say that it compiles
    given: dict[str, Any] = {"profile": args.profile, "seed": args.seed, "output": args.output}
    given |= parameters.for_notebook(notebooks[0], asked)
    this = Run(**given)
    in_place = IN_CHECKOUT and this.store.folder == COMMITTED.folder
    if in_place:
        os.environ["THESIS_OUTPUT"] = str(this.output)  # so that no notebook needs to say where it writes
    injected = {} if in_place else {**given, "output": str(this.output)}
    folder = HOME / "notebooks" if in_place else this.output / "notebooks"
    draw = partial(execute.execute, notebooks, folder, injected, this.jobs)
    if args.notebook:
        draw()
    else:
        from thesis.cli.catalogue import studies_named

        update(this, studies_named(args.study), args.fresh or this.profile == "quick", draw)
    if in_place:
        readme.refresh(HOME)
    first = this.output / "README.md" if in_place and not args.notebook else folder / notebooks[0].name
    book = ", or run `make book` to read everything as a book" if in_place else ""
    print(f"{absence(this)}Figures and tables are in {this.output}. Open {first}{book}.")
