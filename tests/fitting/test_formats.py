"""A fit.json and a study's results in each released format, as that release wrote them. Never rewrite one."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import read, reference

import mixladder
from mixladder.fitting.profiles import variance_intervals
from mixladder.fitting.storage import read_model, write_model

each_format = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("formats").iterdir()), ids=lambda path: path.name
)


@each_format
def test_a_stored_fit_still_opens_and_predicts(folder):
    fit, expected = mixladder.load(folder), reference("sleepstudy")["models"]["correlated"]
    intercept, slope = expected["fixed"]
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-4)
    assert list(fit.fixed.loc["Days", ["se", "df"]]) == pytest.approx([slope["se"], slope["df"]], rel=1e-3)
    assert fit.predict(pd.DataFrame({"Days": [2]}))[0] == pytest.approx(
        intercept["estimate"] + 2 * slope["estimate"]
    )
    assert mixladder.load(folder, method="ml").loglik == pytest.approx(-875.9697, abs=1e-4)


@each_format
def test_a_stored_study_still_opens_with_its_data_and_derives_its_columns(folder):
    """Model `derived` is the reference's, with the days standardised and doubled."""
    intercept, slope = (row["estimate"] for row in reference("sleepstudy")["models"]["correlated"]["fixed"])
    fit, days = mixladder.load(folder / "study/models/derived"), pd.DataFrame({"Days": [0, 20]})
    assert list(fit.predict(days)) == pytest.approx([intercept, intercept + 20 * slope])
    assert list(fit.residuals.observed) == list(read("sleepstudy").Reaction)
    assert fit.random_effects.level.nunique() == 18
    # Normal scores average zero, and so does the line at the middle day.
    normal = mixladder.load(folder / "study/models/normal")
    assert normal.predict(pd.DataFrame({"Days": [4.5]}))[0] == pytest.approx(0, abs=1e-9)


def test_a_stored_model_with_further_parts_derives_their_columns_too():
    """The reference is glmmTMB's location-scale model, with the days standardised."""
    fit = mixladder.load(Path(__file__).with_name("formats") / "2/study/models/spread")
    assert fit.loglik == pytest.approx(-859.665028, abs=0.01)
    logs = fit.given(pd.DataFrame({"Days": [0, 10]})).dispersion
    assert list(logs) == pytest.approx([2.944034, 2.944034 + 0.209867], abs=2e-3)
    assert set(fit.random_effects.group) == {"Subject", "Subject (dispersion)"}


FIRST = Path(__file__).with_name("formats") / "1"


@pytest.mark.parametrize(("kind", "then"), json.loads((FIRST / "kinds.json").read_text()).items())
def test_a_fit_of_the_first_format_gives_what_it_gave_then(kind, then, tmp_path):
    """Since then tests, schedules, origins and the covariance of each arm have all changed."""
    model = read_model(FIRST / f"kinds/{kind}.json")
    write_model(tmp_path / "fit.json", model)
    for opened in model, read_model(tmp_path / "fit.json"):
        fit = opened.fit(data=read(then["data"]))
        assert list(fit.fixed.p) == pytest.approx(then["p"], rel=1e-6)
        assert list(fit.residuals.standardised[:3]) == pytest.approx(then["standardised"], abs=1e-6)
    np.testing.assert_allclose(variance_intervals(fit), model.intervals, rtol=5e-3)
    assert fit.refit(quadrature_points=1).loglik == pytest.approx(fit.loglik, abs=1e-5)
