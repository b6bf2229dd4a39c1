"""Run a notebook over a grid of parameters, and gather the rows of its studies."""

import math
import pickle
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import effective_n_jobs

from thesis.common.home import HOME
from thesis.runner import parameters, workers
from thesis.runner.forecast import SWEEP
from thesis.runner.run import READ_IN_SWEEP, SHARED_STORE, base_folder
from thesis.runner.store import digest, to_text

_LONGEST_NAME = 80  # of a run's folder


def sweep(notebook: str | int | Path, grid: Mapping[str, Iterable[Any]], **fixed: Any) -> dict[str, pd.DataFrame]:
    """Run a notebook for each combination of parameters, and return the rows of its studies.

    The runs go side by side, and share one store of rows. If a sweep is stopped, the same call resumes it.

    Parameters
    ----------
    notebook : str, int or Path
        The number or the name of one of the book's notebooks, or the path of your own. That needs a parameter `output`.
    grid : dict
        From a parameter's name to a list of its values.
    **fixed
        The parameters that all runs share. `output` names the sweep's folder, which is otherwise in runs/. Each run
        keeps its figures and its notebook in a folder of its own there, such as `q=0.9`.

    Returns
    -------
    dict
        A dict from a study's name to a DataFrame of its rows in all the runs. Each parameter is a column, in which None
        is "default", and `output` gives the run's folder. The rows may have a column with a parameter's name and other
        values, as notebook 09's have `iterations`. If that parameter is swept, the rows' own column becomes
        `row_iterations`. If it is fixed, only the rows' column is given.
    """
    from thesis.runner import execute  # only the extra `notebooks` has what this needs

    source = Path(str(notebook)).expanduser().resolve()
    if not (source.suffix == ".ipynb" and source.is_file()):
        (source,) = execute.notebooks_named(HOME / "notebooks", str(notebook))
    output = parameters.read("output", fixed.pop("output", None), "str")
    if "output" not in parameters.declared_in(source):
        raise ValueError(
            f"{source.name} needs the parameter output, in a cell tagged parameters, for each run's folder."
        )
    fixed = parameters.for_notebook(source, fixed)
    points = _points(source, grid, fixed)
    folder = Path(output or base_folder() / "runs" / f"sweep-{source.stem}-{digest(fixed)[:6]}").expanduser().resolve()
    if folder == base_folder() / "figures":
        raise ValueError(f"{folder} holds the thesis's figures. Give this sweep another output folder.")
    folders = [folder / _folder_name(point) for point in points]
    cores = effective_n_jobs(workers.jobs())
    kernels = execute.kernel_count(cores, len(points))
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, str(number)) for number in range(len(points))]
        tasks = []
        for point, own, file in zip(points, folders, files, strict=True):
            given = parameters.for_notebook(source, fixed | point | {"output": own})
            afterwards = f"from {__name__} import _hand_over; _hand_over({str(file)!r})"
            tasks.append(execute.Task(source, own / source.name, given, afterwards))
        environment = {SHARED_STORE: str(folder / "results"), "THESIS_JOBS": str(math.ceil(cores / kernels))}
        environment[SWEEP] = to_text([math.ceil(len(points) / kernels), str(Path(scratch, "spoken"))])
        execute.execute_tasks(tasks, cores, environment)
        results = [pickle.loads(file.read_bytes()) for file in files]
    tables = {}
    for study in dict.fromkeys(study for result in results for study in result):
        runs = zip(results, points, folders, strict=True)
        parts = [(result[study], point | {"output": str(own)}) for result, point, own in runs if study in result]
        tables[study] = _joined(parts, fixed)
    if not tables:
        print(f"{source.name} reads no study, so there are no rows. Its runs are in {folder}", file=sys.stderr)
    return tables


def _points(source: Path, grid: Mapping[str, Iterable[Any]], fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each distinct combination, as the notebook will read it."""
    if not isinstance(grid, Mapping) or not grid:
        raise ValueError("grid must be a dict from a parameter's name to a list of its values.")
    axes = {}
    for name, values in grid.items():
        if name in fixed or name == "output":
            raise ValueError(f"{name} is the same for the whole sweep, so it cannot be in the grid.")
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        axes[name] = list(values) if is_list else []
        if not axes[name]:
            raise ValueError(f"The grid must give a list of values for {name}, not {values!r}.")
    points: list[dict[str, Any]] = []
    for values in product(*axes.values()):
        point = parameters.for_notebook(source, dict(zip(axes, values, strict=True)))
        if point not in points:
            points.append(point)
    return points


def _cell(value: Any) -> Any:
    """A parameter's value as a table can hold and group it. A list is written as on the command line."""
    if value is None:  # pandas would leave it out of every group
        return "default"
    if isinstance(value, list):
        return value[0] if len(value) == 1 else ",".join(map(str, value))
    return to_text(value) if isinstance(value, dict) else value


def _folder_name(point: Mapping[str, Any]) -> str:
    """Such as `c_e=1,q=0.9`. Text that a file's name cannot hold, or holds without its case, adds a digest."""
    name = ",".join(f"{key}={_cell(value)}" for key, value in sorted(point.items()))
    safe = re.sub(r"[^\w=,.+-]", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    has_capitals = any(isinstance(text := _cell(value), str) and text != text.lower() for value in point.values())
    return name if safe == name and not has_capitals else f"{safe}-{digest(point)[:6]}"


def _hand_over(file: str) -> None:
    """In a notebook's kernel, once it has ended: save the rows of every study that it read."""
    tables = {study: pd.concat(plans.values()) for study, plans in READ_IN_SWEEP.items()}
    Path(file).write_bytes(pickle.dumps(tables))
    READ_IN_SWEEP.clear()


def _joined(parts: list[tuple[pd.DataFrame, dict[str, Any]]], fixed: Mapping[str, Any]) -> pd.DataFrame:
    """One study's rows from all the runs, with the parameters as their first columns."""
    rows = pd.concat([table for table, _ in parts], ignore_index=True)
    settings = pd.DataFrame([{name: _cell(one) for name, one in (point | dict(fixed)).items()} for _, point in parts])
    settings = settings.loc[settings.index.repeat([len(table) for table, _ in parts])].reset_index(drop=True)
    for name in settings.columns.intersection(rows.columns):
        says_the_same = (rows[name].isna() | (rows[name].astype(object) == settings[name].astype(object))).all()
        if says_the_same:
            rows = rows.drop(columns=name)
        elif name in fixed:
            settings = settings.drop(columns=name)
        else:
            rows = rows.rename(columns={name: f"row_{name}"})
    return pd.concat([settings, rows], axis=1)
