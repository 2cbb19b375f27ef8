"""`mixladder.load`, and predictions for rows in the data file's own columns."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from datasets import read
from studies import default_study, run_study, saved, sleep_study

import mixladder

FITS = ("ingest", "prepare", "fit")


@pytest.fixture(scope="module")
def jsp(tmp_path_factory):
    steps = ("ingest", "prepare", "fit_D", "fit_G")
    return run_study(default_study(), tmp_path_factory.mktemp("jsp"), steps)


@pytest.fixture(scope="module")
def sleep(tmp_path_factory):
    design = sleep_study()["design"] | {"time_origin": 0.5}
    study = sleep_study(design=design, variables={"Days": {"expression": "Days / 7"}})
    return run_study(study, tmp_path_factory.mktemp("sleep"), FITS)


def test_the_files_own_rows_get_their_fitted_values(jsp):
    fit, stored = mixladder.load(jsp.fit("G")), pd.read_parquet(jsp.residuals("G"))
    assert "raven_z_c" in fit.formula
    # A handful of rows, whose own ranks and means are not the sample's.
    rows = read("jsp").set_axis(range(1, len(stored) + 1)).sample(7, random_state=1).drop(columns="english")
    before = rows.copy()
    np.testing.assert_allclose(fit.predict(rows), stored.fitted[rows.index], atol=1e-8)
    np.testing.assert_allclose(fit.predict(rows, random=False), stored.marginal[rows.index], atol=1e-8)
    pd.testing.assert_frame_equal(rows, before)


def test_a_missing_column_is_named_as_the_file_names_it(jsp):
    with pytest.raises(mixladder.MixladderError, match='"raven" is not a column'):
        mixladder.load(jsp.fit("G")).predict(pd.DataFrame({"year": [1], "gender": ["girl"]}))


def test_predictions_are_on_lme4s_line_whatever_the_unit_and_origin_of_time(sleep):
    predicted = mixladder.load(sleep.fit("B").parent).predict(pd.DataFrame({"Days": [0, 20, None]}))
    np.testing.assert_allclose(predicted, [251.4051, 251.4051 + 20 * 10.46729, np.nan], atol=1e-3)


def test_a_generated_column_that_is_given_is_taken_as_it_is(sleep):
    predicted = mixladder.load(sleep.fit("B")).predict(pd.DataFrame({"Days_t0": [0.0]}))
    assert predicted[0] == pytest.approx(251.4051 + 3.5 * 10.46729, abs=1e-3)


def test_a_rung_that_repeats_another_opens_that_one(sleep):
    assert mixladder.load(sleep.fit("D")).loglik == pytest.approx(-875.9697, abs=1e-4)


def test_a_fit_opens_without_its_study_unless_its_format_is_newer(sleep, tmp_path):
    alone = shutil.copyfile(sleep.fit("B"), tmp_path / "fit.json")
    record = json.loads(alone.read_text())
    assert record["format_version"] == 2
    assert mixladder.load(alone).predict(pd.DataFrame({"Days_t0": [-0.5]}))[0] == pytest.approx(
        251.4051, abs=1e-3
    )
    alone.write_text(json.dumps(record | {"format_version": 3}))
    with pytest.raises(mixladder.MixladderError, match="newer mixladder"):
        mixladder.load(alone)


@pytest.mark.parametrize("missing", [[-99], {"days": [-99]}])
def test_new_rows_are_read_with_the_studys_missing_codes_and_spelling(tmp_path, missing):
    design = {"outcome": "Reaction", "subject": "Subject", "time": "days"}
    study = sleep_study(data=saved(read("sleepstudy"), tmp_path) | {"missing": missing}, design=design)
    fit = mixladder.load(run_study(study, tmp_path, ("ingest", "prepare", "fit_B")).fit("B"))
    predicted = fit.predict(pd.DataFrame({"Days": [0, -99]}))
    np.testing.assert_allclose(predicted, [251.4051, np.nan], atol=1e-3)
