"""The book in a real browser, opened from its files, with every request to a network refused."""

import json
import shutil
import subprocess
from importlib import import_module

import pytest
from playwright.sync_api import expect, sync_playwright

from thesis.common.home import HOME
from thesis.runner.run import Run
from thesis.studies.phases.units import DIAGRAM

PUBLIC_MODULES = ("bags", "construction", "data", "evaluation", "fuse", "report", "runner", "tables.reader")
BOOK = HOME / "runs/book"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = 1360, 375
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="install chromium to test the book")]


def is_current():
    sources = [*HOME.glob("notebooks/*.ipynb"), *HOME.glob("docs/*.md"), *HOME.glob("docs/book/**/*.*")]
    built = BOOK / "searchindex.js"
    return built.exists() and all(p.stat().st_mtime < built.stat().st_mtime for p in sources if p.suffix != ".pyc")


@pytest.fixture(scope="module")
def browser():
    if not is_current():
        subprocess.run(["make", "book"], cwd=HOME, check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", faults.append)

    def opened(name, width=DESKTOP):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(f"{BOOK.as_uri()}/{name}")
        return page

    yield opened
    page.close()
    assert faults == []


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_reader_steps_through_a_search(visit, width):
    figure = visit("notebooks/05_the_game.html", width).locator(".search-steps")
    source = (HOME / "figures/additions/search-steps.html").read_text("utf-8")
    steps = json.JSONDecoder().raw_decode(source.split("const steps = ")[1])[0]
    story, tree = figure.locator(".story"), figure.locator(".tree")
    expect(figure.get_by_role("button", name="Back")).to_be_disabled()
    first = tree.inner_html()
    figure.get_by_role("button", name="Next").click()
    expect(story).to_contain_text("Iteration 2 of")
    assert tree.inner_html() != first
    figure.get_by_role("button", name="Back").click()
    assert tree.inner_html() == first

    figure.get_by_role("slider").fill("31")
    subset = ",".join(map(str, sorted(steps[30]["subset"])))
    expect(story).to_contain_text(f"The subset {{{subset}}} gets a reward of {steps[30]['reward']:.2f}")
    assert tree.locator("path[stroke='#D55E00']").count() == steps[30]["depth"]


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_reader_picks_a_cell_and_sees_what_the_kernel_sees(visit, width):
    page = visit("notebooks/02_phase_diagrams.html", width)
    figure, rows = page.locator(".phase-cells"), Run().rows(DIAGRAM)

    def apart():
        """Whether every positive bag lies to the right of every negative one."""
        positives, negatives = (
            figure.locator(f".view {mark}").evaluate_all("marks => marks.map(mark => mark.getBBox().x)")
            for mark in ("path", "circle")
        )
        assert len(positives) == len(negatives) == 30
        return min(positives) > max(negatives)

    expect(figure.locator(".story")).to_contain_text("r⁺ = 0.6, r⁻ = 0.6.")
    assert not apart()
    figure.locator(f"[data-cell='{rows.query('m_pos == 90 and m_neg == 10').index[0]}']").click()
    expect(figure.locator(".story")).to_contain_text("r⁺ = 0.9, r⁻ = 0.1.")
    assert apart()
    for _ in range(16):
        page.keyboard.press("ArrowUp")
    error = rows.query("m_pos == m_neg == 90").error.item()
    expect(figure.locator(".story")).to_contain_text(f"r⁺ = 0.9, r⁻ = 0.9. The SVM's test error is {error:.1%}")
    page.keyboard.press("ArrowLeft")  # elsewhere, this key turns the page
    expect(figure.locator(".story")).to_contain_text("r⁺ = 0.85, r⁻ = 0.9.")


@pytest.mark.parametrize("name", ["docs/notation", "notebooks/02_phase_diagrams", "notebooks/07_curves"])
def test_formulas_are_typeset_and_the_page_fits_a_phone(visit, name):
    page = visit(f"{name}.html", PHONE)
    expect(page.locator("article .math mjx-container")).to_have_count(page.locator("article .math").count())
    assert page.locator("mjx-container").count() > 0 == page.locator("mjx-merror").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_it_opens_at_the_article(visit):
    expect(visit("index.html").locator("#abstract")).to_be_visible()


def test_search_finds_a_chapter(visit):
    results = visit("search.html?q=wrapper").locator("#search-results")
    expect(results.get_by_role("link", name="Feature selection as a game").first).to_be_visible()


def test_the_reference_has_every_public_name(visit):
    listed = visit("docs/book/reference.html").locator("dt.sig .sig-name").all_inner_texts()
    public = {name for module in PUBLIC_MODULES for name in import_module(f"thesis.{module}").__all__}
    assert public | {"FuseSelector", "search_subsets", "error_curves", "instance_scores", "predict"} <= set(listed)
