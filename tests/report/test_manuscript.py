import string
import subprocess

import docx
import openpyxl
import pytest
from programs import program

from mixladder.report.blocks import Row, Section, Table
from mixladder.report.manuscript.excel import write_excel
from mixladder.report.manuscript.latex import write_latex
from mixladder.report.manuscript.selection import manuscript_tables
from mixladder.report.manuscript.word import write_word

LATIN = ("<script>", "$x^2$ & 5%", "=1+1", "{=A1}", r"\input{x}", "[1]", "*a--b", "größe", string.punctuation)
AWKWARD = (*LATIN, "возраст", "年齢")


@pytest.fixture(scope="module")
def tables():
    rows = [Row((text, text, "−1,234.50")) for text in AWKWARD]
    rows += [Row(("[$heading_%",), heading=True), Row(("*a\x00b", "", "0.5*** (0.1)"))]
    awkward = Table("baseline", "=2+2 #caption", ("[a]", "=B", "C&D"), tuple(rows), ("@note_1",))
    long = Table("taxonomy_2", "Long.", ("", *"ABCDEFGH"), (Row(("x", *["−0.123*** (0.045)"] * 8)),) * 70)
    other = Table("variables", "Not for a paper", ("", ""), ())
    return manuscript_tables([Section("data", "", (long, other, awkward))])


def run(*command, folder):
    done = subprocess.run([program(command[0]), *command[1:]], cwd=folder, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    return done.stdout.decode(errors="replace")


def printed(folder):
    return "".join(run("pdftotext", "-raw", "tables.pdf", "-", folder=folder).split())


def test_word_keeps_each_cell_as_text(tables, tmp_path):
    write_word(tables, tmp_path / "tables.docx")
    document = docx.Document(tmp_path / "tables.docx")
    first, second = document.tables
    assert [cell.text for cell in first.columns[0].cells] == ["[a]", *AWKWARD, "[$heading_%", "*a b"]
    assert len(second.rows) == 71
    assert [each.text for each in document.paragraphs[:2]] == ["Table 1. =2+2 #caption", "Note. @note_1"]


def test_excel_has_numbers_and_text_but_no_formula(tables, tmp_path):
    write_excel(tables, tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert book.sheetnames == ["baseline", "taxonomy_2"]
    rows = list(book["baseline"].values)
    assert rows[2 : 2 + len(AWKWARD)] == [(text, text, -1234.5) for text in AWKWARD]
    assert book["baseline"]["C3"].number_format == "#,##0.00"
    assert {cell.data_type for row in book["baseline"] for cell in row} == {"s", "n"}


@pytest.mark.slow
def test_the_word_file_opens_in_libreoffice(tables, tmp_path):
    write_word(tables, tmp_path / "tables.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", "tables.docx", folder=tmp_path)
    text = printed(tmp_path)
    assert [each for each in LATIN if each.replace(" ", "") not in text] == []
    assert text.count("(0.045)") == 8 * 70


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_the_latex_compiles_and_prints_what_was_typed(engine, tables, tmp_path):
    write_latex(tables, tmp_path / "tables.tex")
    run(engine, "-interaction=nonstopmode", "-no-shell-escape", "tables.tex", folder=tmp_path)
    text = printed(tmp_path)
    assert [each for each in LATIN if each.replace(" ", "") not in text] == []
    assert text.count("(0.045)") == 8 * 70
    assert ("[U+5E74][U+9F62]" if engine == "pdflatex" else "возраст") in text
