"""How Sphinx builds the book. Its source is the whole checkout, so a link works here as it does on the code host."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("extensions")))

project = html_title = "The FUSE thesis, reproduced"
author = "the fuse-thesis contributors"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx_external_toc",
    "sphinx-mathjax-offline",  # a copy of MathJax, in place of a link to one
    # Ours, in extensions/:
    "article_pdf",
    "notebook_cells",
    "public_names",
    "section_search",
    "verdict_marks",
]
include_patterns = [
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "README.md",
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
toc_object_entries_show_parents = "hide"
autodoc_member_order = "bysource"
autodoc_default_options = {"inherited-members": "BaseEstimator, BaseException, OSError, tuple", "undoc-members": True}
napoleon_google_docstring = napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]  # the default style drops the _ of a fitted attribute

templates_path = ["templates"]
html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = [(name, {"defer": "defer"}) for name in ("fit.js", "search.js")]
html_sidebars = {"**": ["navbar-logo.html", "search-button-field.html", "pdf-link.html", "sbt-sidebar-nav.html"]}
html_theme_options = {"navbar_persistent": [], "use_fullscreen_button": False, "home_page_in_toc": True}
html_context = {"default_mode": "auto"}  # light or dark, as the reader's system is
html_scaled_image_link = False  # fit.js opens a figure large
html_show_copyright = False
html_use_index = html_domain_indices = False  # the search finds the public names
