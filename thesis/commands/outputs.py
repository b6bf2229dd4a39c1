"""Checks on the files that a command will write."""

import argparse
import os


def check_outputs(args: argparse.Namespace) -> None:
    """Before the search, so that its time is not lost."""
    for path, suffixes in ((args.output, [".csv"]), (args.report, [".html", ".htm"])):
        if path is None:
            continue
        if path.exists() and args.file.exists() and path.samefile(args.file):
            raise ValueError(f"{path} is the input file, and would be overwritten.")
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise ValueError(f"{path} must be a file whose name ends in {suffixes[0]}.")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(f"The folder {path.parent} does not exist or cannot be written to.")
