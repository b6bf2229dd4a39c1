"""The pages that are written from the results: the index of figures/, and the tables and captions in the docs."""

import json
import re
from pathlib import Path

import pandas as pd

from thesis.common.files import write_atomically

_INDEX = """# Figures and tables

`make figures` writes this folder and this page. A figure comes as PNG and PDF, with its caption as text, and a table as
CSV and Markdown. The notebook explains it. The rows are the stored results that it is drawn from. The verdicts and
claims draw on the rows of every slide. Anything else without rows is computed on the spot.

## The thesis, slide by slide

{}

## The verdicts, and what goes beyond the slides

{}
"""


def refreshed(text: str, figures: Path) -> str:
    """Between `<!-- FILE -->` and `<!-- end -->` stands that table or caption of figures/."""

    def fill(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{(figures / match[1]).read_text('utf-8')}<!-- end -->"

    return re.sub(r"<!-- ([\w.-]+) -->.*?<!-- end -->", fill, text, flags=re.DOTALL)


def index(home: Path) -> str:
    """From what each executed notebook says that it saved."""
    entries = []
    for path in sorted(home.glob("notebooks/*.ipynb")):
        heading = ""
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            if cell["cell_type"] == "markdown":
                heading = [heading, *re.findall(r"^#+ (.*)", "".join(cell["source"]), re.MULTILINE)][-1]
            for saved in filter(None, (out.get("metadata", {}).get("saved") for out in cell.get("outputs", []))):
                links = ", ".join(f"[{kind}]({saved['name']}.{kind})" for kind in saved["suffixes"] if kind != "md")
                rows = ", ".join(f"[{study}](results/{study}.jsonl)" for study in saved["rows"])
                section = f"[{path.name[:2]}: {heading}](../notebooks/{path.name})"
                entries.append((saved["slide"], f"{saved['name']} ({links})", section, rows))
    table = pd.DataFrame(entries, columns=["slide", "files", "notebook", "rows"]).sort_values("slide", kind="stable")
    parts = table[table.slide > 0], table[table.slide == 0].drop(columns="slide")
    return _INDEX.format(*(re.sub(r"( |-)\1\1+", r"\1", part.to_markdown(index=False)) for part in parts))


def refresh(home: Path) -> None:
    write_atomically(home / "figures" / "README.md", index(home).encode())
    for page in (home / "README.md", *home.glob("docs/*.md")):
        write_atomically(page, refreshed(page.read_text("utf-8"), home / "figures").encode())
