"""How Sphinx builds the book. Its source is the whole checkout, so a link works here as it does on the code host."""

from importlib import import_module
from typing import Any

from docutils import nodes

project = html_title = "The FUSE thesis, reproduced"
author = "the fuse-thesis contributors"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx_external_toc",
    "sphinx-mathjax-offline",  # a copy of MathJax, in place of a link to one
]
include_patterns = [
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "docs/*.md",
    "docs/book/*.rst",
    "figures/README.md",
    "notebooks/*.ipynb",
]
external_toc_path = "docs/book/contents.yml"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # `make figures` executes them
nb_render_markdown_format = "myst"
nb_merge_streams = True

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"inherited-members": "BaseEstimator, BaseException, OSError, tuple", "undoc-members": True}
napoleon_google_docstring = napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]  # the default style drops the _ of a fitted attribute

html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_theme_options = {"navbar_persistent": [], "use_fullscreen_button": False, "home_page_in_toc": True}
html_context = {"default_mode": "light"}  # the figures have white grounds
html_show_search_summary = False  # a browser may not fetch the summaries from files
html_show_copyright = False


def name_folded_cells(_: Any, page: nodes.document) -> None:
    """Say what a folded cell holds."""
    for cell in page.findall(lambda node: isinstance(node, nodes.container) and "prompt_show" in node):
        whole = "parameters" if "tag_parameters" in cell["classes"] else "table" if len(cell) > 1 else "set-up"
        what = whole if cell["hide_mode"] == "all" else "code"
        cell["prompt_show"], cell["prompt_hide"] = f"Show the {what}", f"Hide the {what}"


def describe_images(_: Any, page: nodes.document, name: str) -> None:
    """A notebook's picture is followed by its caption, which is also the best description for a screen reader."""
    for image in page.findall(nodes.image):
        after = image.next_node(descend=False, siblings=True)
        if "alt" not in image and isinstance(after, nodes.paragraph):
            image["alt"] = after.astext()
            after["classes"].append("figure-caption")


def from_scikit_learn(app: Any, kind: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """What scikit-learn gives every estimator is in its own manual."""
    return skip or str(getattr(member, "__module__", "")).startswith("sklearn")


def setup(app: Any) -> None:
    for package in map(import_module, ("thesis.evaluation", "thesis.fuse", "thesis.runner")):
        vars(package).update({name: getattr(package, name) for name in package.__all__})  # autodoc sees no lazy name
    app.connect("autodoc-skip-member", from_scikit_learn)
    app.connect("doctree-read", name_folded_cells)
    app.connect("doctree-resolved", describe_images)
