"""Files as spreadsheets, survey tools and statistics packages write them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mixladder.errors import MixladderError
from mixladder.loader import study_from
from mixladder.pipeline.fingerprints import data_hashes

FILES = Path(__file__).with_name("files")
MODEL = {"m": "y ~ t + arm + (1 | id)"}
ELAPSED = {"t": {"elapsed": "date", "within": "id"}}
TABLE = pd.DataFrame({"id": [1, 1, 2, 2], "t": [0, 1, 0, 1], "arm": [3, 3, 1, 2], "y": [1.5, 2, 3, 4]})
TEXT = TABLE.to_csv(index=False)


def notes(result, kind):
    return " ".join(note.text for note in result.sample.notes if note.kind == kind)


@pytest.mark.parametrize("ending", ["xls", "xlsb", "ods"])
def test_each_kind_of_workbook_is_read_between_its_title_and_its_total(prepared, ending):
    table = prepared(FILES / f"visits.{ending}", variables=ELAPSED, models=MODEL).table
    assert table[["id", "t", "arm", "y"]].to_numpy().tolist() == [
        ["007", 0, "Zürich", 1.5],
        ["007", 30, "Zürich", 2.25],
        ["7", 7, "Bern", 4],
    ]


def test_a_portable_file_is_read_although_its_names_are_in_capitals(prepared, tmp_path):
    pyreadstat.write_por(
        TABLE.rename(columns=str.upper), path := tmp_path / "a.por", column_labels={"Y": "Worry"}
    )
    result = prepared(path, models=MODEL)
    assert result.table[["t", "arm", "y"]].equals(
        TABLE[["t", "arm", "y"]].astype(float).set_axis([1, 2, 3, 4])
    )
    assert result.sample.columns["y"].label == "Worry"


@pytest.mark.parametrize(("name", "stated"), [("formats", False), ("a", False), ("other", True)])
def test_a_sas_catalogue_gives_levels_in_their_coded_order(prepared, tmp_path, name, stated):
    pyreadstat.write_sas7bdat(TABLE, path := tmp_path / "a.sas7bdat", variable_format={"arm": "ARMS"})
    catalogue = shutil.copy(FILES / "formats.sas7bcat", tmp_path / f"{name}.sas7bcat")
    data = {"path": str(path)} | ({"catalogue": catalogue.name} if stated else {})
    assert prepared(None, data, models=MODEL).sample.columns["arm"].levels == (
        "placebo",
        "low dose",
        "high dose",
    )
    assert str(catalogue) in data_hashes(study_from({"data": data, "models": MODEL}, tmp_path))
    catalogue.write_bytes(b"damaged")
    with pytest.raises(MixladderError, match=f"catalogue {name}.sas7bcat cannot be read"):
        prepared(None, data, models=MODEL)


def test_a_range_that_spss_declares_missing_is_missing(prepared, tmp_path):
    ranges = {"y": [{"lo": -99, "hi": -90}]}
    pyreadstat.write_sav(TABLE.assign(y=[1, -98, 3, -91]), path := tmp_path / "a.sav", missing_ranges=ranges)
    assert prepared(path, models=MODEL).table["y"].tolist() == [1, 3]


def test_statas_dates_are_dates_however_they_are_shown(prepared, tmp_path):
    table = TABLE.drop(columns="t").assign(date=[21000.0, 21030, 21002, 21009])
    pyreadstat.write_dta(table, path := tmp_path / "a.dta", variable_format={"date": "%tdDD/NN/CCYY"})
    assert prepared(path, variables=ELAPSED, models=MODEL).table["t"].tolist() == [0, 30, 0, 7]


@pytest.mark.parametrize("write", ["to_stata", "to_parquet"])
def test_single_precision_compares_as_it_was_typed(prepared, tmp_path, write):
    path = tmp_path / ("a.dta" if write == "to_stata" else "a.parquet")
    getattr(TABLE.assign(t=np.float32([0.1, 0.3, 0.4, 123456792])), write)(path)
    table = prepared(path, {"keep": "t <= 0.3 | t > 1"}, models=MODEL).table
    assert table["t"].tolist() == [0.1, 0.3, 123456792]


def test_a_stated_decimal_comma_also_reads_a_packages_text(prepared, tmp_path):
    pyreadstat.write_sav(TABLE.assign(y=["1,5", "2", "3", "4"]), path := tmp_path / "a.sav")
    assert prepared(path, {"decimal": ","}, models=MODEL).table["y"].tolist() == [1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1250", "mężczyzna"),
        ("cp1251", "мужской"),
        ("cp932", "介入群、"),
        ("cp932", "女"),
        ("mac-roman", "Zürich"),
    ],
)
def test_another_code_page_is_read_once_the_setting_that_is_named_is_given(
    prepared, tmp_path, encoding, label
):
    (path := tmp_path / "a.csv").write_bytes(TABLE.assign(arm=label).to_csv(index=False).encode(encoding))
    try:
        said = notes(prepared(path, models=MODEL), "concern")
    except MixladderError as error:
        said = str(error)
    assert "encoding:" in said
    assert encoding in said
    assert prepared(path, {"encoding": encoding}, models=MODEL).sample.columns["arm"].levels == (label,)


@pytest.mark.parametrize(("opening", "closing"), [('"5 ft', '6 ft"'), ('"', '"')])
@pytest.mark.parametrize("between", [0, 5])
@pytest.mark.parametrize("place", range(5))
def test_two_stray_quotes_never_swallow_the_rows_between_them(prepared, opening, closing, between, place):
    table = pd.concat([TABLE] * 50)
    table.insert(place, "height", ["x"] * 150 + ["<"] + ["x"] * between + [">"] + ["x"] * (48 - between))
    with pytest.raises(MixladderError, match="never to be closed"):
        prepared(table.to_csv(index=False).replace("<", opening).replace(">", closing), models=MODEL)


def test_a_remark_of_several_lines_and_commas_is_one_value(prepared):
    table = TABLE.assign(remark="Fine\nthough tired, cold, hungry, wet, and 5\nThanks a lot")
    assert len(prepared(table, models=MODEL).table) == 4


@pytest.mark.parametrize(
    "footer",
    [
        "\nSource: Smith et al., 2003\n",
        ",,,\nNote. All in ms,,,\n",
        "Mean,,,2.6\nSD,,,1.1\n",
        "(4 rows affected)",
    ],
)
def test_a_footer_is_passed_over_with_a_note(prepared, footer):
    result = prepared(TEXT + footer, models=MODEL)
    assert result.flow["rows"].tolist() == [4, 4]
    assert "footer_rows: 0" in notes(result, "note")


@pytest.mark.parametrize("name", ["Max", "SD", "Ann Lee"])
def test_the_last_subject_is_no_footer(prepared, name):
    assert len(prepared(TABLE.assign(id=["Al", "Al", "Bo", name]), models=MODEL).table) == 4


def test_a_footer_may_be_stated(prepared):
    assert len(prepared(TEXT + "Total,1,1,1\n", {"footer_rows": 0}, models=MODEL).table) == 5
    assert len(prepared(TEXT + "9,1,1,1\n\n9,2,1,1\n", {"footer_rows": 2}, models=MODEL).table) == 4


def test_a_file_that_is_cut_short_is_refused(prepared):
    with pytest.raises(MixladderError, match="has 2 values"):
        prepared(TEXT + "3,0", models=MODEL)


def test_a_row_of_questions_becomes_labels(prepared):
    result = prepared(TEXT.replace("\n", "\nYour number,Day,Group,How worried are you?\n", 1), models=MODEL)
    assert (len(result.table), result.sample.columns["y"].label) == (4, "How worried are you?")


def test_a_name_may_stand_in_the_upper_of_two_heading_rows(prepared):
    text = "id,arm,Worry,,,,,,,\n,," + ",".join(f"y{t}" for t in range(8)) + "\n1,a,1,2,3,4,5,6,7,8\n"
    table = prepared(
        text + "2,b,8,7,6,5,4,3,2,1\n", {"wide": {"stubs": "y", "time": "t"}}, models=MODEL
    ).table
    assert table["y"].tolist() == [*range(1, 9), *range(8, 0, -1)]


def test_rs_row_names_shift_no_column(prepared, tmp_path):
    TABLE.to_csv(path := tmp_path / "a.txt", sep="\t", index_label=False)
    assert prepared(path, models=MODEL).table["y"].tolist() == TABLE["y"].tolist()
