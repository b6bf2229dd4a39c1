"""The manual's examples run, and its tables and links are current."""

import re

import pytest

from thesis.runner import readme
from thesis.runner.run import HOME

README = (HOME / "README.md").read_text("utf-8")
RECIPES = dict(re.findall(r"### (.*?)\n.*?```python\n(.*?)```", (HOME / "CONTRIBUTING.md").read_text("utf-8"), re.S))


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["A reward", "A proposer", "A baseline", "A kernel", "A study"])
def test_a_recipe_runs(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THESIS_JOBS", "1")
    assert "assert" in RECIPES[recipe]
    exec(RECIPES[recipe], {})


@pytest.mark.slow
def test_the_readmes_example_prints_what_it_shows(capsys):
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", README, re.S).groups()
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_the_readme_holds_the_generated_tables():
    assert "| verdict" in README
    assert readme.refreshed(README, HOME / "figures") == README


@pytest.mark.parametrize(
    "page", [*HOME.glob("*.md"), *HOME.glob("docs/*.md"), *HOME.glob("notebooks/*.ipynb")], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
