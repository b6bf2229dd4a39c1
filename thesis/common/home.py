"""Where the project's files lie. A wheel bundles the notebooks, the benchmarks and the result rows in the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
BUNDLED = PACKAGE / "_bundled"
IN_CHECKOUT = not BUNDLED.is_dir()
HOME = PACKAGE.parent if IN_CHECKOUT else BUNDLED
BENCHMARKS = HOME / "benchmarks"


def modules_in(folder: Path, package: str) -> dict[str, Path]:
    """The file of each module in the folder of a package, by the name that imports it."""
    files = {}
    for path in folder.rglob("[!.]*.py"):
        parts = path.relative_to(folder).with_suffix("").parts
        if parts[0] != BUNDLED.name:
            files[".".join([package, *parts]).removesuffix(".__init__")] = path
    return files


def source_files(root: Path = PACKAGE.parent) -> dict[str, Path]:
    """The modules of the package and of the benchmarks. `root` is the folder that holds the package."""
    benchmarks = root / BENCHMARKS.relative_to(PACKAGE.parent)
    return modules_in(root / "thesis", "thesis") | modules_in(benchmarks, "thesis.benchmarks")
