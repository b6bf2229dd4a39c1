"""What a command puts out. Its files are checked before the search, so that the search's time is not lost."""

import argparse
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from thesis.common.files import check_writable
from thesis.common.spelling import escape_controls


def check_output(path: Path | None, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> None:
    """Refuse a `path` that is one of the `inputs`, has another suffix, or cannot be written."""
    if path is None:
        return
    try:
        if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input file, and would be overwritten.")
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise ValueError(f"{path} must be a file whose name ends in {suffixes[0]}.")
        check_writable(path)
    except FileNotFoundError as error:
        raise ValueError(f"The folder of {path} does not exist.") from error
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}.") from error


def check_outputs(args: argparse.Namespace) -> None:
    """For `--output` and `--report`."""
    check_output(args.output, [".csv"], [args.file, args.labels])
    check_output(args.report, [".html", ".htm"], [args.file, args.labels])


@contextmanager
def printing_warnings(alerts: list[str]) -> Iterator[None]:
    """Print the warnings, even after an error, which they may explain; and add them to `alerts`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            for warning in caught:
                alerts.append(str(warning.message))
                print(f"Warning: {escape_controls(alerts[-1])}")
