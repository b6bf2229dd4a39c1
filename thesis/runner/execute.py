"""Execute notebooks with papermill, and save them free of everything that changes from run to run."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import nbformat
import papermill
from joblib import effective_n_jobs
from tqdm import tqdm

from thesis.common.files import write_atomically
from thesis.runner import kernels
from thesis.runner.forecast import CELLS_SHOWN

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
MOST_KERNELS = 8  # each holds files open, of which a Mac allows 256


class Task(NamedTuple):
    """One execution of a notebook."""

    source: Path
    target: Path  # which may be the source
    parameters: dict[str, Any]
    afterwards: str = ""  # code for its kernel to run once it has ended

    @property
    def failed_copy(self) -> Path:
        """Never beside the stored notebooks, where it would count as one of them."""
        folder = self.source.parents[1] / "runs" if self.source == self.target else self.target.parent
        return folder / f"{self.target.stem}.failed.ipynb"


def execute(sources: list[Path], folder: Path, parameters: dict[str, Any], jobs: int = 1) -> None:
    """Execute notebooks side by side, and save them in `folder`, which may be their own."""
    execute_tasks([Task(source, folder / source.name, parameters) for source in sources], jobs)


def kernel_count(jobs: int, tasks: int) -> int:
    return min(effective_n_jobs(jobs), tasks, MOST_KERNELS)


def execute_tasks(tasks: list[Task], jobs: int, environment: Mapping[str, str] | None = None) -> None:
    """The first failure stops them all."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    count, waiting, stop = kernel_count(jobs, len(tasks)), deque(tasks), Event()
    environment = {**(environment or {}), CELLS_SHOWN: "1", **({"OMP_NUM_THREADS": "1"} if count > 1 else {})}
    busy: list[kernels.Kernel] = []
    bar = tqdm(desc="executing notebooks", total=len(tasks), unit="notebook", leave=False, disable=None)

    def serve() -> None:
        with kernels.started(environment) as kernel:
            busy.append(kernel)
            try:
                for task in _taken(waiting, stop):
                    _execute(task, kernel, stop.is_set)
                    bar.update()
            finally:
                busy.remove(kernel)

    with bar, ThreadPoolExecutor(count) as pool:
        servers = [pool.submit(serve) for _ in range(count)]
        try:
            ended = wait(servers, return_when=FIRST_EXCEPTION).done
        finally:  # on Ctrl-C too
            stop.set()
            for kernel in list(busy):
                kernel.kill()
    for server in ended:
        server.result()


def _taken(waiting: deque[Task], stop: Event) -> Iterator[Task]:
    while not stop.is_set():
        try:
            yield waiting.popleft()
        except IndexError:
            return


def _execute(task: Task, kernel: kernels.Kernel, was_stopped: Callable[[], bool]) -> None:
    """Papermill writes the notebook as it goes. That copy stays only if the notebook fails."""
    copy = task.failed_copy
    copy.parent.mkdir(parents=True, exist_ok=True)
    options = {"progress_bar": False, "log_output": True, "stderr_file": sys.stderr, "autosave_cell_every": 0}
    try:
        notebook = papermill.execute_notebook(
            _literal(task.source), _literal(copy), task.parameters, km=kernel, **options
        )
        kernel.run(task.afterwards)
        kernel.forget_notebook()
    except papermill.PapermillExecutionError as error:
        cause = f"cell {error.exec_count}: {error.ename}: {error.evalue}"
        raise ValueError(f"{task.source.name}, {cause}\nThe notebook as far as it ran is {copy}") from error
    except RuntimeError as error:  # as a dead kernel is
        if was_stopped():
            copy.unlink(missing_ok=True)
            return
        cause = "its kernel died, as happens when memory runs out" if not kernel.is_alive() else str(error)
        raise OSError(f"{task.source.name}: {cause}.\nThe notebook as far as it ran is {copy}") from error
    _save(notebook, task)
    copy.unlink()


def _literal(path: Path) -> str:
    """Papermill fills in whatever stands between braces in a path."""
    return str(path).replace("{", "{{").replace("}", "}}")


def _save(notebook: nbformat.NotebookNode, task: Task) -> None:
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
    stored = {}
    if task.source == task.target:
        stored = {cell.source: cell.get("outputs") for cell in nbformat.read(task.source, 4).cells}
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.id, cell.metadata = f"cell-{number}", nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            skipped = any(output.get("metadata", {}).get("skipped") for output in cell.outputs)
            cell.outputs = (skipped and stored.get(cell.source)) or _merged(cell.outputs)
    write_atomically(task.target, (nbformat.writes(notebook) + "\n").encode())


def _merged(outputs: list[Any]) -> list[Any]:
    """Join printed text, which arrives in arbitrary pieces, and drop progress and warnings."""
    kept: list[Any] = []
    for output in outputs:
        if output.get("name") == "stdout" and kept and kept[-1].get("name") == "stdout":
            kept[-1].text += output.text
        elif output.get("name") != "stderr":
            kept.append(output)
    return kept


def notebooks_named(folder: Path, name: str | None) -> list[Path]:
    """All the numbered notebooks of a folder, or the one whose name begins so. Its number is enough."""
    paths = sorted(folder.glob("[0-9]*.ipynb"))
    chosen = [path for path in paths if name is None or path.name.startswith(Path(name).stem.zfill(2))]
    if name is not None and len(chosen) != 1:
        raise ValueError(f"No single notebook is named {name!r}. They are: {', '.join(p.stem for p in paths)}.")
    return chosen
