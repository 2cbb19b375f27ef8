from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from pages import Page
from PIL import Image

from mixladder.report.blocks import (
    Code,
    Concern,
    Equation,
    Equations,
    Figure,
    Fold,
    Items,
    Links,
    Paragraph,
    Row,
    Section,
    Symbol,
    Table,
)
from mixladder.report.document import MOST_WORDS, abridged, numbered, pruned, walk
from mixladder.report.figures.canvas import figure_files, new_figure
from mixladder.report.html import render_html

AWKWARD = '<script>"$x^$ & 5% 年齢'


def drawn(points=3):
    figure, axes = new_figure(legend=[AWKWARD])
    axes[0, 0].plot(*np.random.default_rng(1).normal(size=(2, points)), "o")
    axes[0, 0].set(xlabel=AWKWARD, ylabel="a\x00b")
    return figure_files("plot", figure)


def table(name, rows=1):
    return Table.of(name, f"The {name}", {"Term": ["x"] * rows, "Estimate": ["1 (0 to 2)"] * rows})


@pytest.fixture(scope="module")
def page():
    cells = Table(
        "t", AWKWARD, (AWKWARD, AWKWARD), (Row((AWKWARD, AWKWARD)), Row((AWKWARD,), True)), (AWKWARD,)
    )
    blocks = [
        Paragraph(AWKWARD, AWKWARD, ("t", "plot", "absent")),
        Code(AWKWARD),
        Concern(AWKWARD, AWKWARD),
        cells,
    ]
    blocks += [Items([AWKWARD]), Equations((Equation(AWKWARD, (AWKWARD, Symbol(AWKWARD, AWKWARD))),))]
    blocks += [Links({AWKWARD: "javascript:x"}), Figure("plot", AWKWARD, AWKWARD)]
    chapter = Fold(AWKWARD, [Section("Table 1", blocks), Section("Table 1", [Fold(AWKWARD, blocks)])])
    sections, svg = numbered([Section(AWKWARD, blocks), Section(AWKWARD, [chapter])]), drawn()["plot.svg"]
    return Page(render_html(AWKWARD, sections, lambda _: svg))


def test_users_text_stays_text_in_the_page(page):
    assert len(page.tree.xpath("//script")) == 1
    assert page.words.count("<script>") == page.words.count(AWKWARD) > 40
    assert set(page.tree.xpath("//@alt")) == {AWKWARD}
    assert not page.tree.xpath("//a[starts-with(@href, 'javascript:')]")


def test_users_text_stays_text_in_a_plot(page):
    assert list(ElementTree.fromstring(page.pictures[0]).itertext()).count(AWKWARD) == 2


def test_every_heading_table_and_figure_has_its_own_anchor_and_links_lead_to_them(page):
    anchors = page.tree.xpath("//@id")
    assert len(set(anchors)) == len(anchors)
    assert not page.tree.xpath("(//h1 | //h2 | //h3 | //h4 | //figure)[not(@id)]")
    assert {link[1:] for link in page.tree.xpath("//@href") if link.startswith("#")} <= set(anchors)
    assert page.tree.xpath("//section[1]//p[1]/a/@href") == ["#table-1", "#figure-1"]
    assert page.texts("//figcaption//b") == [
        f"{kind} {n}." for n in (1, 2, 3) for kind in ("Table", "Figure")
    ]


def test_what_has_nothing_to_show_is_left_out():
    empty = [table("none", 0), Figure("blank", "", ""), Items([]), Paragraph("", "Lead.")]
    sections = [Section("Empty", [Fold("Fold", empty)]), Section("Kept", [*empty, table("one")])]
    assert pruned(sections, lambda _: False) == [Section("Kept", [table("one")])]


def test_the_longest_blocks_are_folded_until_the_page_is_short():
    summary = Section("Summary", [Paragraph("word " * 500)])
    long, short = table("long", MOST_WORDS // 5), table("short", 10)
    sections = abridged([summary, Section("Rest", [short, long])])
    assert sections == [summary, Section("Rest", [short, Fold("The long", [long])])]
    assert long not in walk(sections, folded=False)
    assert abridged([summary, Section("Rest", [short])]) == [summary, Section("Rest", [short])]


def test_a_figure_of_many_points_is_small_and_has_a_print_copy():
    files = drawn(points=20_000)
    assert len(files["plot.svg"]) < 200_000
    with Image.open(BytesIO(files["plot.png"])) as picture:
        assert picture.width == 7 * 300
