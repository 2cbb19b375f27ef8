import numpy as np
import pandas as pd
import pytest
from datasets import ROOT, read
from studies import example_study, run_study, sleep_study, table

from mixladder import MixladderError, analyse
from mixladder.loader import load_study, study_from
from mixladder.pipeline.plan import Plan
from mixladder.simulation.api import power, simulate

EXAMPLE = ROOT / "config/examples/power.yaml"
TRUTH, POWER = ("ingest", "prepare", "fit", "truth"), ("power_replicates", "power")
GROWTH = {
    "formula": "y ~ x * age + (age | id)",
    "groups": {"id": 60},
    "waves": {"age": [10, 11, 12, 13]},
    "predictors": {"x": {"mean": 2, "sd": 1, "per": "id"}, "idle": {"sd": 1, "per": "id"}},
    "dropout": 0.1,
    "fixed": {"(Intercept)": 5, "x": 1, "age": 2, "x:age": 0.5},
    "random": {"id": {"sd": [3, 1], "correlation": -0.5}},
    "sigma": 1,
}
MODELLED = {"data": {"simulate": GROWTH}, "models": {"own": GROWTH["formula"]}}


def ingest_settings(study, folder):
    return next(job for job in Plan(study_from(study, folder)).jobs if job.name == "ingest").task.settings


def truths(layout, model, quantity):
    return table(layout, "truth").loc[[model]].query("quantity == @quantity")["truth"].to_numpy()


def test_the_truth_follows_shifted_time_and_centred_predictors(tmp_path):
    design = {"outcome": "y", "subject": "id", "time": "age", "focal": "x", "controls": "idle"}
    models = {
        "centred": "y ~ x_c * age + (age | id)",
        "logged": "log(y + 100) ~ x * age + (age | id)",
        "level": "y ~ x * age + (1 | id)",
        "apart": "y ~ x * age + (age || id)",
    }
    layout = run_study({"data": {"simulate": GROWTH}, "design": design, "models": models}, tmp_path, TRUTH)
    fixed = table(layout, "truth").query("quantity == 'coefficient'").loc["D"].set_index("term")["truth"]
    by_parts = {frozenset(term.split(":")): value for term, value in fixed.items()}
    expected = {"(Intercept)": 25, "x": 6, "age_t0": 2, "x:age_t0": 0.5, "idle": 0, "idle:age_t0": 0}
    assert by_parts == pytest.approx({frozenset(term.split(":")): value for term, value in expected.items()})
    sd = np.sqrt(9 + 2 * 10 * -1.5 + 100)
    assert truths(layout, "D", "sd") == pytest.approx([sd, 1, 1])
    assert truths(layout, "D", "correlation") == pytest.approx([(-1.5 + 10) / sd])
    mean = simulate(**GROWTH).groupby("id").x.first().mean()
    assert truths(layout, "centred", "coefficient") == pytest.approx([5 + mean, 1, 2 + mean / 2, 0.5])
    for model in ("A", "B", "logged"):
        assert table(layout, "truth").loc[model, "truth"].isna().all()
    for model in ("level", "apart"):
        assert truths(layout, model, "coefficient") == pytest.approx([5, 1, 2, 0.5])
        assert np.isnan(truths(layout, model, "sd")).all()


def test_the_truth_of_residual_structures_is_shown_only_for_models_that_include_them(tmp_path):
    keys = {"residuals": "car1", "variance_by": "arm"}
    simulation = keys | {
        "formula": "y ~ arm",
        "groups": {"id": 80},
        "waves": {"t": [0, 2, 4]},
        "predictors": {"arm": {"levels": ["z", "a"], "per": "id"}},
        "fixed": {"(Intercept)": 0, "arma": 1},
        "correlation": 0.8,
        "sigma": [1, 2],
    }
    models = {"same": {"formula": "y ~ arm"} | keys, "pooled": {"formula": "y ~ arm", "residuals": "car1"}}
    study = {"data": {"simulate": simulation}, "design": {"subject": "id", "time": "t", "ladder": False}}
    study["design"]["outcome"] = "y"
    layout = run_study(study | {"models": models}, tmp_path, TRUTH)
    assert truths(layout, "same", "correlation") == pytest.approx([0.64])
    assert truths(layout, "same", "sd") == pytest.approx([1, 1, 2])
    assert truths(layout, "pooled", "coefficient") == pytest.approx([0, 1])
    assert np.isnan(truths(layout, "pooled", "sd")).all()


def test_a_count_model_without_the_true_random_effects_has_no_true_values(tmp_path):
    simulation = {
        "formula": "y ~ 1 + (1 | id)",
        "family": "negative_binomial",
        "groups": {"id": 50},
        "rows": 5,
        "fixed": {"(Intercept)": 1},
        "random": {"id": 0.5},
        "size": 3,
    }
    formulas = {"same": simulation["formula"], "flat": "y ~ 1"}
    models = {name: {"formula": text, "family": "negative_binomial"} for name, text in formulas.items()}
    found = table(run_study({"data": {"simulate": simulation}, "models": models}, tmp_path, TRUTH), "truth")
    assert [*found.loc["same", "truth"]] == pytest.approx([1, 0.5, 3])
    assert found.loc["flat", "truth"].isna().all()


def test_the_truth_is_set_beside_the_profile_intervals_of_the_variances(tmp_path):
    layout = run_study(example_study("power"), tmp_path, ("compare", "truth"))
    ends = table(layout, "truth").query("quantity != 'coefficient'")[["lower", "upper"]]
    assert ends.notna().all(axis=None)
    assert ends.to_numpy() == pytest.approx(
        table(layout, "variance_components")[["lower", "upper"]].to_numpy()
    )


def test_columns_that_only_a_residual_structure_names_are_ingested(tmp_path):
    model = {"formula": "y ~ 1", "residuals": "ar1", "subject": "id", "time": "age"}
    columns = ingest_settings(MODELLED | {"models": {"own": model}}, tmp_path).columns
    assert columns == {"age": "measure", "id": "identifier", "y": "measure"}


def test_the_seed_reaches_ingest_only_when_the_data_are_simulated(tmp_path):
    def settings(study, seed):
        return ingest_settings(study | {"seed": seed}, tmp_path)

    assert settings(MODELLED, 1) != settings(MODELLED, 2)
    assert settings(sleep_study(), 1) == settings(sleep_study(), 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": {"simulate": GROWTH | {"fixed": {"ages": 1}}}}, 'data.simulate: fixed names "ages"'),
        ({"data": {"simulate": GROWTH, "path": "a.csv"}}, "data.path is for files"),
        ({"models": {"own": "y ~ week"}}, '"week", which is not a column of the simulation'),
        ({"power": {"sizes": 20, "terms": "ages"}}, 'power: terms names "ages"'),
        ({"power": {"sizes": 20, "model": "won"}}, 'Did you mean "own"'),
    ],
)
def test_mistakes_stop_the_run_before_any_job(tmp_path, changes, message):
    with pytest.raises(MixladderError, match=message):
        run_study(MODELLED | changes, tmp_path, ("ingest",))


def test_power_is_the_same_however_it_is_split_and_from_python(tmp_path):
    keys = {"sizes": [30, 20], "replicates": 11}
    files = [
        run_study(MODELLED | {"power": keys | {"jobs": jobs}}, tmp_path / str(jobs), POWER).table("power")
        for jobs in (1, 3)
    ]
    assert files[0].read_bytes() == files[1].read_bytes()
    pd.testing.assert_frame_equal(pd.read_csv(files[0]), power(GROWTH, **keys))


def test_power_from_a_rung_that_repeats_another_uses_that_ones_fit(tmp_path):
    study = sleep_study(power={"sizes": [10, 30], "replicates": 10})
    found = pd.read_csv(run_study(study, tmp_path, (*TRUTH, *POWER)).table("power"))
    assert [*found.truth] == pytest.approx([251.405, 251.405, 10.467, 10.467], abs=1e-3)
    assert [*found.rows] == [100, 300, 100, 300]


def test_an_unusable_model_gives_no_power_and_says_so(tmp_path):
    models = {"own": "Reaction ~ Days + (1 | Subject:Days)"}
    study = sleep_study(models=models, power={"sizes": 10, "model": "own"})
    with pytest.raises(MixladderError, match="model own has no usable fit"):
        analyse(read("sleepstudy"), **{key: study[key] for key in study.keys() - {"data"}}).output("power")


def test_a_plain_regression_gets_its_truth_and_a_power_by_rows(tmp_path):
    fixed = {"(Intercept)": 1, "x": 2}
    simulation = {"formula": "y ~ x", "rows": 50, "predictors": {"x": {"sd": 1}}, "fixed": fixed, "sigma": 3}
    study = {"data": {"simulate": simulation}, "models": {"line": "y ~ x"}}
    layout = run_study(study | {"power": {"sizes": [5, 200], "replicates": 10}}, tmp_path, (*TRUTH, *POWER))
    assert [*table(layout, "truth")["truth"]] == pytest.approx([1, 2, 3])
    answer = pd.read_csv(layout.table("power_answers")).iloc[0]
    assert [*answer[["term", "size", "counted"]]] == ["x", 200, "rows"]


@pytest.mark.slow
def test_the_example_reports_the_truth_and_the_power(tmp_path):
    assert load_study(EXAMPLE).power.replicates == 1000
    layout = run_study(load_study(EXAMPLE, {"power": {"sizes": [40, 600], "replicates": 20}}), tmp_path)
    page = layout.report.read_text()
    for words in ("The data were simulated", "Holds the truth", "reaches 80% power is 600 subjects"):
        assert words in page
    assert (layout.figures / "power.png").exists()
