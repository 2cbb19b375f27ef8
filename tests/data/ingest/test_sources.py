"""Reading and joining files: what a column means, and what is refused."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import data_path, read
from numpy.testing import assert_allclose, assert_array_equal

from mixladder.data.formats.readers import open_file
from mixladder.errors import MixladderError

MODEL = {"m": "y ~ x + (1 | id)"}


def table(**columns):
    columns = {"y": [1.5, 2, 3, 4], "x": [1, 2, 4, 8], "id": list("aabb")} | columns
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)])


@pytest.mark.parametrize(
    "ids",
    [
        ["01", "1", "001", "1.0"],
        ["NA", "None", "null", "nan"],
        ["1.1", "1.10", "1e3", "1000"],
        ["9007199254740992", "9007199254740993", "1", "2"],
        ["a", "A", "a b", "é"],
    ],
)
def test_identifiers_are_never_merged_or_lost(prepared, ids):
    assert prepared(table(id=ids), models=MODEL).table["id"].tolist() == ids


def test_na_among_labels_is_a_label_and_the_reader_is_told(prepared):
    result = prepared(table(x=["NA", "EU", "None", "EU"]), models=MODEL)
    assert result.sample.columns["x"].levels == ("EU", "NA", "None")
    assert [note.remedy for note in result.sample.notes] == ['data: {missing: {x: ["NA"]}}']
    assert (
        len(prepared(table(x=["NA", "EU", "None", "EU"]), {"missing": {"x": ["NA"]}}, models=MODEL).table)
        == 3
    )


def test_a_bare_na_is_missing_in_a_file_that_quotes_its_labels(prepared):
    text = '"y","x","id"\n1,"NA","a"\n2,NA,"a"\n3,"EU","b"\n4,"EU",NA\nNA,"EU","b"\n'
    assert prepared(text, models=MODEL).table["x"].to_dict() == {1: "NA", 3: "EU"}


def test_the_usual_spellings_of_missing_are_missing_among_numbers(prepared):
    result = prepared(table(y=["NA", " +2 ", ".", "4e0"], x=[1, 2, "", 3]), models=MODEL)
    assert result.table["y"].to_dict() == {2: 2, 4: 4}


def test_codes_that_numbers_would_merge_stay_labels(prepared):
    result = prepared(table(x=["01", "1", "2", "2"]), models=MODEL)
    assert result.sample.columns["x"].levels == ("01", "1", "2")
    assert "read as labels" in result.sample.notes[0].text


def test_numbered_labels_sort_as_numbers_unless_their_order_is_stated(prepared):
    text = table(x=[10, 9, 2, 9])
    assert prepared(text, {"categorical": ["x"]}, models=MODEL).sample.columns["x"].levels == ("2", "9", "10")
    stated = prepared(text, {"categorical": {"x": ["9"]}}, models=MODEL)
    assert list(stated.table["x"].cat.categories) == ["9", "2", "10"]
    with pytest.raises(MixladderError, match='level "19"'):
        prepared(text, {"categorical": {"x": ["19", "2"]}}, models=MODEL)


def test_missing_codes_match_however_the_number_is_written(prepared):
    result = prepared(
        table(y=["-99.0", 2, 3, 4], x=[1, "refused", 3, 4]), {"missing": ["-99", "refused"]}, models=MODEL
    )
    assert result.table.index.tolist() == [3, 4]


def test_a_code_for_every_column_spares_a_subject_with_that_number(prepared):
    text = table(y=[99, 2, 3, 4], id=[1, 99, 99, -9])
    assert prepared(text, {"missing": ["99", "-9"]}, models=MODEL).table.index.tolist() == [2, 3]
    assert prepared(text, {"missing": {"id": ["99"], "y": []}}, models=MODEL).table.index.tolist() == [1, 4]


def test_truth_values_serve_as_conditions_and_as_labels(prepared):
    result = prepared(table(x=["TRUE", "FALSE", "NA", "TRUE"]), {"keep": "x | y == 2"}, models=MODEL)
    assert result.table["x"].to_dict() == {1: "TRUE", 2: "FALSE", 4: "TRUE"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(y=[1, 2, "<200", 4]), '"y" should hold numbers, but has "<200" in row 3'),
        (table(x=[1, "Inf", 3, 4]), '"x" is infinite in row 2'),
        ("y,x,id\n", "no rows"),
        ("", "Cannot read"),
        ("y,x,id\n1,2\n", "Cannot read"),
        ("y,x,id,x\n1,2,3,4\n", 'several columns called "x"'),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(prepared, text, message):
    with pytest.raises(MixladderError, match=message):
        prepared(text, models=MODEL)


def test_columns_that_the_study_does_not_use_are_not_read(prepared):
    assert set(prepared(table(other=[1, "<2", "inf", 4]), models=MODEL).table) == {"y", "x", "id"}


def test_parquet_of_any_column_types_gives_the_table_of_the_csv(prepared, tmp_path):
    models = {"m": "english ~ year + gender + raven + (1 | id) + (1 | school)"}
    types = {"english": "Int64", "year": "int8", "raven": "float32[pyarrow]", "school": "float64"}
    read("jsp").astype(types).to_parquet(tmp_path / "jsp.parquet")
    pd.testing.assert_frame_equal(
        prepared(tmp_path / "jsp.parquet", models=models).table,
        prepared(data_path("jsp.csv"), models=models).table,
    )


def test_parquet_keeps_its_order_of_levels_and_its_long_identifiers(prepared, tmp_path):
    x = pd.Categorical(["low", "high", "low"], ["low", "unused", "high"])
    pd.DataFrame({"y": [1, 2, 3], "x": x, "id": 2**60 + np.arange(3)}).to_parquet(tmp_path / "a.parquet")
    result = prepared(tmp_path / "a.parquet", models=MODEL)
    assert result.sample.columns["x"].levels == ("low", "high")
    assert result.table["id"].nunique() == 3


def test_very_many_levels_keep_their_order_on_disk(prepared):
    ids = np.random.default_rng(1).permutation(150_000) + 10**9
    result = prepared(pd.DataFrame({"y": ids % 7, "x": ids % 5, "id": ids}), models=MODEL)
    assert_array_equal(result.table["id"].cat.codes, ids - 10**9)


def test_a_header_is_read_without_pandas(as_file):
    path = as_file('\ufeffa b,"c,d",שם\n1,2,3\n')
    assert open_file(Path(path)).header == ["a b", "c,d", "שם"]
    code = "import sys, pathlib, mixladder.data.ingest.settings, mixladder.data.formats.readers as h; "
    code += "h.open_file(pathlib.Path(sys.argv[1])); "
    subprocess.run([sys.executable, "-c", code + "assert 'pandas' not in sys.modules", path], check=True)


def test_a_join_gives_what_a_merge_gives(prepared):
    join = [{"path": str(data_path("MathAchSchool.csv")), "by": "School"}]
    models = {"m": "MathAch ~ MEANSES + Sector + (1 | School)"}
    result = prepared(data_path("MathAchieve.csv"), {"join": join, "keep": "PRACAD == 1"}, models=models)
    merged = read("MathAchieve").drop(columns="MEANSES").merge(read("MathAchSchool")).query("PRACAD == 1")
    assert len(merged) == 307
    assert_allclose(result.table[["MathAch", "MEANSES"]], merged[["MathAch", "MEANSES"]])
    assert result.table["Sector"].tolist() == merged["Sector"].tolist()


def test_a_join_on_two_keys_counts_unmatched_rows_and_never_matches_blanks(prepared, as_file):
    join = [{"path": as_file("id,x,z\na,2.0,20\nb,4,40\n,8,80\n"), "by": ["id", "x"]}]
    result = prepared(table(id=["a", "a", "b", ""]), {"join": join}, models={"m": "y ~ x + z + (1 | id)"})
    assert result.table["z"].to_dict() == {2: 20, 3: 40}
    assert "2 rows unmatched" in result.flow["reason"][1]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("id,z\na,1\na,2\nb,3\n", 'multiply rows: it has several for id "a"'),
        ("id,x\na,1\nb,4\n", 'both have "x", and disagree in rows 2 and 4'),
        ("id,z\nA,1\nB,2\n", "No row of the data matches"),
    ],
)
def test_a_join_that_would_mislead_is_refused(prepared, as_file, other, message):
    with pytest.raises(MixladderError, match=message):
        prepared(table(), {"join": [{"path": as_file(other), "by": "id"}]}, models=MODEL)


def test_dates_select_rows_but_never_become_levels_unasked(prepared, tmp_path):
    dates = pd.date_range("2024-01-01", periods=4).date
    pd.DataFrame({"y": [1, 2, 3, 4], "x": dates, "id": list("aabb")}).to_parquet(
        path := tmp_path / "a.parquet"
    )
    assert len(prepared(path, {"keep": 'x > "2024-01-01"'}, models={"m": "y ~ (1 | id)"}).table) == 3
    assert prepared(path, {"categorical": ["x"]}, models=MODEL).table["x"][1] == "2024-01-01"
    with pytest.raises(MixladderError, match="holds dates"):
        prepared(path, models=MODEL)


@pytest.mark.parametrize("empty", ["y", "id"])
def test_an_empty_column_is_named(prepared, tmp_path, empty):
    pd.DataFrame({"y": [1, 2], "x": [1, 2], "id": [1, 2], empty: None}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(MixladderError, match=f'"{empty}" is missing'):
        prepared(tmp_path / "a.parquet", models=MODEL)
