"""The book in a real browser, opened from its files with every request to a network refused, and the article's PDF."""

import json
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from thesis.common.home import HOME
from thesis.runner.run import Run
from thesis.studies.phases.units import DIAGRAM

PUBLIC_MODULES = ("bags", "construction", "data", "evaluation", "fuse", "report", "runner", "tables.reader")
BOOK = HOME / "runs/book"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = 1280, 390
HEIGHTS = {DESKTOP: 720, PHONE: 844}
LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text("utf-8")
CONTENTS = (HOME / "docs/book/contents.yml").read_text("utf-8")
PAGES = [*re.findall(r"(?:root|file): (\S+)", CONTENTS), "search"]
CHAPTERS = [f"notebooks/{path.stem}" for path in HOME.glob("notebooks/*.ipynb")]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="install chromium to test the book")]


def is_current():
    patterns = ("*.md", "notebooks/*.ipynb", "docs/*.md", "docs/book/**/*.*")
    sources = [path for pattern in patterns for path in HOME.glob(pattern)]
    built = BOOK / "sections.js"
    return built.exists() and all(p.stat().st_mtime < built.stat().st_mtime for p in sources if p.suffix != ".pyc")


@pytest.fixture(scope="module")
def book():
    if not is_current():
        subprocess.run(["make", "book"], cwd=HOME, check=True)


@pytest.fixture(scope="module")
def pdf(book):
    return PdfReader(BOOK / "docs/article.pdf")


@pytest.fixture(scope="module")
def browser(book):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", faults.append)

    def opened(name, width=DESKTOP):
        page.set_viewport_size({"width": width, "height": HEIGHTS[width]})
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


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_desktop_and_a_phone(visit, name):
    page = visit(f"{name}.html")
    assert page.evaluate(LAYOUT_FAULTS, True) == []
    page.set_viewport_size({"width": PHONE, "height": HEIGHTS[PHONE]})
    assert page.evaluate(LAYOUT_FAULTS, False) == []
    assert page.locator("article .math mjx-container").count() == page.locator("article .math").count()
    assert page.locator("mjx-merror").count() == 0


@pytest.mark.parametrize("name", ["docs/notation", "notebooks/02_phase_diagrams", "notebooks/07_curves"])
def test_formulas_are_typeset(visit, name):
    page = visit(f"{name}.html", PHONE)
    expect(page.locator("article .math mjx-container")).to_have_count(page.locator("article .math").count())
    assert page.locator("mjx-container").count() > 0 == page.locator("mjx-merror").count()


@pytest.mark.parametrize("name", ["docs/article", "notebooks/12_benchmark"])
def test_a_wide_table_stays_on_screens_of_other_sizes(visit, name):
    page = visit(f"{name}.html")
    assert page.locator(".full-width").count() > 0
    for width in (768, 1024, 1200, 1920):
        page.set_viewport_size({"width": width, "height": HEIGHTS[DESKTOP]})
        assert page.evaluate(LAYOUT_FAULTS, width >= DESKTOP) == []


@pytest.mark.parametrize(
    ("width", "style", "fault"),
    [
        (PHONE, "h1 { width: 500px }", "wider than the screen"),
        (PHONE, "h1 { margin-left: 500px !important; transition: margin-left 0s 1s }", "wider than the screen"),
        (PHONE, "section { overflow: clip } h1 { width: 500px }", "cut off"),
        (PHONE, "table { min-width: 500px } .scroll-sign { display: none }", "scrolls without a sign"),
        (PHONE, ".open-figure { display: none }", "small, and does not open"),
        (
            PHONE,
            "td { display: block; min-width: 0 !important; width: 90px !important }",
            "a sentence in a narrow column",
        ),
        (DESKTOP, "table { min-width: 1000px }", "hides columns on a desktop"),
    ],
)
def test_a_spoilt_layout_is_noticed(visit, width, style, fault):
    page = visit("README.html", width)
    page.add_style_tag(content=style)
    assert fault in {found.split(":")[0] for found in page.evaluate(LAYOUT_FAULTS, width == DESKTOP)}


def test_so_is_a_value_that_is_broken_over_two_lines(visit):
    page = visit("notebooks/04_real_bags.html", PHONE)
    page.add_style_tag(content=".unbroken { white-space: normal !important }")
    assert "a value on two lines" in {found.split(":")[0] for found in page.evaluate(LAYOUT_FAULTS, False)}


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_first_screen_gives_the_commands_and_the_answer(visit, width):
    page = visit("index.html", width)
    opening = page.locator("article > section")
    expect(opening.locator("pre").first).to_contain_text(re.compile("make figures.*make test", re.DOTALL))
    expect(opening.locator("> p > strong")).to_have_text(["Reproduced", "Not reproduced", re.compile("beyond")])
    expect(opening.locator("> ul").last).to_be_in_viewport(ratio=1)


def test_verdicts_differ_by_more_than_colour(visit):
    page = visit("docs/article.html")
    sign = "verdict => getComputedStyle(verdict, '::before').content"
    signs = set()
    for words in ("reproduced", "not reproduced", "inconclusive"):
        verdict = page.locator("#verdicts .verdict", has_text=re.compile(f"^{words}$")).first
        signs.add(verdict.evaluate(sign))
    assert len(signs - {"none"}) == 3
    given = re.findall("reproduced|inconclusive", page.locator("#verdicts table").inner_text())
    assert page.locator("#verdicts table .verdict").count() == len(given)
    assert page.locator("#choices-and-deviations .verdict").count() == 0


def test_the_sidebar_lists_every_chapter_by_its_number(visit):
    listed = {}
    for link in visit("README.html").locator(".bd-docs-nav a[href^='notebooks/']").all():
        listed[link.get_attribute("href")] = link.inner_text().split()[0]
    assert listed == {f"{name}.html": f"{int(name.split('/')[1][:2])}." for name in CHAPTERS}


def test_a_figure_opens_large_on_a_phone(visit):
    page = visit("README.html", PHONE)
    page.get_by_role("button", name="Open the figure large").click()
    large = page.get_by_role("dialog").get_by_role("img")
    assert large.evaluate("async image => (await image.decode(), image.naturalWidth / image.width)") < 2.01
    page.get_by_role("button", name="Close").click()
    expect(large).to_have_count(0)


def test_the_book_follows_the_system_into_the_dark(visit):
    page = visit("README.html")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        expect(page.locator("article img")).to_have_css("filter", "none")


def test_an_exercise_is_blank_and_its_solution_is_folded(visit):
    page = visit("notebooks/05_the_game.html")
    solutions = page.locator("details", has=page.get_by_text("Solution", exact=True))
    assert solutions.count() == page.locator(".tag_exercise").count() > 0
    expect(page.locator(".tag_exercise .cell_output")).to_have_count(0)
    expect(solutions.locator("pre").first).to_be_hidden()
    solutions.locator("summary").first.click()
    expect(solutions.locator("pre").first).to_be_visible()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize(
    ("words", "definition"), [("RAVE", "rapid action value"), ("progressive widening", "more arms")]
)
def test_a_search_leads_to_the_definition_in_one_click(visit, width, words, definition):
    page = visit("README.html", width)
    page.locator(".search-button__button:visible").first.click()
    page.get_by_role("dialog").get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")
    first = page.locator("#search-results li").first
    expect(first).to_contain_text(definition)
    first.get_by_role("link").click()
    expect(page).to_have_url(re.compile("docs/glossary.html"))
    expect(page.locator(":target p")).to_contain_text(definition)
    expect(page.locator(":target p")).to_be_in_viewport(ratio=1)
    expect(page.locator(":target h3 mark")).to_have_text(words.split(), ignore_case=True)


def test_every_word_of_the_glossary_is_found_there_first(visit):
    defined = {}
    for entry in (HOME / "docs/glossary.md").read_text("utf-8").split("\n### ")[1:]:
        title = entry.splitlines()[0]
        for word in re.findall(r"\*\*(.+?)\*\*", " ".join(entry.split())):
            defined.setdefault(word, title)
        defined[title] = title
    page = visit("search.html")
    best = page.evaluate("words => words.map(word => bookSearch.find(word)[0])", list(defined))
    assert {section["path"] for section in best} == {"docs/glossary.html"}
    assert dict(zip(defined, [section["title"] for section in best], strict=True)) == defined


def test_what_is_typed_into_the_search_stays_text(visit):
    results = visit("search.html?q=<i>zzzz</i>").locator("#search-results")
    expect(results).to_have_text("No section has “<i>zzzz</i>”.")


def test_the_reference_describes_every_public_name(visit):
    page = visit("docs/book/reference.html")
    undescribed = page.locator("dl.py:not(:has(> dd > :not(dl.py))) > dt")
    assert undescribed.all_inner_texts() == []
    listed = page.locator("dt.sig .sig-name").all_inner_texts()
    public = {name for module in PUBLIC_MODULES for name in import_module(f"thesis.{module}").__all__}
    assert public | {"FuseSelector", "search_subsets", "error_curves", "instance_scores", "predict"} <= set(listed)


def letters(text):
    """Without what a typesetter changes: spaces, hyphens and minus signs."""
    return re.sub(r"[\s\xad−-]", "", text)


def text_of(pdf):
    return "\n".join(page.extract_text() for page in pdf.pages)


def runs_of_glyphs(page):
    """The numbers of the glyphs in each run of a page's own text, and where the run ends, in points from the left."""
    runs, state = [], {"figures entered": 0}

    def before(operator, operands, matrix, text_matrix):
        if operator == b"Do":
            state["figures entered"] += 1
        elif state["figures entered"]:
            return
        elif operator == b"Tf":
            widths = page["/Resources"]["/Font"][operands[0]]["/DescendantFonts"][0]["/W"]
            ranges = zip(widths[::3], widths[1::3], widths[2::3], strict=True)
            state["widths"] = {glyph: width for first, last, width in ranges for glyph in range(first, last + 1)}
            state["size"] = operands[1]
        elif operator in (b"Tj", b"TJ"):
            parts = operands[0] if operator == b"TJ" else operands
            codes = b"".join(part.original_bytes for part in parts if isinstance(part, str | bytes))
            glyphs = [int.from_bytes(codes[place : place + 2]) for place in range(0, len(codes), 2)]
            kerning = sum(part for part in parts if isinstance(part, int | float))
            width = (sum(state["widths"].get(glyph, 0) for glyph in glyphs) - kerning) * state["size"] / 1000
            runs.append((glyphs, matrix[4] + text_matrix[4] + width))

    def after(operator, *_):
        if operator == b"Do":
            state["figures entered"] -= 1

    page.extract_text(visitor_operand_before=before, visitor_operand_after=after)
    return runs


def test_the_pdf_has_the_parts_of_a_paper(pdf):
    source, text = (HOME / "docs/article.md").read_text("utf-8").replace("'", "’"), text_of(pdf)
    assert source.startswith(f"# {pdf.metadata.title}\n")
    abstract, *sections = re.findall(r"^## (.+)", source, re.MULTILINE)
    headings = [abstract, *(f"{number} {title}" for number, title in enumerate(sections, 1)), "References"]
    assert [line.strip() for line in text.splitlines() if line.strip() in headings] == headings
    assert "Feature Selection as a One-Player Game" in text.split("\nReferences")[1]
    for number, page in enumerate(pdf.pages, 1):
        assert page.extract_text().splitlines()[-1].strip() == str(number)


def test_the_pdf_has_every_cell_and_paragraph_of_the_article(visit, pdf):
    page, text = visit("docs/article.html"), letters(text_of(pdf))
    cells = page.locator("article td:not(:has(.math, .verdict))").all_text_contents()
    paragraphs = page.locator("article section section > p:not(:has(.math, img))").all_text_contents()
    assert len(cells) > 100 and len(paragraphs) > 10
    assert [cell for cell in cells if letters(cell) not in text] == []
    ends = [(letters(paragraph)[:20], letters(paragraph)[-20:]) for paragraph in paragraphs]  # a page may end between
    assert [pair for pair in ends if pair[0] not in text and pair[1] not in text] == []
    assert text.count("✗notreproduced") == page.locator("article .not-reproduced").count() > 0


def test_the_pdf_draws_every_glyph_within_its_margins(pdf):
    margin, space = 22 / 25.4 * 72, 6  # a line may end in a space, which is widest in code
    for page in pdf.pages:
        runs = runs_of_glyphs(page)
        assert not any(0 in glyphs for glyphs, _ in runs), "Glyph 0 is the box that stands for a missing one."
        assert page.mediabox.width / 2 < max(end for _, end in runs) < page.mediabox.width - margin + space


def test_each_figure_of_the_pdf_leads_to_the_notebook_that_draws_it(pdf):
    figures = re.findall(r"!\[.*\]\(.*?([\w-]+)\.png\)", (HOME / "docs/article.md").read_text("utf-8"))
    links = [link.get_object() for page in pdf.pages for link in page.get("/Annots", [])]
    addresses = [link["/A"]["/URI"] for link in links if link["/Rect"][3] - link["/Rect"][1] > 50]  # taller than a line
    assert len(addresses) == len(figures) > 0
    for figure, address in zip(figures, addresses, strict=True):
        assert (BOOK / "docs" / address).exists()
        notebook = f"notebooks/{Path(address).stem}.ipynb"
        assert re.search(rf'[/"]{figure}\\"', (HOME / notebook).read_text("utf-8"))
        assert notebook in letters(text_of(pdf))


def test_no_chapter_shows_a_checksum_that_is_meant_for_the_tests(book):
    checksum = re.compile(r"[a-z]: [0-9a-f]{16}\b")
    assert checksum.search((HOME / "notebooks/07_curves.ipynb").read_text("utf-8"))
    assert [name for name in CHAPTERS if checksum.search((BOOK / f"{name}.html").read_text("utf-8"))] == []
