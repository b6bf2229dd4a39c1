"""What a notebook needs: its checked parameters, and a place for its figures and tables."""

import ast
import io
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from thesis.common.files import write_atomically
from thesis.common.style import styled
from thesis.runner.run import Run


class Chapter(Run):
    """A run that also shows figures and tables, and saves those that are given a name."""

    def __init__(self, profile: str, seed: int, output: str | Path | None, **knobs: Any) -> None:
        _refuse_unknown_parameters()
        super().__init__(profile, seed, output, **knobs)

    @styled
    def figure(self, figure: Figure, name: str | None = None) -> None:
        """Show a figure, and save it as `<name>.png` and `<name>.pdf`, without dates, so that reruns agree."""
        png = _rendered(figure, format="png", dpi=110, metadata={"Software": None})
        if name:
            pdf = _rendered(figure, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator", "Producer"]))
            write_atomically(self.output / f"{name}.png", png)
            write_atomically(self.output / f"{name}.pdf", pdf)
        display({"image/png": png, "text/plain": name or "figure"}, raw=True)

    def expect(self, holds: object, statement: str) -> None:
        """Check what the prose says of a random outcome. It must hold in the thesis's run; in another, it may not."""
        if not holds and self.canonical:
            raise AssertionError(f"The text says that {statement}, and that is no longer so.")
        if not holds:
            print(f"The text says that {statement}. With these parameters, that is NOT so.")

    def table(self, table: pd.DataFrame, name: str | None = None, show: bool = True) -> None:
        """Show a table without its index, and save it as `<name>.csv` and `<name>.md`."""
        text = markdown(table)
        if name:
            write_atomically(self.output / f"{name}.csv", table.to_csv(index=False, lineterminator="\n").encode())
            write_atomically(self.output / f"{name}.md", f"{text}\n".encode())
        if show:
            display({"text/markdown": text, "text/plain": text}, raw=True)


def markdown(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), "")
    return str(cells.to_markdown(index=False, disable_numparse=True))


def _rendered(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, **options)
    return buffer.getvalue()


def _assigned(cell: str) -> set[str]:
    names = (node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _refuse_unknown_parameters() -> None:
    """Papermill only warns of a misspelt parameter. Compare the cell that it injects with the one before."""
    shell = get_ipython()
    cells = shell.user_ns["In"] if shell else []
    if len(cells) > 2 and cells[-2].startswith("# Parameters\n"):
        known = _assigned(cells[-3])
        if unknown := _assigned(cells[-2]) - known:
            raise ValueError(
                f"Unknown parameter {', '.join(sorted(unknown))}. This notebook takes: {', '.join(sorted(known))}."
            )
