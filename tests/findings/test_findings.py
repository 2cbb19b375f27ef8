"""The findings against coefficients, least squares and invariances."""

import numpy as np
import pandas as pd
import pytest
from datasets import read
from scipy import stats

from mixladder import MixladderError, analyse, fit
from mixladder.findings.answers import answer, coefficient_weights
from mixladder.findings.questions import Question

NUMBERS = ["estimate", "se", "df", "lower", "upper", "p"]
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
BLUES = {"outcome": "bdi", "subject": "id", "time": "month", "focal": ["treatment"], "controls": ["bdi.pre"]}
MMRM = {"formula": "bdi ~ (bdi.pre + treatment) * factor(month)", "residuals": "unstructured"}


@pytest.fixture(scope="module")
def sleep():
    frame = read("sleepstudy")
    subjects = frame["Subject"].factorize()[0]
    return frame.assign(arm=np.array(["a", "b"])[subjects % 2], age=40.0 + subjects * 7 % 11)


def asked(analysis):
    return list(analysis.findings[["kind", "predictor"]].itertuples(index=False, name=None))


def numbers(analysis, *ranks):
    return analysis.findings.set_index("rank").loc[list(ranks) or slice(None), NUMBERS].to_numpy()


def of_terms(model, *rows):
    """The tests of sums of coefficients, each given by term."""
    weights = [[row.get(term, 0.0) for term in model.terms] for row in rows]
    assert all(term in model.terms for row in rows for term in row)
    return model.test(weights)[NUMBERS].to_numpy()


def own(frame, formula, design, **more):
    return analyse(frame, design=design | {"ladder": False}, models={"m": formula}, **more)


def test_a_growth_study_leads_with_the_difference_in_change_and_never_with_a_control(sleep):
    analysis = analyse(sleep, design=SLEEP | {"focal": ["arm"], "controls": ["age"]})
    assert asked(analysis) == [("difference_in_change", "arm"), ("difference", "arm"), ("change", "Days")]
    first = analysis.findings.iloc[0]
    assert first[["rank", "comparison", "since", "at", "scale"]].tolist() == [1, "b - a", 0, 9, "outcome"]
    average = {"Days": 9, "armb:Days": 4.5, "Days:age": 9 * sleep["age"].mean()}
    expected = of_terms(analysis.fits["D"], {"armb:Days": 9}, {"armb": 1, "armb:Days": 9}, average)
    np.testing.assert_allclose(numbers(analysis), expected, rtol=1e-7)


def test_those_who_leave_count_as_much_in_the_average_as_those_who_stay(sleep):
    analysis = analyse(
        sleep.query("arm == 'a' or Days < 4 or Subject < 335"), design=SLEEP | {"focal": ["arm"]}
    )
    np.testing.assert_allclose(
        numbers(analysis, 3), of_terms(analysis.fits["D"], {"Days": 9, "armb:Days": 4.5})
    )


@pytest.mark.parametrize("primary", ["D", "G"])
def test_no_finding_depends_on_a_zero_or_on_the_units_of_time(sleep, primary):
    design = SLEEP | {"focal": ["arm", "age"]}
    plain = analyse(sleep, design=design, primary=primary)
    moved = analyse(
        sleep.assign(age=sleep["age"] + 1000, Days=sleep["Days"] * 7 + 1990), design=design, primary=primary
    )
    np.testing.assert_allclose(numbers(moved), numbers(plain), rtol=1e-4)
    np.testing.assert_allclose(moved.findings["standardised"], plain.findings["standardised"], rtol=1e-4)
    assert moved.findings.iloc[-1][["since", "at"]].tolist() == [1990, 2053]


@pytest.mark.parametrize("origin", [2015, 20240101])
def test_a_curve_in_calendar_time_has_the_findings_of_one_from_zero(sleep, origin):
    formula, design = "Reaction ~ arm * (Days + I(Days^2)) + (Days | Subject)", SLEEP | {"focal": ["arm"]}
    plain, moved = (own(sleep.assign(Days=sleep["Days"] + shift), formula, design) for shift in (0, origin))
    np.testing.assert_allclose(numbers(moved), numbers(plain), rtol=1e-4)
    for name, column in {"finding_tests": "p", "predictions": "se", "explained_variance": "value"}.items():
        np.testing.assert_allclose(moved.tables[name][column], plain.tables[name][column], rtol=1e-4)


def test_a_main_effect_is_averaged_over_what_it_interacts_with(sleep):
    analysis = own(sleep, "Reaction ~ arm * age + (1 | Subject)", {"focal": ["arm"], "subject": "Subject"})
    assert asked(analysis) == [("difference", "arm"), ("moderation", "arm")]
    expected = of_terms(analysis.fits["m"], {"armb": 1, "armb:age": sleep["age"].mean()}, {"armb:age": 1})
    np.testing.assert_allclose(numbers(analysis), expected)
    assert analysis.findings.iloc[1][["moderator", "moderates"]].tolist() == ["age", "difference"]


def test_one_unit_more_on_a_curve_is_the_average_over_the_sample(sleep):
    analysis = analyse(sleep, models={"m": "Reaction ~ log(age) + poly(Days, 2)"})
    model = analysis.fits["m"]
    for row in analysis.findings.itertuples():
        raised = sleep.assign(**{row.predictor: sleep[row.predictor] + 1})
        assert row.estimate == pytest.approx((model.predict(raised) - model.predict(sleep)).mean())
    assert asked(analysis) == [("difference", "age"), ("difference", "Days")]


def test_an_mmrm_leads_with_the_difference_at_the_last_visit_and_gives_the_efficacy_table():
    trial = read("BtheB_long")
    analysis = own(trial, MMRM, BLUES, data={"categorical": {"treatment": ["TAU", "BtheB"]}})
    assert asked(analysis)[:2] == [("difference", "treatment"), ("difference_in_change", "treatment")]
    model, arm = analysis.fits["m"], "treatmentBtheB"
    by_visit = of_terms(model, {arm: 1}, *({arm: 1, f"{arm}:factor(month){month}": 1} for month in (3, 5, 8)))
    np.testing.assert_allclose(numbers(analysis, 1), by_visit[-1:])
    visits = analysis.tables["visits"]
    np.testing.assert_allclose(visits.query("value == 'BtheB'")[NUMBERS], by_visit)
    seen = trial.dropna(subset="bdi").groupby(["month", "treatment"])["bdi"].agg(["size", "mean"])
    np.testing.assert_allclose(
        visits[["n", "observed_mean"]], seen.loc[list(zip(visits["at"], visits["value"], strict=True))]
    )
    np.testing.assert_allclose(np.diff(visits["mean"])[::2], by_visit[:, 0])
    parallel = analysis.tables["finding_tests"].set_index("kind").loc["difference_in_change"]
    assert parallel["statistic"] == pytest.approx(model.anova.loc["treatment:factor(month)", "statistic"])


def test_visits_that_are_labels_need_no_time():
    trial = read("BtheB_long")
    named = trial.assign(visit="Month " + trial["month"].astype(str)).drop(columns="month")
    design = {key: value for key, value in BLUES.items() if key != "time"} | {"visit": "visit"}
    labelled = own(named, MMRM | {"formula": "bdi ~ (bdi.pre + treatment) * visit"}, design)
    assert labelled.findings.iloc[1][["since", "at"]].tolist() == ["Month 2", "Month 8"]
    np.testing.assert_allclose(numbers(labelled), numbers(own(trial, MMRM, BLUES)), rtol=1e-4)


def test_a_stray_late_row_does_not_move_the_findings_to_its_time(sleep):
    stray = pd.concat([sleep, sleep.tail(1).assign(Days=40)])
    assert analyse(stray, design=SLEEP | {"focal": ["arm"]}).findings["at"].tolist() == [9, 9, 9]


def test_irregular_times_end_where_a_quarter_of_each_group_is_still_observed():
    random, subject = np.random.default_rng(0), np.repeat(np.arange(80), 5)
    last = np.where(subject % 2, np.linspace(2, 9, 80)[subject], 30)  # a quarter of arm 1 is seen past 7.3
    time = np.tile([0, 0.3, 0.5, 0.8, 1], 80) * last * random.uniform(0.99, 1, 400)
    frame = pd.DataFrame({"id": subject, "t": time, "arm": subject % 2, "y": random.normal(size=400)})
    analysis = analyse(frame, design={"outcome": "y", "subject": "id", "time": "t", "focal": ["arm"]})
    assert analysis.findings.iloc[0][["since", "at"]].tolist() == [0, 7]
    assert analysis.tables["predictions"]["time"].max() == 7
    assert analysis.tables["visits"].empty


def test_within_and_between_clusters_are_the_two_regressions_of_a_balanced_design():
    random, school = np.random.default_rng(1), np.repeat(np.arange(30), 8)
    means = random.normal(size=30)
    x = means[school] + np.tile(np.linspace(-1, 1, 8), 30)
    y = 0.3 * x - means[school] + random.normal(size=30)[school] + random.normal(size=240)
    frame = pd.DataFrame({"school": school, "x": x, "y": y})
    expected = [np.polyfit(x - means[school], y, 1)[0], np.polyfit(means[school], y, 1)[0]]
    design = {"outcome": "y", "clusters": ["school"], "focal": ["x"]}
    variables = {"usual": {"mean": "x", "within": "school"}, "own": {"centre": "x", "within": "school"}}
    for analysis in (
        analyse(frame, design=design),
        analyse(frame.assign(rich=5 - 2 * means[school]), design=design | {"context": ["rich"]}, primary="F"),
        own(frame, "y ~ x + usual + (1 | school)", design, variables=variables),
        own(frame, "y ~ own + usual + (1 | school)", design, variables=variables),
        own(frame, "y ~ own + usual + (1 | school)", {}, variables=variables),
    ):
        assert asked(analysis)[:2] == [("within", "x"), ("between_clusters", "x")]
        np.testing.assert_allclose(numbers(analysis, 1, 2)[:, 0], expected, rtol=0.05)


def test_a_crossover_compares_each_subject_with_itself(sleep):
    frame = sleep.query("Days < 2").assign(
        drug=lambda rows: np.where((rows["arm"] == "a") == (rows["Days"] == 0), "old", "new")
    )
    analysis = analyse(
        frame, design=SLEEP | {"focal": ["drug"]}, data={"categorical": {"drug": ["old", "new"]}}
    )
    by_drug = frame.pivot(index="Subject", columns="drug", values="Reaction")
    first = analysis.findings.iloc[0]
    assert first[["kind", "comparison"]].tolist() == ["within", "new - old"]
    assert first["estimate"] == pytest.approx((by_drug["new"] - by_drug["old"]).mean())
    drawn = analysis.tables["predictions"].query("predictor == 'drug'")
    np.testing.assert_allclose(drawn["shown"], by_drug[["old", "new"]].mean())


def test_a_policy_that_starts_for_everyone_at_once_is_told_from_the_trend(sleep):
    frame = sleep.assign(policy=(sleep["Days"] > 4).astype(int))
    analysis = analyse(frame, design=SLEEP | {"focal": ["policy"]}, means={"course": {"by": "Days"}})
    assert asked(analysis) == [("within", "policy"), ("change", "Days")]
    x = np.column_stack([frame["policy"], frame["Days"] / 9, np.ones(180)])
    expected = np.linalg.lstsq(x, frame["Reaction"])[0]
    np.testing.assert_allclose(analysis.findings["estimate"], expected[:2], rtol=1e-6)
    np.testing.assert_allclose(analysis.tables["means"]["estimate"], x[:10] @ expected, rtol=1e-6)


def test_a_carry_over_has_the_interval_of_the_likelihood_ratio(sleep):
    analysis = analyse(
        sleep, variables={"before": {"lag": "Reaction"}}, design=SLEEP | {"focal": ["before"]}, level=0.9
    )
    first, model = analysis.findings.iloc[0], analysis.fits["D"]
    assert first[["kind", "interval"]].tolist() == ["carry_over", "profile"]
    free = fit(model.formula, analysis.data, "ml").deviance

    def rise(value):
        return (
            fit(model.formula.replace("before", f"offset({value} * before)"), analysis.data, "ml").deviance
            - free
        )

    assert [rise(first["lower"]), rise(first["upper"])] == pytest.approx(
        [stats.chi2.ppf(0.9, 1)] * 2, abs=0.01
    )
    assert first["p"] == pytest.approx(stats.chi2.sf(rise(0), 1), rel=0.01)


@pytest.mark.parametrize("weights", ["equal", "proportional"])
def test_declared_comparisons_rank_first_and_equal_their_rows_of_contrasts(weights):
    entry = {"compare": "length", "by": "month", "adjust": "holm", "adjust_over": "all", "weights": weights}
    formula = "bdi ~ length * (drug + factor(month)) + treatment + (1 | id)"
    design = BLUES | {"controls": ["length", "drug"]}
    analysis = own(read("BtheB_long"), formula, design, means={"ill": entry})
    declared, contrasts = analysis.findings.head(4), analysis.tables["contrasts"][::-1]
    assert declared[["declared", "predictor", "adjustment"]].drop_duplicates().values.tolist() == [
        ["ill", "length", "holm"]
    ]
    adjusted = ["at_month", "estimate", "se", "df", "lower_adjusted", "upper_adjusted", "p_adjusted", "p"]
    np.testing.assert_array_equal(declared[["at", *NUMBERS, "p_unadjusted"]], contrasts[adjusted])
    assert asked(analysis)[4:] == [("difference", "treatment"), ("change", "month")]


def test_a_declared_comparison_is_not_asked_twice(sleep):
    entry = {"compare": "arm", "at": {"Days": 9}, "change_from": {"Days": 0}}
    found = analyse(sleep, design=SLEEP | {"focal": ["arm"]}, means={"arms": entry}).findings
    assert found["kind"].tolist() == [
        "difference_in_change",
        "difference",
        "change",
        "change",
        "difference",
        "change",
    ]
    assert found["given"].tolist() == ["", "", "arm = a", "arm = b", "", ""]
    assert found["at"].tolist() == [9, 9, 9, 9, 0, 9]


def test_a_declared_slope_is_a_controls_finding(sleep):
    analysis = analyse(
        sleep, design=SLEEP | {"controls": ["age"]}, means={"older": {"slope": "age", "at": {"Days": 2}}}
    )
    assert asked(analysis) == [("difference", "age"), ("change", "Days")]
    np.testing.assert_allclose(
        numbers(analysis, 1), of_terms(analysis.fits["D"], {"age": 1, "age:Days": 2}), rtol=1e-6
    )


def test_the_standardised_difference_of_two_groups_is_in_units_of_the_spread_at_a_visit(sleep):
    found = analyse(sleep, design=SLEEP | {"focal": ["arm", "age"]}).findings
    spread = sleep.groupby("Days")["Reaction"].var().mean() ** 0.5
    units = found["predictor"].map({"age": sleep.groupby("Subject")["age"].first().std()}).fillna(1)
    np.testing.assert_allclose(found["standardised"], found["estimate"] * units / spread)


@pytest.mark.parametrize(("logarithm", "scale"), [("log", "log"), ("log10", "log10")])
def test_a_logged_outcome_gives_a_ratio_of_geometric_means(sleep, logarithm, scale):
    design = SLEEP | {"outcome": "logged", "focal": ["arm"]}
    analysis = analyse(
        sleep, variables={"logged": f"{logarithm}(Reaction)"}, design=design | {"time_as": "categorical"}
    )
    first, last = (
        analysis.findings.iloc[0],
        sleep.query("Days == 9").groupby("arm")["Reaction"].agg(stats.gmean),
    )
    assert first[["scale", "ratio_name"]].tolist() == [scale, "ratio of geometric means"]
    assert first["ratio"] == pytest.approx(last["b"] / last["a"])
    np.testing.assert_allclose(analysis.tables["visits"]["mean"].tail(2), last)


@pytest.mark.parametrize(("margin", "verdict"), [(-1e3, "yes"), (-1, "no"), (1e3, "yes"), (1, "no")])
def test_non_inferiority_is_judged_by_the_interval_at_the_studys_level(sleep, margin, verdict):
    analysis = analyse(sleep, design=SLEEP | {"focal": ["arm"], "margin": margin}, level=0.8)
    found = analysis.findings
    np.testing.assert_allclose(
        found["upper"], found["estimate"] + stats.t.ppf(0.9, found["df"]) * found["se"]
    )
    assert found["non_inferior"].tolist() == [verdict, verdict, ""]
    slope = analysis.tables["fixed_effects"].query("term == 'armb:Days'").iloc[0]
    assert 9 * slope["upper"] == pytest.approx(found["upper"][0])


def test_the_margin_of_a_ratio_is_a_ratio(sleep):
    def verdict(margin):
        design = SLEEP | {"focal": ["arm"], "margin": margin}
        return own(sleep, "log(Reaction) ~ arm + (1 | Subject)", design).findings.iloc[0]

    ends = verdict(2)[["ratio_lower", "ratio_upper"]].to_numpy(float)
    assert [verdict(each)["non_inferior"] for each in np.outer(ends, [0.999, 1.001]).flat] == [
        "yes",
        "no",
        "no",
        "yes",
    ]
    with pytest.raises(MixladderError, match=r"design.margin is -0.2, .* a ratio"):
        verdict(-0.2)


def test_a_predictor_with_150_levels_has_a_few_findings_and_a_joint_test():
    random, subject = np.random.default_rng(2), np.repeat(np.arange(480), 3)
    town = np.where(subject < 450, subject % 150, 7 + subject % 3)
    frame = pd.DataFrame(
        {"id": subject, "t": np.tile(np.arange(3), 480), "town": [f"town{each:03}" for each in town]}
    )
    frame["y"] = random.normal(size=480)[subject] + random.normal(size=len(frame))
    analysis = own(
        frame, "y ~ town * t + (1 | id)", {"outcome": "y", "subject": "id", "time": "t", "focal": ["town"]}
    )
    assert analysis.findings["value"].tolist() == [*["town007", "town008", "town009"] * 2, ""]
    parallel = analysis.tables["finding_tests"].set_index("kind").loc["difference_in_change"]
    assert parallel[["df", "statistic"]].tolist() == pytest.approx(
        [149, analysis.fits["m"].anova.loc["town:t", "statistic"]]
    )


def test_the_same_questions_can_be_put_to_other_rows_and_another_family():
    epil = read("epil")
    analysis = analyse(
        epil, design={"outcome": "y", "subject": "subject", "time": "period", "focal": ["trt"]}
    )
    questions = analysis.record("questions", tuple[Question, ...])
    formula = "y ~ trt * period_t0 + (1 | subject)"
    other = fit(
        formula,
        analysis.data.query("subject != '49'")[["y", "trt", "period_t0", "subject"]],
        family="poisson",
    )
    found = answer(questions, other, analysis)
    np.testing.assert_allclose(found[NUMBERS].head(1), of_terms(other, {"trtprogabide:period_t0": 3}))
    assert found["ratio_name"][0] == "rate ratio"
    np.testing.assert_allclose(
        coefficient_weights(questions, other, analysis) @ other.coefficients, found["estimate"]
    )


def test_what_the_data_cannot_estimate_has_a_note_and_no_numbers(sleep):
    analysis = analyse(sleep.assign(hours=24 * sleep["age"]), models={"m": "Reaction ~ age + hours + Days"})
    assert analysis.findings["note"].tolist() == ["not estimable", "not estimable", ""]
    assert analysis.findings["estimate"].isna().tolist() == [True, True, False]


def test_relative_standing_has_no_average_change_to_report():
    variables = {"score": {"normalise": "english", "within": "year"}}
    design = {
        "outcome": "score",
        "subject": "id",
        "time": "year",
        "clusters": ["school"],
        "focal": ["gender"],
    }
    found = analyse(read("jsp"), variables=variables, design=design, primary="C").findings
    assert (found["note"] != "").tolist() == [False, False, True]


def test_the_trajectories_are_those_of_singer_and_willetts_model_c():
    design = {"outcome": "alcuse", "subject": "id", "time": "age", "focal": ["coa"]}
    ladder = analyse(read("alcohol1_pp"), design=design, method="ml")
    curves = ladder.tables["predictions"].query("predictor == 'coa'")
    expected = [
        start + rate * years for start, rate in ((0.316, 0.293), (1.059, 0.244)) for years in range(3)
    ]
    assert curves["shown"].tolist() == pytest.approx(expected, abs=2e-3)
    written = own(read("alcohol1_pp"), "alcuse ~ coa * age_14 + (age_14 | id)", design, method="ml")
    np.testing.assert_allclose(numbers(written), numbers(ladder), rtol=1e-3)


def test_nothing_is_predicted_or_compared_in_a_cell_that_the_data_left_empty(sleep):
    rows = sleep.query("Days < 3 and not (arm == 'b' and Days == 2)")
    analysis = own(rows, "Reaction ~ arm * factor(Days) + (1 | Subject)", SLEEP | {"focal": ["arm"]})
    assert analysis.findings["at"].tolist() == [1, 1, 1]
    assert analysis.tables["visits"]["mean"].isna().tolist() == [False] * 5 + [True]


def test_a_model_without_a_design_is_drawn_along_its_predictor_with_its_offset(sleep):
    analysis = analyse(
        sleep.assign(extra=100.0), models={"m": "Reaction ~ Days + offset(extra) + (Days | Subject)"}
    )
    line = np.polyfit(sleep["Days"], sleep["Reaction"], 1)  # as in any balanced design
    np.testing.assert_allclose(
        analysis.tables["predictions"]["shown"], np.polyval(line, range(10)), rtol=1e-6
    )
