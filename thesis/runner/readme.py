"""Keep the README's tables equal to the generated ones."""

import re
from pathlib import Path

from thesis.common.files import write_atomically


def refreshed(text: str, figures: Path) -> str:
    """Between `<!-- NAME -->` and `<!-- end -->` stands the table `NAME.md`."""

    def fill(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{(figures / f'{match[1]}.md').read_text('utf-8')}<!-- end -->"

    return re.sub(r"<!-- ([\w-]+) -->.*?<!-- end -->", fill, text, flags=re.DOTALL)


def refresh(readme: Path, figures: Path) -> None:
    write_atomically(readme, refreshed(readme.read_text("utf-8"), figures).encode())
