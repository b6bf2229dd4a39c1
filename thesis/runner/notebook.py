"""What a notebook needs: its checked parameters, and a place for its figures, tables and conclusion."""

import io
import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib import rcParams
from matplotlib.figure import Figure

from thesis.common.files import write_atomically
from thesis.common.spreadsheet import csv_bytes
from thesis.common.style import styled
from thesis.common.symbols import in_unicode, plain_markdown
from thesis.runner import drawn
from thesis.runner.parameters import refuse_unknown_parameters
from thesis.runner.readme import ADDITIONS
from thesis.runner.run import Run, base_folder
from thesis.runner.store import digest
from thesis.runner.study import Study

_PRINT_DPI, _SCREEN_DPI = 200, 100


class Chapter(Run):
    """A run that also shows figures and tables, and saves those that are given a name.

    Their `slide`, and the studies whose `rows` they draw, go into the index of figures/. The top of that folder
    is for what is `original`, a figure or a table of the thesis itself, and the rest goes to figures/additions/.
    """

    def __init__(self, profile: str, seed: int, output: str | Path | None, **knobs: Any) -> None:
        refuse_unknown_parameters()
        super().__init__(profile, seed, output, **knobs)
        where = f"Figures, tables and rows are written to {self.output}"
        if not self.canonical:
            print(f"This is a rerun. The prose describes the default run, and the conclusion this one.\n{where}")
        if not (output or os.environ.get("THESIS_OUTPUT")):
            print(where, file=sys.__stderr__, flush=True)  # papermill shows no cell's output, but this reaches its user

    @styled
    def figure(
        self,
        figure: Figure,
        name: str | None = None,
        slide: int = 0,
        rows: Sequence[Study] = (),
        original: bool = False,
    ) -> None:
        """Show a figure, and save it as `<name>.png` and `<name>.pdf`, with its caption in `<name>.txt`.

        The output's plain text sums up what the figure draws, so that nbval sees a change to it.
        """
        text = f"{name or 'figure'}\n{drawn.summary(figure)}"
        if engine := figure.get_layout_engine():  # lay it out once, or each format would be drawn twice
            engine.execute(figure)
            rcParams["figure.constrained_layout.use"] = False  # `styled` restores it
            figure.set_layout_engine(None)
        png = _rendered(figure, format="png", dpi=_PRINT_DPI, metadata={"Software": None})
        files = {"png": png}
        if name:
            old_png, old_pdf = (self._folder(original) / f"{name}.{suffix}" for suffix in ("png", "pdf"))
            current = old_pdf.is_file() and old_png.is_file() and old_png.read_bytes() == png  # a PDF is slow to write
            undated = dict.fromkeys(["CreationDate", "Creator", "Producer"])  # so that reruns agree
            pdf = old_pdf.read_bytes() if current else _rendered(figure, format="pdf", metadata=undated)
            files = {"pdf": pdf, "png": png, "txt": f"{figure.get_label()}\n".encode()}
        metadata = self._saved(name, files, slide, rows, original)
        metadata["image/png"] = {"width": round(_SCREEN_DPI * figure.get_figwidth())}
        display({"image/png": png, "text/plain": text}, raw=True, metadata=metadata)
        if figure.get_label():
            _show(f"*{plain_markdown(figure.get_label())}*")

    def widget(self, template: Path, data: object, name: str, slide: int = 0, rows: Sequence[Study] = ()) -> None:
        """Show a figure that responds to its reader, and save it as `<name>.html`. `data` replaces `DATA`."""
        page = template.read_text("utf-8").replace("DATA", json.dumps(data, separators=(",", ":")))
        head = f'<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{name}'
        metadata = self._saved(name, {"html": f"{head}</title>\n{page}".encode()}, slide, rows)
        display({"text/html": page, "text/plain": name}, raw=True, metadata=metadata)

    def table(
        self,
        table: pd.DataFrame,
        name: str | None = None,
        show: bool = True,
        slide: int = 0,
        rows: Sequence[Study] = (),
        verbatim: Sequence[str] = (),
        original: bool = False,
    ) -> None:
        """Show a table without its index, and save it as `<name>.csv`.

        The `verbatim` columns hold a user's text, which neither Markdown nor a spreadsheet may interpret.
        """
        cells = table.astype(object).where(table.notna(), "")
        cells = cells.assign(**{column: cells[column].map(plain_markdown) for column in verbatim})
        text = in_unicode(cells.to_markdown(index=False, disable_numparse=True))
        csv = csv_bytes(table) if verbatim else table.to_csv(index=False, lineterminator="\n").encode()
        metadata = self._saved(name, {"csv": csv}, slide, rows, original)
        if show and len(table):
            _show(text, metadata)
        else:  # nbval compares a digest in its place
            display({"text/markdown": "", "text/plain": f"{name}: {digest(text)}"}, raw=True, metadata=metadata)

    def expect(self, holds: object, statement: str) -> None:
        """Check what the prose says of a random outcome. It must hold in the thesis's run; in another, it may not."""
        if not holds and self.canonical:
            raise AssertionError(f"The text says that {statement}, and that is no longer so.")
        if not holds:
            print(f"The text says that {statement}. With these parameters, that is NOT so.")

    def conclude(self, findings: Iterable[str], comment: str = "") -> None:
        """Show `findings`, computed from this run's rows. The `comment` is on the thesis's run, and no other has it."""
        given = {"profile": self.profile, "seed": self.seed, **self.scale.overrides}
        settings = plain_markdown(", ".join(f"{name} = {value}" for name, value in given.items()))
        lead = comment.strip() if self.canonical else f"With {settings}, this run finds:"
        unforeseen = sorted(study.name for study in self._read - self._foreseen)  # a test reads this
        text = lead + "\n" + "".join(f"\n- {in_unicode(finding)}" for finding in findings)
        _show(text, {"unforeseen": unforeseen} if unforeseen else None)

    def skip(self, what: str) -> None:
        """Say that a cell lacks its data. `make figures` then keeps the output that the cell has stored."""
        _show(f"{what} was not found, so this cell is skipped. docs/data.md says how to get it.", {"skipped": True})

    def _folder(self, original: bool) -> Path:
        if original or self.output != base_folder() / "figures":
            return self.output
        return self.output / ADDITIONS

    def _saved(
        self, name: str | None, files: dict[str, bytes], slide: int, rows: Sequence[Study], original: bool = False
    ) -> dict[str, Any]:
        """Write the files, by suffix, and return the metadata from which the index is made."""
        if not name:
            return {}
        for suffix, content in files.items():
            write_atomically(self._folder(original) / f"{name}.{suffix}", content)
        studies = [study.name for study in rows]
        return {"saved": {"name": name, "suffixes": list(files), "slide": slide, "rows": studies, "original": original}}


def _show(text: str, metadata: dict[str, Any] | None = None) -> None:
    display({"text/markdown": text}, raw=True, metadata=metadata)


def _rendered(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, **options)
    return buffer.getvalue()
