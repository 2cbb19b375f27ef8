import string
import subprocess

import docx
import openpyxl
import pytest
from programs import program

from mixladder.report.blocks import Figure, Items, Paragraph, Row, Section, Table
from mixladder.report.document import numbered, reworded
from mixladder.report.figures.canvas import figure_files
from mixladder.report.manuscript.excel import excel_file
from mixladder.report.manuscript.latex import latex_file
from mixladder.report.manuscript.layout import printable
from mixladder.report.manuscript.word import word_file

TITLE = "A #title & more"
LATIN = ("<script>", "$x^2$ & 5%", "=1+1", "{=A1}", r"\input{x}", "[1]", "*a--b", "größe", string.punctuation)
AWKWARD = (*LATIN, "возраст", "年齢")


@pytest.fixture(scope="module")
def sections():
    rows = [Row((text, text, "−1,234.50")) for text in AWKWARD]
    rows += [Row(("[$heading_%",), heading=True), Row(("*a\x00b", "", "0.5*** (0.1)"))]
    awkward = Table("baseline", "=2+2 #caption", ("[a]", "=B", "C&D"), tuple(rows), ("@note_1",))
    long = Table("taxonomy_2", "Long.", ("", *"ABCDEFGH"), (Row(("x", *["−0.123*** (0.045)"] * 8)),) * 70)
    words = [
        Paragraph("[It] rose by $2_.", "50% lead.", ("baseline", "main_figure")),
        Items(["Mölder & co_"]),
    ]
    shown = [awkward, long, Figure("main_figure", "A 5% plot.", "")]
    return reworded(numbered([Section("Results", words), Section("Tables", shown)]), printable)


def picture(figure):
    return figure_files("blank", None)["blank.png"]


def write_word(sections, folder):
    (folder / "tables.docx").write_bytes(word_file(TITLE, sections, picture))


def run(*command, folder):
    done = subprocess.run([program(command[0]), *command[1:]], cwd=folder, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    return done.stdout.decode(errors="replace")


def printed(folder):
    return "".join(run("pdftotext", "-raw", "tables.pdf", "-", folder=folder).split())


def test_word_keeps_each_cell_as_text(sections, tmp_path):
    write_word(sections, tmp_path)
    document = docx.Document(tmp_path / "tables.docx")
    first, second = document.tables
    assert [cell.text for cell in first.columns[0].cells] == ["[a]", *AWKWARD, "[$heading_%", "*a b"]
    assert len(second.rows) == 71
    texts = [each.text for each in document.paragraphs]
    assert texts[:3] == [TITLE, "Results", "50% lead. [It] rose by $2_ (Table 1, Figure 1)."]
    assert texts[5:7] == ["Table 1. =2+2 #caption", "Note. @note_1"]
    assert len(document.inline_shapes) == 1


def test_excel_has_numbers_and_text_but_no_formula(sections, tmp_path):
    (tmp_path / "tables.xlsx").write_bytes(excel_file(sections[1].blocks[:2]))
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert book.sheetnames == ["baseline", "taxonomy_2"]
    rows = list(book["baseline"].values)
    assert rows[2 : 2 + len(AWKWARD)] == [(text, text, -1234.5) for text in AWKWARD]
    assert book["baseline"]["C3"].number_format == "#,##0.00"
    assert {cell.data_type for row in book["baseline"] for cell in row} == {"s", "n"}


@pytest.mark.slow
def test_the_word_file_opens_in_libreoffice(sections, tmp_path):
    write_word(sections, tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", "tables.docx", folder=tmp_path)
    text = printed(tmp_path)
    assert [each for each in LATIN if each.replace(" ", "") not in text] == []
    assert text.count("(0.045)") == 8 * 70


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_the_latex_compiles_and_prints_what_was_typed(engine, sections, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/main_figure.png").write_bytes(picture(None))
    (tmp_path := tmp_path / "manuscript").mkdir()
    (tmp_path / "tables.tex").write_text(latex_file(TITLE, sections), encoding="utf-8")
    run(engine, "-interaction=nonstopmode", "-no-shell-escape", "tables.tex", folder=tmp_path)
    text = printed(tmp_path)
    assert [each for each in LATIN if each.replace(" ", "") not in text] == []
    assert text.count("(0.045)") == 8 * 70
    assert "[It]roseby$2_(Table1,Figure1)." in text and "main_figure" not in text
    assert ("[U+5E74][U+9F62]" if engine == "pdflatex" else "возраст") in text
