"""Any DataFrame gives what its file gives."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets import read

from mixladder import MixladderError, analyse

pytestmark = pytest.mark.filterwarnings("error")
DESIGN = {
    "outcome": "Reaction",
    "subject": "Subject",
    "time": "Days",
    "focal": "arm",
    "controls": ["odd", "x"],
}
SLEEP = read("sleepstudy").assign(
    Reaction=lambda rows: rows["Reaction"].mask(rows.index == 7),
    arm=lambda rows: np.where(rows["Subject"] > 340, "b", "a"),
    odd=lambda rows: rows["Subject"] % 2 == 1,
    x=lambda rows: rows["Subject"] % 7,
)


def mixed(column):
    forms = (lambda value: value, str, lambda value: Decimal(str(value)))
    return pd.Series([None if pd.isna(x) else forms[at % 3](x) for at, x in enumerate(column)], dtype=object)


FORMS = {
    "plain": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "mixed": lambda frame: frame.assign(
        **{name: mixed(frame[name]) for name in ("Reaction", "Subject", "x")}
    ),
    "narrow": lambda frame: frame.astype({"Days": "uint8", "x": "float16", "Subject": "float32"}),
    "sparse": lambda frame: frame.astype({"Days": "Sparse[int]", "Reaction": "Sparse[float]"}),
    "views": lambda frame: frame.astype({"arm": pd.ArrowDtype(pa.string_view())}),
    "categories": lambda frame: frame.astype(
        {"arm": pd.CategoricalDtype(["a", "unused", "b"]), "Subject": "category", "Days": "category"}
    ),
    "indexed": lambda frame: frame.set_index(["Subject", "Days"]),
    "repeated index": lambda frame: frame.set_axis([0] * len(frame)),
    "cluttered": lambda frame: pd.concat(
        [frame, pd.DataFrame({0: 1j, 1.5: [[1], {}] * 90, None: print})], axis=1
    ),
    "two rows of names": lambda frame: frame.set_axis(pd.MultiIndex.from_product([frame, [""]]), axis=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_kind_of_column_gives_the_files_sample(prepared, form):
    frame = FORMS[form](SLEEP)
    before = frame.copy()
    pd.testing.assert_frame_equal(
        analyse(frame, design=DESIGN).data, prepared(SLEEP, design=DESIGN).table, check_index_type=False
    )
    assert frame.equals(before)


def test_columns_that_are_numbered_go_by_their_numbers():
    frame = read("sleepstudy").set_axis(range(3), axis=1)
    fit = analyse(frame, models={"m": "`0` ~ `1` + (`1` | `2`)"}, method="ml").fits["m"]
    assert fit.loglik == pytest.approx(-875.9697, abs=1e-4)


def test_ordered_categories_and_intervals_keep_their_order():
    bands = pd.cut(SLEEP["x"], [-1, 2, 10])
    grades = pd.cut(SLEEP["Reaction"], [0, 270, 320, 500], labels=["quick", "fair", "slow"])
    sample = analyse(SLEEP.assign(x=bands, Reaction=grades), design=DESIGN).sample
    assert sample.columns["x"].levels == ("(-1, 2]", "(2, 10]")
    assert (sample.columns["Reaction"].levels, sample.family) == (("quick", "fair", "slow"), "ordinal")


def test_codes_are_missing_if_stated_and_an_error_if_not():
    coded = SLEEP.fillna(-99)
    assert len(analyse(coded, data={"missing": [-99]}, design=DESIGN).data) == 179
    with pytest.raises(MixladderError, match='"Reaction" is -99 in row 8'):
        len(analyse(coded, design=DESIGN).data)


@pytest.mark.parametrize("name", ["Reaction", "x"])
@pytest.mark.parametrize("dtype", [object, "str"])
def test_stray_text_among_numbers_is_an_error_that_names_its_row(name, dtype):
    column = SLEEP["Reaction"].astype(object).mask(SLEEP.index == 3, "<200").astype(dtype)
    with pytest.raises(MixladderError, match=f'"{name}" should hold numbers, but has "<200" in row 4'):
        len(analyse(SLEEP.assign(**{name: column}), design=DESIGN).data)


def test_hundreds_of_columns_bring_no_warning_from_pandas(prepared, as_file):
    names = [f"v{n}" for n in range(120)]
    values = pd.DataFrame(np.random.default_rng(0).choice(list("ab"), (18, 120)), columns=names)
    other = as_file(values.assign(Subject=SLEEP["Subject"].unique()))
    models = {"m": f"Reaction ~ {' + '.join(names[:60])}", "n": f"Reaction ~ {' + '.join(names[60:])}"}
    data = {"join": [{"path": other, "by": "Subject"}]}
    assert set(names) <= set(prepared(SLEEP, data, models=models).table) & set(
        analyse(SLEEP, data=data, models=models).data
    )
