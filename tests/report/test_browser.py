"""Reports in headless Chromium: the shipped studies', and one with concerns and a wide ladder."""

import re
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from datasets import ROOT
from pages import visits
from playwright.sync_api import expect, sync_playwright
from programs import program
from studies import run_study, saved

pytestmark = pytest.mark.slow

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PHONE, LAPTOP = {"width": 360, "height": 640}, {"width": 1280, "height": 720}
OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
# The height in pixels of each figure's smallest letters, as it is shown.
LETTERS = """[...document.images].map(image => {
    const svg = atob(image.src.split(",")[1]), width = svg.match(/viewBox="0 0 ([\\d.]+)/)[1];
    const sizes = [...svg.matchAll(/font(?:-size)?:[^;"]*?([\\d.]+)px/g)].map(found => found[1]);
    return [image.alt, Math.min(...sizes) * image.getBoundingClientRect().width / width];
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    """A study with many terms, whose finding rests on one site."""
    folder, frame = tmp_path_factory.mktemp("doubtful"), visits(120)
    frame["score"] += 4 * frame["week"] * (frame["site"] == "p") * (frame["arm"] == "control")
    design = {"outcome": "score", "subject": "id", "time": "week", "clusters": ["site"], "focal": ["arm"]}
    design |= {"controls": ["stress", "cost", "share"], "time_as": "categorical"}
    title = "A long title, of the kind that a protocol gives to a trial of one treatment against another"
    return run_study({"title": title, "data": saved(frame, folder), "design": design}, folder).report


def opened(browser, report, viewport=LAPTOP, **options):
    page = browser.new_page(viewport=viewport, **options)
    page.goto(report.as_uri())
    return page


def violations(page):
    # axe-core would fetch the style sheets to parse them, which the page forbids.
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in found]


def assert_short(page):
    assert len(page.inner_text("body").split()) <= 2000
    assert page.evaluate("document.documentElement.scrollHeight") <= 8000


def assert_sound(browser, report):
    complaints, requests = [], []
    with browser.new_page(viewport=LAPTOP) as page:
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert_short(page)
        page.evaluate(OPEN_ALL)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.evaluate("[...document.images].every(each => each.naturalWidth)")
        assert [(name, size) for name, size in page.evaluate(LETTERS) if size < 10] == []
        links = page.evaluate("[...document.links].map(each => each.getAttribute('href'))")
        targets = page.evaluate("[...document.querySelectorAll('[id]')].map(each => '#' + each.id)")
        assert [
            each for each in links if targets.count(each) != 1 and not (report.parent / each).is_file()
        ] == []
        assert (complaints, requests) == ([], [report.as_uri()])
        assert violations(page) == []


def assert_prints_whole(browser, report, folder):
    """What is folded away is printed too, and no table is wider than an A4 page's text."""
    with opened(browser, report, {"width": 658, "height": 900}, java_script_enabled=False) as page:
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 658
        labels = page.locator("figcaption b").all_text_contents()
        page.pdf(path=folder / "report.pdf", format="A4")
    text = subprocess.check_output([program("pdftotext"), folder / "report.pdf", "-"], text=True)
    assert set(labels) <= set(re.findall(r"(?:Table|Figure) \d+\.", text))


def test_the_report_of_a_shipped_study_is_short_sound_and_prints(example_results, browser, tmp_path):
    report = example_results.report
    assert report.stat().st_size < 3_000_000
    assert not [
        folder for folder in (ROOT, report.parent) if str(folder) in report.read_text(encoding="utf-8")
    ]
    assert_sound(browser, report)
    assert_prints_whole(browser, report, tmp_path)


@pytest.mark.parametrize("script", [True, False])
def test_a_study_with_many_terms_is_as_short_with_or_without_the_script(browser, doubtful, script):
    with opened(browser, doubtful, java_script_enabled=script) as page:
        assert_short(page)


@pytest.mark.parametrize("viewport", [PHONE, {"width": 768, "height": 1024}, LAPTOP])
def test_the_answer_and_a_concern_that_changes_it_are_on_the_first_screen(browser, doubtful, viewport):
    with opened(browser, doubtful, viewport) as page:
        expect(page.locator("section p").first).to_be_in_viewport(ratio=1)
        expect(page.locator(".concern p").first).to_be_in_viewport(ratio=1)
        expect(page.locator(".concern code").first).to_be_hidden()


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP])
def test_the_contents_stay_in_view_and_show_where_the_reader_is(browser, doubtful, viewport):
    with opened(browser, doubtful, viewport) as page:
        here = page.locator("nav [aria-current]")
        expect(here).to_have_text("Summary")
        for title in ("Models", "Methods", "Sample"):
            page.get_by_role("heading", name=title, exact=True).evaluate("each => each.scrollIntoView()")
            expect(here).to_have_text(title)
            expect(here).to_be_in_viewport(ratio=0.99)


def test_the_keyboard_reaches_a_folded_chapter_and_opens_it(browser, doubtful):
    with opened(browser, doubtful) as page:
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text("Skip the contents")
        expect(page.locator(":focus")).to_be_in_viewport()
        for _ in range(page.locator("nav a").count()):
            page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text("Equations and diagrams")
        page.keyboard.press("Enter")
        expect(page.locator(".equations").first).to_be_in_viewport()
        expect(page.locator("nav [aria-current]")).to_have_text("Equations and diagrams")
        page.locator("summary", has_text="References").press("Enter")
        expect(page.get_by_text("doi:10.12688")).to_be_visible()


def test_a_wide_tables_header_and_first_column_stay_in_view_on_a_phone(browser, doubtful):
    with opened(browser, doubtful, PHONE) as page:
        page.evaluate(OPEN_ALL)
        box = page.locator("figure", has_text="Models of score").locator(".scroll")
        box.evaluate("each => { each.scrollIntoView(); each.scrollTo(9999, 9999) }")
        assert box.evaluate("each => Math.min(each.scrollLeft, each.scrollTop)") > 100
        expect(box.locator("thead th").last).to_be_in_viewport(ratio=0.9)
        expect(box.locator("tbody th").last).to_be_in_viewport(ratio=0.9)


def test_dark_mode_is_dark_and_has_no_violation(browser, doubtful):
    with opened(browser, doubtful, color_scheme="dark") as page:
        page.evaluate(OPEN_ALL)
        ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", ground))) < 50
        assert violations(page) == []


def test_a_page_that_was_sent_alone_still_gives_its_figures_as_vector_files(browser, doubtful, tmp_path):
    with opened(browser, doubtful.copy_into(tmp_path)) as page:
        with page.expect_download() as download:
            page.get_by_role("link", name="main_figure.svg").click()
        assert (
            download.value.path().read_bytes() == (doubtful.parent / "figures/main_figure.svg").read_bytes()
        )
