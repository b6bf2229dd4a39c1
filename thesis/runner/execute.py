"""Execute a notebook with papermill, and save it free of everything that changes from run to run."""

import json
import logging
import os
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
import papermill
from joblib import Parallel, delayed
from tqdm import tqdm

from thesis.common.files import write_atomically

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def execute(source: Path, target: Path, parameters: dict[str, Any]) -> None:
    """The kernel is this very interpreter, whichever kernels the user has installed."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "kernels", "fuse-thesis", "kernel.json")
        spec.parent.mkdir(parents=True)
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        spec.write_text(json.dumps({**KERNEL, "argv": argv}))
        try:
            with patch.dict(os.environ, JUPYTER_PATH=folder):
                notebook = papermill.execute_notebook(
                    source,
                    None,
                    parameters,
                    kernel_name="fuse-thesis",
                    progress_bar=False,
                    log_output=True,
                    stderr_file=sys.stderr,
                )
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


def execute_all(sources: list[Path], folder: Path, parameters: dict[str, Any], jobs: int) -> None:
    """Execute notebooks side by side, and save them in `folder`, which may be their own."""
    tasks = [delayed(execute)(source, folder / source.name, parameters) for source in sources]
    # Processes, since papermill's logging and the choice of kernel are global.
    done = Parallel(jobs if len(tasks) > 1 else 1, return_as="generator_unordered", batch_size=1)(tasks)
    list(tqdm(done, "executing notebooks", len(tasks), unit="notebook", mininterval=5, leave=False, disable=None))


def _merged(outputs: list[Any]) -> list[Any]:
    """Join printed text, which arrives in arbitrary pieces, and drop progress and warnings."""
    kept: list[Any] = []
    for output in outputs:
        if output.get("name") == "stdout" and kept and kept[-1].get("name") == "stdout":
            kept[-1].text += output.text
        elif output.get("name") != "stderr":
            kept.append(output)
    return kept
