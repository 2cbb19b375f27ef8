import numpy as np
import pandas as pd
import pytest
from datasets import ROOT, read
from studies import run_study, sleep_study

from mixladder import analyse
from mixladder.loader import load_study
from mixladder.report.blocks import BLANK_FIGURE
from mixladder.report.chapters.clusters import sections

FIGURES = ("pooling", "cluster_lines", "partition_curve", "simple_slopes", "caterpillar")


def words(found):
    return str(list(sections(found.study, found)))


def drawn(found):
    return {name for name in FIGURES if BLANK_FIGURE not in found.output(f"{name}.svg")}


def pupils(seed=1):
    """Classes of one pupil upwards within schools, crossed with raters."""
    rng = np.random.default_rng(seed)
    room = np.repeat(np.arange(60), rng.integers(1, 16, 60))
    rows, school = len(room), room // 5
    rater, x = rng.integers(0, 8, rows), rng.normal(size=rows) + rng.normal(size=60)[room]
    y = x * rng.normal(1, 0.5, 60)[room] + rng.normal(size=rows)
    y += sum(rng.normal(size=60)[codes] for codes in (room, school, rater))
    columns = {"school": school, "class": room % 5, "rater": rater, "patient": [f"NHS{n}" for n in room]}
    return pd.DataFrame(
        columns | {"x": x, "y": y, "passed": (y > 0) * 1, "kind": rng.choice(list("abc"), rows)}
    )


def run(design, rows=None, **study):
    return analyse(pupils() if rows is None else rows, design={"outcome": "y"} | design, **study)


def example(name, folder, step, **changes):
    layout = run_study(load_study(ROOT / f"config/examples/{name}.yaml", changes), folder, [step])
    return lambda table: pd.read_csv(layout.table(table))


def test_the_seven_schools_are_as_r_finds_them(tmp_path):
    table = example("hsb7", tmp_path, "draw_clusters")
    assert table("cluster_anova").groupby("analysis", sort=False)["statistic"].last().round(3).tolist() == [
        10.475,
        11.076,
        0.798,
    ]
    assert table("cluster_tests")["statistic"].round(2).tolist() == [36.02]
    assert table("variance_partition")["share"].round(3).tolist()[:4:2] == [0.158, 0.183]
    assert table("clustering")["verdict"].tolist() == ["matters"]
    assert len(table("cluster_pairs")) == 21 and len(table("contextual_effects")) == 3


def test_all_schools_have_contextual_effects_and_simple_slopes(tmp_path):
    table = example("hsb", tmp_path, "draw_clusters", primary="G")
    assert set(table("contextual_effects")["mean"]) == {"MEANSES"}
    assert set(table("cross_level_slopes")["moderator"]) == {"MEANSES", "Sector"}
    assert set(table("random_effect_counts")["status"]) == {"singular"}
    assert table("clustering")["pairs"].tolist() == [12_720]


@pytest.mark.parametrize(
    "design",
    [
        {"clusters": ["school/class"], "focal": ["x"]},
        {"clusters": ["school", "rater"], "crossed": True, "focal": ["kind"]},
    ],
)
def test_each_grouping_has_a_share_and_a_test(design):
    found = run(design)
    shares = found.tables["variance_partition"].groupby(["model", "method"])["share"]
    assert (shares.size() == 3).all() and np.allclose(shares.sum(), 1)
    assert found.tables["cluster_tests"]["p"].notna().sum() == 2
    assert set(found.tables["cluster_anova"]["analysis"]) == {"anova", "ancova", "separate_slopes"}
    assert drawn(found) >= {"pooling", "cluster_lines", "partition_curve", "caterpillar"}
    assert "Clustering matters." in words(found)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("passed", {"family": "binomial"}),
        ("ifelse(y > 1, 3, ifelse(y > -1, 2, 1))", {"family": "ordinal"}),
        ("exp(y / 3)", {"family": "gamma"}),
        ("1 / (1 + exp(-y / 3))", {"family": "beta"}),
        ("floor(exp(y / 3)) * (rater > 1)", {"family": "poisson", "zero_inflation": "~ 1"}),
        ("pmax(y, -1)", {"censored": {"below": -1}}),
        ("y", {"dispersion": "~ x"}),
    ],
)
def test_other_families_get_all_but_least_squares_and_are_told_why(outcome, options):
    variables = {"z": outcome, "x_mean": {"mean": "x", "within": "school"}}
    design = {"outcome": "z", "clusters": ["school"], "focal": ["x"], "ladder": False} | options
    found = run(design, variables=variables, models={"m": "z ~ x + x_mean + (1 | school)"})
    tables, fit = found.tables, found.fits["m"]
    assert (
        tables["cluster_anova"].empty and tables["design_effect"].empty and "need a Gaussian" in words(found)
    )
    assert tables["contextual_effects"]["estimate"][0] == pytest.approx(fit.fixed.loc["x", "estimate"])
    null, flat = (fit.refit(formula=formula) for formula in ("z ~ 1 + (1 | school)", "z ~ 1"))
    assert tables["cluster_tests"]["statistic"][0] == pytest.approx(flat.deviance - null.deviance, abs=0.01)
    assert tables["variance_partition"]["share"].between(0, 1).all()
    if "censored" in options:
        assert tables["pooling"].empty and "censoring biases" in words(found)
    else:
        means = tables["pooling"].set_index("cluster")
        np.testing.assert_allclose(means["none"], found.data.groupby("school")["z"].mean()[means.index])
        fitted = null.predict().groupby(found.data["school"].to_numpy()).mean()
        np.testing.assert_allclose(means["partial"], fitted[means.index], rtol=1e-3)


def test_effects_do_not_depend_on_a_predictors_origin():
    def slopes(shift):
        rows = pupils().assign(x=lambda rows: rows["x"] + shift, large=lambda rows: rows["school"] % 2)
        found = run({"clusters": ["school"]}, rows, models={"m": "y ~ x * large + (x | school)"})
        return found.tables["cross_level_slopes"][["estimate", "se"]], found.tables[
            "variance_partition_curve"
        ]["share"]

    for near, far in zip(slopes(0), slopes(20240101), strict=True):
        np.testing.assert_allclose(far, near, rtol=1e-3)


def test_subjects_are_not_named():
    found = run({"subject": "patient", "focal": ["x"]}, pupils().query("school == 1"))
    assert " minus " in words(found) and "caterpillar" in drawn(found)
    assert "NHS" not in words(found) + "".join(found.output(f"{name}.svg") for name in FIGURES)


def test_without_a_ladder_the_null_model_is_fitted_here():
    tables = run({"clusters": ["school"]}, models={"mine": "y ~ x + (1 | school)"}).tables
    assert set(tables["variance_partition"]["model"]) == {"(null)", "mine"}
    assert tables["cluster_anova"]["df"].tolist() == [11, len(pupils()) - 12]


def test_a_model_with_no_random_effects_has_nothing_to_show():
    found = run({"clusters": ["school"]}, models={"mine": "y ~ x"})
    assert found.tables["variance_partition"].empty and not drawn(found) and "Paragraph" not in words(found)


def test_an_outcome_centred_within_clusters_is_not_compared_between_them():
    design = {"outcome": "z", "clusters": ["school"], "focal": ["x"]}
    found = run(design, variables={"z": {"centre": "y", "within": "school"}})
    assert "by construction" in words(found)
    assert found.tables["cluster_anova"].empty and found.tables["contextual_effects"].empty


def test_a_study_over_time_ranks_its_clusters_and_not_its_subjects():
    assert "pooling" not in analyse(read("sleepstudy"), design=sleep_study()["design"]).tables
    design = {"outcome": "math", "subject": "id", "time": "year", "clusters": ["school"]}
    tables = analyse(read("jsp"), design=design, primary="A").tables
    assert tables["random_effect_counts"]["group"].tolist() == ["school"] and tables["pooling"].empty
