"""Cells that do not hold what they show: durations, formulas with no result, and merged cells."""

from datetime import timedelta
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from datasets import read

from mixladder import MixladderError

DESIGN = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
SLEEP = read("sleepstudy")
MODEL = {"m": "y ~ t + (1 | id)"}


@pytest.mark.parametrize(
    ("ending", "form", "day"),
    [
        *(("sav", form, 86_400) for form in ("TIME11", "DTIME14", "TIME11.2")),
        *(("sas7bdat", form, 86_400) for form in ("TIME8.", "HHMM", "MMSS")),
        ("dta", "%tcHH:MM", 86_400_000),
    ],
)
def test_a_packages_duration_does_not_wrap_at_24_hours(prepared, tmp_path, ending, form, day):
    table = SLEEP.assign(Days=(SLEEP["Days"] * float(day)).mask(SLEEP.index == 5))
    getattr(pyreadstat, f"write_{ending}")(
        table, path := tmp_path / f"a.{ending}", variable_format={"Days": form}
    )
    result = prepared(path, design=DESIGN)
    assert result.table["Days"].tolist() == SLEEP["Days"].drop(5).tolist()
    assert result.sample.columns["Days"].label == "Days (days)"


@pytest.mark.parametrize(("unit", "step"), [("days", 1), ("hours", 3), ("minutes", 2), ("seconds", 0.25)])
def test_a_duration_is_counted_in_the_unit_that_suits_it_or_in_that_of_elapsed(
    prepared, tmp_path, unit, step
):
    SLEEP.assign(Days=pd.to_timedelta(SLEEP["Days"] * step, unit)).to_parquet(path := tmp_path / "a.parquet")
    result = prepared(path, design=DESIGN)
    np.testing.assert_allclose(result.table["Days"], SLEEP["Days"] * step)
    assert f"counted in {unit}" in result.sample.notes[0].text
    weeks = prepared(path, design=DESIGN, variables={"Days": {"elapsed": "Days", "unit": "weeks"}}).table[
        "Days"
    ]
    np.testing.assert_allclose(weeks, SLEEP["Days"] * (timedelta(**{unit: step}) / timedelta(weeks=1)))


def test_the_durations_of_a_wide_workbook_share_one_unit(prepared, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["id", "y1", "y2"],
        *([who, timedelta(minutes=15 * who), timedelta(hours=12 * who)] for who in (1, 2, 3)),
    ):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    result = prepared(path, {"wide": {"stubs": "y", "time": "t"}}, models=MODEL)
    assert result.table["y"].tolist() == [0.25, 12, 0.5, 24, 0.75, 36]


def workbook(path, results):
    """Its second sheet has formulas in the outcome's first two rows, and in a column that is not used."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("Data")
        for place, row in enumerate(
            [["A title"], ["id", "t", "y", "spare"], *([n // 2, n % 2, n] for n in range(6))]
        ):
            sheet.write_row(place, 1, row)
        for cell, result in zip(("D3", "D4", "E3"), results, strict=False):
            sheet.write_formula(cell, "=ROW()-3", value=result)
    return path


@pytest.mark.parametrize("resaved", [False, True])
def test_formulas_that_were_never_calculated_are_neither_zeros_nor_gaps(prepared, tmp_path, resaved):
    path = workbook(tmp_path / "a.xlsx", (0, 0, 0))
    if resaved:
        openpyxl.load_workbook(path).save(path)
    with pytest.raises(
        MixladderError, match=r'"y" has formulas .* in rows 1 and 2\. Open the file .* save it'
    ):
        prepared(path, models=MODEL)
    assert len(prepared(path, models={"m": "t ~ 1 + (1 | id)"}).table) == 6


def test_a_formula_whose_result_is_zero_is_read(prepared, tmp_path):
    assert prepared(workbook(tmp_path / "a.xlsx", (0, 1)), models=MODEL).table["y"].tolist() == [*range(6)]


def open_document(path, rows):
    spaces = (
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    blank = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    with ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{blank}{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def cell(value, more=""):
    kind = 'string" office:string-value' if isinstance(value, str) else 'float" office:value'
    return f'<table:table-cell office:value-type="{kind}="{value}" {more}/>'


def test_merged_cells_and_formulas_of_an_open_document_are_read_as_excels_are(prepared, tmp_path):
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [[margin, *map(cell, ("id", "t", "y"))]]
    for n in range(6):
        who = "<table:covered-table-cell/>" if n % 3 else cell(f"s{n}", 'table:number-rows-spanned="3"')
        rows.append([margin, who, cell(n % 3), cell(n, 'table:formula="of:=ROW()-4"')])
    table = prepared(open_document(tmp_path / "a.ods", rows), models=MODEL).table
    assert table["id"].tolist() == ["s0"] * 3 + ["s3"] * 3 and table["y"].tolist() == [*range(6)]
    rows[2][3] = '<table:table-cell table:formula="of:=1"/>'
    with pytest.raises(MixladderError, match="calculated, in row 2"):
        prepared(open_document(tmp_path / "b.ods", rows), models=MODEL)
