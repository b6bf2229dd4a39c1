"""Where a result row comes from: the code, the libraries and the processor that computed it."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from thesis.common.home import HOME

_LIBRARIES = ("fuse-thesis", "numba", "numpy", "pandas", "scikit-learn", "scipy")  # every study computes with these


def machine() -> str:
    """The processor's name and the number of cores."""
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.processor() or platform.machine()}, {os.cpu_count()} cores"


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=HOME, capture_output=True, text=True).stdout.strip()


def commit() -> str | None:
    """The checkout's commit, with "+edits" if its code differs from it. An installed copy has none."""
    if not ((HOME / ".git").exists() and shutil.which("git")):
        return None
    head = _git("rev-parse", "--short=10", "HEAD")
    if not head:
        return None
    is_edited = _git("--no-optional-locks", "status", "--porcelain", "thesis", "benchmarks")
    return f"{head}+edits" if is_edited else head


@cache
def origin() -> dict[str, Any]:
    """What all the rows of this process share."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    return {"commit": commit(), "versions": versions, "processor": machine()}
