"""What calamine does not tell of a sheet, from the workbook's own XML. Rows and columns count from 0."""

import re
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_FORMULA = re.compile(rb"[<:]f[ >/]")

type Cell = tuple[int, int]


class Hidden(NamedTuple):
    merged: list[tuple[Cell, Cell]]  # first and last; calamine knows those of Excel
    uncalculated: list[Cell]  # formulas that have no result yet


def _cell(reference: str) -> Cell:
    letters = reference.rstrip("0123456789")
    column = reduce(lambda total, letter: 26 * total + ord(letter) - ord("@"), letters, 0)
    return int(reference[len(letters) :]) - 1, column - 1


def _excel(book: ZipFile, name: str) -> Hidden:
    workbook = fromstring(book.read("xl/workbook.xml"))
    sheet = next(each for each in workbook.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    content = book.read(str(PurePosixPath("/xl", target)).lstrip("/"))
    if not _FORMULA.search(content):
        return Hidden([], [])
    formulas = fromstring(content).findall(".//{*}c[@r][{*}f]")
    results = [cell.findtext("{*}v") or "" for cell in formulas]
    # A program that cannot calculate stores 0 or nothing throughout, and asks the spreadsheet to do it.
    asks = any(each.get("fullCalcOnLoad") in ("1", "true") for each in workbook.iterfind("{*}calcPr"))
    none_has = asks and set(results) <= {"", "0"}
    pairs = zip(formulas, results, strict=True)
    waiting = (cell for cell, result in pairs if none_has or (not result and cell.get("t", "n") == "n"))
    return Hidden([], [_cell(cell.attrib["r"]) for cell in waiting])


def _open_document(book: ZipFile, name: str) -> Hidden:
    content, found, row = book.read("content.xml"), Hidden([], []), 0
    if b"number-rows-spanned" not in content and b":formula=" not in content:
        return found
    sheet = next(x for x in fromstring(content).iter(f"{_TABLE}table") if x.get(f"{_TABLE}name") == name)
    for cells in sheet.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in cells:
            if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                found.merged.append(((row, column), (row + spanned - 1, column)))
            if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                found.uncalculated.append((row, column))
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(cells.get(f"{_TABLE}number-rows-repeated", 1))
    return found


def hidden_in(path: Path, sheet: str) -> Hidden:
    if is_zipfile(path):
        with ZipFile(path) as book:
            for part, read in ("xl/workbook.xml", _excel), ("content.xml", _open_document):
                if part in book.namelist():
                    return read(book, sheet)
    return Hidden([], [])
