"""The quick ways through a large file give what the plain ways give."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mixladder.data.columns.levels import as_levels
from mixladder.data.formats import text
from mixladder.data.groups import Groups, repeated_visits
from mixladder.data.stored import read_analysis, read_ingested, write_analysis, write_ingested
from mixladder.errors import MixladderError
from mixladder.layout import Layout

MODEL = {"m": "y ~ x + (1 | id)"}
ROWS = 300  # more than are looked at before the file is read


def file_with(x, separator=","):
    lines = [("id", "x", "y"), *((row // 3, cell, f"{row % 7}.25") for row, cell in enumerate(x))]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize(("last", "expected"), [(" 2.5 ", 2.5), ('"1,234.5"', 1234.5), ("−2.5", -2.5)])
def test_a_late_number_in_another_spelling_is_read(prepared, last, expected):
    table = prepared(file_with(["0.5"] * ROWS + [last]), models=MODEL).table
    assert table["x"].tolist() == [0.5] * ROWS + [expected]


def test_late_text_among_fractions_is_named_with_its_row(prepared):
    with pytest.raises(MixladderError, match=rf'"x" should hold numbers.*"high".*{ROWS + 1}'):
        prepared(file_with(["0.5"] * ROWS + ["high"]), models=MODEL)


def test_fractions_in_one_column_settle_the_decimal_mark_of_another(prepared):
    table = prepared(file_with(["1.250", "2.500"] * 6, ";"), models=MODEL).table
    assert table["x"].tolist() == [1.25, 2.5] * 6


def test_a_code_with_a_fraction_does_not_hide_two_spellings_of_a_label(prepared):
    table = prepared(file_with(["99.9", "01", "1"] * 6), {"missing": ["99.9"]}, models=MODEL).table
    assert list(table["x"].cat.categories) == ["01", "1"]


@pytest.mark.parametrize("last", ["2000", "5", "01999", "0x10", "-0", "+5", "9" * 20, "a", None])
def test_identifiers_that_rise_until_the_last_row_keep_their_labels(last):
    names = [str(row // 2) for row in range(4000)] + [last]
    column = as_levels(pa.array(names), ())
    assert pa.array(column).to_pylist() == names
    assert sorted(column.cat.categories) == sorted(set(names) - {None})


@pytest.mark.parametrize("seed", range(20))
def test_constancy_within_groups_is_that_of_a_group_by(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(-1, 4, 12)
    codes = np.sort(codes) if seed % 2 else codes
    values = codes.astype(float)
    values[random.integers(12, size=2)] = random.choice([np.nan, 9.0], 2)
    expected = (pd.Series(values).groupby(codes).nunique().loc[0:] <= 1).all()
    assert Groups(codes, 4).hold_constant(values) == expected


@pytest.mark.parametrize("index", [pd.RangeIndex(1, 4), pd.Index([2, 3, 7])])
@pytest.mark.parametrize("columns", [["full"], ["arm"], ["gaps", "full", "arm", "also"]])
def test_stored_tables_come_back_as_they_were(tmp_path, index, columns):
    arm = pd.Categorical(["b", None, "a"], ["b", "a"])
    values = {"full": [1.0, 2, 3], "also": [4.0, 5, 6], "gaps": [1, np.nan, 3], "arm": arm}
    table, layout = pd.DataFrame(values, index)[columns], Layout(tmp_path)
    write_ingested(layout, table, ())
    write_analysis(layout, table)
    for stored in read_ingested(layout)[0], read_analysis(layout), pd.read_parquet(layout.analysis):
        pd.testing.assert_frame_equal(stored, table)


@pytest.mark.parametrize("prefix", ["", "S", "é"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_identifiers_are_sorted_as_numbers_or_else_as_words(prefix, shuffled):
    numbers = np.arange(3, 900, 7).repeat(5)
    names = [f"{prefix}{n}" for n in (np.random.default_rng(0).permutation(numbers) if shuffled else numbers)]
    column = as_levels(pa.array(names), (f"{prefix}10",))
    assert pa.array(column).to_pylist() == [None if label == f"{prefix}10" else label for label in names]
    assert list(column.cat.categories) == sorted(set(names) - {f"{prefix}10"}, key=str if prefix else int)


@pytest.mark.parametrize("seed", range(10))
def test_repeated_visits_are_the_duplicated_rows(seed):
    random = np.random.default_rng(seed)
    visits = pd.DataFrame({"id": random.integers(-1, 9, 8), "t": random.choice([0.0, -0.0, 1.5, np.nan], 8)})
    expected = np.flatnonzero(visits.duplicated() & (visits.id >= 0) & visits.t.notna())
    assert repeated_visits(Groups(visits.id.to_numpy(), 9), visits.t.to_numpy()).tolist() == expected.tolist()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("remark", ["plain", '"a, b"', '"two\nlines"'])
def test_a_file_of_many_blocks_loses_no_row(prepared, tmp_path, monkeypatch, end, remark):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 200)
    rows = [
        f"{row // 3},{row}.5,{remark if row > 150 else 'é' * (row > 99)},{row % 7}" for row in range(ROWS)
    ]
    (path := tmp_path / "a.csv").write_bytes(
        end.join(["id,x,remark,y", *rows, "Total,1,,2"]).encode("cp1252")
    )
    assert prepared(path, models=MODEL).table["x"].tolist() == [row + 0.5 for row in range(ROWS)]


def test_a_copied_baseline_is_found_among_many_subjects(prepared):
    y = np.random.default_rng(0).normal(size=(1200, 2))
    table = pd.DataFrame(
        {"id": np.arange(2400) // 2, "t": [0, 1] * 1200, "y": y.ravel(), "x": y[:, 0].repeat(2)}
    )
    with pytest.raises(MixladderError, match="baseline of the outcome"):
        prepared(table, design={"outcome": "y", "subject": "id", "time": "t", "controls": "x"})
