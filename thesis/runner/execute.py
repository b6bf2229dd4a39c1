"""Execute notebooks with papermill, and save them free of everything that changes from run to run."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import nbformat
import papermill
from joblib import Parallel, delayed, effective_n_jobs
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from tqdm import tqdm

from thesis.common.files import write_atomically

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@contextmanager
def _kernel(**environment: str) -> Iterator[KernelManager]:
    """A kernel of this very interpreter, whichever kernels the user has installed."""
    kernel = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    kernel.start_kernel(
        extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False"], env=os.environ | environment
    )
    try:
        yield kernel
    finally:
        kernel.shutdown_kernel()


def _execute(source: Path, target: Path, parameters: dict[str, Any], kernel: KernelManager) -> None:
    client = kernel.blocking_client()
    client.start_channels()
    client.execute("get_ipython().reset()", store_history=False, reply=True)  # it forgets the last notebook's names
    client.stop_channels()
    try:
        options = {"progress_bar": False, "log_output": True, "stderr_file": sys.stderr}
        notebook = papermill.execute_notebook(source, None, parameters, km=kernel, **options)
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"{source.name}, cell {error.exec_count}: {error.ename}: {error.evalue}") from error
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
    stored = {cell.source: cell.get("outputs") for cell in nbformat.read(source, 4).cells} if source == target else {}
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.id, cell.metadata = f"cell-{number}", nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            skipped = any(output.get("metadata", {}).get("skipped") for output in cell.outputs)
            cell.outputs = (skipped and stored.get(cell.source)) or _merged(cell.outputs)
    write_atomically(target, (nbformat.writes(notebook) + "\n").encode())


def execute(sources: list[Path], folder: Path, parameters: dict[str, Any], jobs: int = 1) -> None:
    """Execute notebooks side by side, and save them in `folder`, which may be their own.

    A kernel serves one notebook after another, since importing the libraries takes as long as most notebooks.
    """
    logging.getLogger("papermill").setLevel(logging.ERROR)
    count, idle = min(effective_n_jobs(jobs), len(sources)), SimpleQueue[KernelManager]()

    def on_an_idle_kernel(source: Path) -> None:
        _execute(source, folder / source.name, parameters, kernel := idle.get())
        idle.put(kernel)

    with ExitStack() as kernels:
        for _ in range(count):
            idle.put(kernels.enter_context(_kernel(**{"OMP_NUM_THREADS": "1"} if count > 1 else {})))
        parallel = Parallel(count, backend="threading", return_as="generator_unordered", pre_dispatch="n_jobs")
        done = parallel(map(delayed(on_an_idle_kernel), sources))
        list(tqdm(done, "executing notebooks", len(sources), unit="notebook", leave=False, disable=None))


def _merged(outputs: list[Any]) -> list[Any]:
    """Join printed text, which arrives in arbitrary pieces, and drop progress and warnings."""
    kept: list[Any] = []
    for output in outputs:
        if output.get("name") == "stdout" and kept and kept[-1].get("name") == "stdout":
            kept[-1].text += output.text
        elif output.get("name") != "stderr":
            kept.append(output)
    return kept
