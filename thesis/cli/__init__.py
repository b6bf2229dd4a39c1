"""The `thesis` command. Subcommands import their libraries when they run, so that --help answers at once."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from thesis.cli import benchmark, figures
from thesis.tools.commands import apply, construct, select


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("thesis", description="The FUSE thesis reproduced, and tools for your data.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module, purpose in (
        ("select", select, "select features from a table"),
        ("construct", construct, "construct features from bags or related tables"),
        ("apply", apply, "compute saved features for new files"),
        ("figures", figures, "regenerate the thesis's tables and figures"),
        ("benchmark", benchmark, "measure speed, memory and quality against peers, on this machine"),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose)
        module.declare(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a column name
    try:
        args.run(args)
    except (ValueError, OSError, ImportError) as error:
        print(f"thesis: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        warnings.filterwarnings("ignore", module="joblib")  # it would advise the user about the tasks cut short
        print("\nthesis: interrupted. What was finished is saved, and no file holds a partial result.", file=sys.stderr)
        return 130
    return 0
