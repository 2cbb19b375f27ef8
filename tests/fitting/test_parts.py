"""What a fit offers when it has thresholds, a zero part, a dispersion formula or limits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from mixladder import MixladderError, fit
from mixladder.fitting.profiles import CoefficientProfile, variance_intervals
from mixladder.fitting.solving import fit_design
from mixladder.fitting.storage import StoredModel, read_model, write_model
from mixladder.model.design import build_design

pytestmark = pytest.mark.filterwarnings("error")

WORDS = ["never", "seldom", "often", "always"]


def clinics(seed=1, count=10, patients=6, visits=4):
    rng = np.random.default_rng(seed)
    person = np.arange(rows := count * patients * visits) // visits
    clinic, t = person // patients, np.arange(rows) % visits
    frame = pd.DataFrame({"id": person, "clinic": clinic, "t": t, "arm": np.where(clinic % 2, "b", "a")})
    frame["age"] = rng.normal(size=count * patients)[person]
    eta = 0.3 * t - 0.4 + rng.normal(0, 0.7, count)[clinic] + rng.normal(0, 0.7, count * patients)[person]
    return frame.assign(
        y=eta + rng.normal(0, np.exp(0.2 * t)),
        yes=rng.binomial(1, special.expit(eta)),
        k=rng.poisson(np.exp(eta + 1)) * rng.binomial(1, 0.7, rows),
        grade=np.digitize(eta + rng.logistic(size=rows), [-1, 0.3, 1.5]),
        floor=np.where(t < 2, -1.0, -0.5),
    )


MODELS = {
    "ordinal": ("grade ~ arm + t + (1 | id)", {"family": "ordinal", "link": "probit"}),
    "inflated": ("k ~ arm + t + (1 | id)", {"family": "poisson", "zero_inflation": "~ t"}),
    "hurdle": ("k ~ arm + t + (1 | id)", {"family": "negative_binomial", "hurdle": "~ t + (1 | clinic)"}),
    "spread": ("y ~ arm + t + (1 | id)", {"dispersion": "~ t"}),
    "censored": ("y ~ arm + t + (1 | id)", {"censored": {"below": "floor", "above": 3}}),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    formula, options = MODELS[request.param]
    return fit(formula, clinics(), **options)


def test_a_stored_fit_is_whole(model, tmp_path):
    write_model(tmp_path / "fit.json", StoredModel(name="A", method="ml", ml=model))
    opened = read_model(tmp_path / "fit.json").fit(data=clinics())
    assert opened.usable and opened.summary() == model.summary()
    for table in "fixed", "thresholds", "other_effects", "anova", "random_effects", "residuals":
        pd.testing.assert_frame_equal(getattr(opened, table), getattr(model, table))
    np.testing.assert_array_equal(opened.simulate(2, seed=1), model.simulate(2, seed=1))


def test_a_fit_can_be_sent_to_another_process(model):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).residuals, model.residuals)


def test_the_tables_share_out_the_coefficients(model):
    tables = pd.concat([model.fixed, model.thresholds, model.other_effects])
    np.testing.assert_allclose(tables.estimate, model.all_coefficients[: len(tables)])
    np.testing.assert_allclose(tables.se**2, model.all_covariance.diagonal()[: len(tables)])
    assert list(model.fixed.index) == ["(Intercept)", "armb", "t"][bool(model.categories) :]
    assert not model.not_estimable and not model.notes


def test_its_own_rows_are_predicted_as_new_ones_are(model):
    for random in True, False:
        np.testing.assert_allclose(model.predict(clinics(), random), model.predict(random=random))


def test_a_refit_from_a_warm_start_is_the_fit_from_a_cold_one(model):
    frame = clinics()
    kept = np.flatnonzero(frame.clinic != 3)
    cold = fit_design(build_design(model.parsed, frame.iloc[kept], model.spec), ["ml"])[0]
    for warm in model.refit(rows=kept), model.refit(frame.iloc[kept]):
        assert warm.loglik == pytest.approx(cold.loglik, abs=0.01)
        np.testing.assert_allclose(warm.fixed.estimate / cold.fixed.se, cold.fixed.statistic, atol=0.05)


def test_a_coefficients_profile_ends_where_an_offset_loses_that_much(model):
    weights = np.array(model.terms) == "t"
    upper = CoefficientProfile(model, weights).interval(0.9)[1]
    held = model.refit(
        formula=model.formula.replace("+ t", f"+ offset({upper} * t)"),
        quadrature_points=model.quadrature_points,
    )
    assert held.rows_digest == model.rows_digest
    assert held.deviance - model.deviance == pytest.approx(stats.chi2.ppf(0.9, 1), abs=5e-3)


def test_each_variance_has_a_profile_interval_around_it(model):
    (lower, upper), estimates = variance_intervals(model).T, model.variance_components.sd_or_correlation
    assert (lower <= estimates).all() and (estimates < upper).all()


def test_limits_that_no_value_reaches_give_the_gaussian_fit_and_its_profiles():
    plain = fit("y ~ t + (1 | id)", clinics(), "ml")
    censored = plain.refit(censored={"below": -99})
    assert not censored.is_linear and censored.loglik == pytest.approx(plain.loglik, abs=1e-6)
    np.testing.assert_allclose(variance_intervals(censored, 0.8), variance_intervals(plain, 0.8), rtol=2e-3)


def test_a_dispersion_formula_of_labels_is_variance_by():
    by, formula = (
        fit("y ~ t + (1 | id)", clinics(), "ml", **own)
        for own in ({"variance_by": "arm"}, {"dispersion": "~ arm"})
    )
    assert formula.loglik == pytest.approx(by.loglik, abs=1e-6)
    assert formula.residual_variance == pytest.approx(by.residual_variance, rel=1e-3)
    assert not formula.is_linear and formula.method == "ml"


def test_category_probabilities_are_those_of_the_cumulative_model():
    frame = clinics()
    frame["answer"] = pd.Categorical.from_codes(frame.grade, WORDS, ordered=True)
    result, new = fit("answer ~ t + (1 | id)", frame), pd.DataFrame({"t": [0, 3, None]})
    cumulative = special.expit(result.thresholds.estimate.to_numpy() - new.to_numpy() * result.coefficients)
    chances = result.probabilities(new)
    assert list(chances) == WORDS and result.thresholds.index[0] == "never|seldom"
    np.testing.assert_allclose(chances.cumsum(axis=1).iloc[:, :-1], cumulative)
    np.testing.assert_allclose(result.predict(new), chances @ [1, 2, 3, 4])


def test_the_mean_of_a_hurdle_model_counts_its_zeros():
    frame = clinics()
    result = fit("k ~ arm", frame, family="poisson", hurdle="~ arm")
    np.testing.assert_allclose(result.predict(), frame.groupby("arm").k.transform("mean"), rtol=1e-4)


def test_an_empty_category_is_left_out_and_named():
    frame = clinics()
    frame["answer"] = pd.Categorical(
        np.array(WORDS)[frame.grade], [*WORDS[:2], "sometimes", *WORDS[2:]], ordered=True
    )
    result = fit("answer ~ t", frame)
    assert "sometimes" in result.notes[0]
    assert result.loglik == pytest.approx(fit("grade ~ t", frame, family="ordinal").loglik)
    assert result.refit(outcome=frame.grade.clip(1)).categories == tuple(WORDS[1:])


@pytest.mark.parametrize(
    "outcome", ["text", 'factor(word, levels = c("never", "seldom", "often", "always"))', "I(grade * 5 - 20)"]
)
def test_categories_are_ordered_by_their_numbers_or_as_listed(outcome):
    frame = clinics()
    frame = frame.assign(text=(frame.grade + 8).astype(str), word=np.array(WORDS)[frame.grade])
    found, expected = (fit(f"{each} ~ t", frame, family="ordinal") for each in (outcome, "grade"))
    np.testing.assert_allclose(found.all_coefficients, expected.all_coefficients)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("yes ~ arm + age + t + (1 | clinic)", [8, 8, 228, 228]),
        ("yes ~ arm + age + t + (1 | clinic/id)", [8, 8, 49, 179]),
        ("yes ~ arm * t + age + (t | clinic)", [8, 8, 8, 227, 8]),
        ("yes ~ arm + t", [np.inf] * 3),
        ("yes ~ arm + (1 | arm)", [238, 238]),
    ],
)
def test_degrees_of_freedom_come_from_the_level_at_which_a_term_varies(formula, expected):
    result = fit(formula, clinics(), quadrature_points=1)
    assert list(result.fixed.df) == expected
    assert list(result.anova.denominator_df) == expected[1:]
    arm = result.fixed.loc["armb"]
    assert (
        arm.p
        == pytest.approx(2 * stats.t.sf(abs(arm.statistic), arm.df))
        == pytest.approx(result.anova.p["arm"])
    )


def test_they_belong_to_the_contrast_and_not_to_its_coding():
    for formula, weights in (
        ("arm * t", [[0, 1, 0, 2], [0, 0, 0, 1]]),
        ("0 + arm + arm:t", [[-1, 1, -2, 2], [0, 0, -1, 1]]),
    ):
        found = fit(f"yes ~ {formula} + (1 | clinic)", clinics()).test(weights, level=0.9)
        assert list(found.df) == [8, 228]
        np.testing.assert_allclose(found.upper - found.estimate, stats.t.ppf(0.95, found.df) * found.se)


def test_they_do_not_depend_on_how_trials_are_gathered_in_rows():
    frame = clinics()
    gathered = frame.groupby(["clinic", "arm", "t"], as_index=False).yes.agg(["sum", "size"])
    found = fit("cbind(sum, size - sum) ~ arm + t + (1 | clinic)", gathered)
    np.testing.assert_allclose(found.fixed, fit("yes ~ arm + t + (1 | clinic)", frame).fixed, rtol=1e-3)


def test_a_fit_under_a_coarser_approximation_is_not_said_to_be_valid():
    frame = clinics()
    frame = pd.concat([frame.assign(site=site, id=frame.id + 100 * site) for site in range(3)])
    default, laplace = (fit("yes ~ t + (1 | site) + (1 | id)", frame, quadrature_points=n) for n in (None, 1))
    assert (default.status, laplace.status) == ("singular", "singular")
    assert "still valid" in default.explanation and "still valid" not in laplace.explanation
    assert default.loglik == pytest.approx(fit("yes ~ t + (1 | id)", frame).loglik, abs=0.02)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("I(t > 1) ~ t + (1 | id)", {}, "for some values of t the outcome is always the same"),
        ("I(age > 0) ~ t + (1 | id)", {}, "never changes within one id"),
        ("I((age > 0) != (id + t == 0)) ~ t + (1 | id)", {}, "all but determined within one id"),
        (
            "I(grade * (arm == 'a')) ~ arm + (1 | id)",
            {"family": "ordinal"},
            "armb the outcome is always the same",
        ),
        (
            "I(k * (arm == 'a')) ~ t + (1 | id)",
            {"family": "poisson", "hurdle": "~ arm"},
            "armb the outcome is always zero",
        ),
        (
            "I(y - 99 * (arm == 'b')) ~ arm + (1 | id)",
            {"censored": {"below": -9}},
            "armb the outcome is always at its limit",
        ),
        (
            "I(k * (arm == 'a')) ~ arm + (1 | id)",
            {"family": "poisson", "zero_inflation": "~ 1"},
            "armb the outcome is always zero",
        ),
    ],
)
def test_separation_is_named(formula, options, words):
    result = fit(formula, clinics(), **options)
    assert not result.usable and "separation" in result.explanation and words in result.explanation
    assert "separation" in result.summary() and len(result.anova)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("word ~ t", {"family": "ordinal"}, "order of word's categories"),
        ("y ~ t", {"family": "ordinal"}, "allows 100 categories"),
        ("grade ~ 0 + arm", {"family": "ordinal"}, "stand for its intercept"),
        ("I(0 * k) ~ t", {"family": "ordinal"}, "same in every row"),
        ("I(0 * k) ~ 0 + t", {"family": "poisson", "hurdle": "~ 1"}, "same in every row"),
        ("I(k + 1) ~ t", {"family": "poisson", "hurdle": "~ 1"}, "never zero"),
        ("yes ~ t", {"family": "beta_binomial"}, "single yes or no"),
        ("yes ~ t", {"zero_inflation": "~ 1"}, "single yes or no"),
        ("cbind(k, 3) ~ t", {"family": "poisson"}, "with the binomial family"),
        ("y ~ t", {"censored": {"below": 99}}, "none is known"),
        ("y ~ t", {"censored": {"below": "floor", "above": -0.7}}, "not under its upper"),
        ("y ~ t", {"censored": {"below": "arm"}}, "arm as a limit"),
        ("y ~ t", {"dispersion": "~ tt"}, '"tt"'),
        ("y ~ (1 | id)", {"dispersion": "~ t", "residuals": "ar1", "time": "t"}, "plain Gaussian"),
        ("y ~ t", {"dispersion": "~ t", "degrees_of_freedom": "kenward_roger"}, "Kenward"),
    ],
)
def test_what_cannot_be_fitted_is_named(formula, options, message):
    frame = clinics()
    with pytest.raises(MixladderError, match=message):
        fit(formula, frame.assign(word=np.array(WORDS)[frame.grade]), **options)


@pytest.mark.parametrize(
    ("formula", "options", "status", "words"),
    [
        ("narrow ~ t", {"family": "poisson", "zero_inflation": "~ 1"}, "singular", "no more zeros than"),
        (
            "narrow ~ t",
            {"family": "negative_binomial", "dispersion": "~ arm"},
            "singular",
            "than a poisson one",
        ),
        ("narrow ~ t", {"family": "negative_binomial"}, "converged", "than a poisson one"),
        ("I(y * (arm == 'a')) ~ arm", {"dispersion": "~ arm"}, "not_converged", "fits the outcome exactly"),
        ("I(t + 1) ~ log(t + 1)", {"family": "gamma"}, "not_converged", "fits the outcome exactly"),
    ],
)
def test_a_part_that_is_estimated_at_its_limit_is_named(formula, options, status, words):
    frame = clinics()
    result = fit(
        formula, frame.assign(narrow=np.random.default_rng(1).binomial(4, 0.4, len(frame))), **options
    )
    assert result.status == status and words in result.summary()


def test_holding_a_coefficient_at_its_estimate_loses_nothing():
    result = fit("y ~ arm + t + (1 | id)", clinics(), "ml")
    held = fit_design(result.design.constrained(np.array([0, 0, 2]), 2 * result.fixed.estimate["t"]), ["ml"])[
        0
    ]
    assert held.terms == ("(Intercept)", "armb") and held.loglik == pytest.approx(result.loglik, abs=1e-7)


def test_a_predictor_with_many_levels_is_fitted_and_tested():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"id": np.arange(1920) // 4, "y": rng.normal(size=1920)})
    frame = frame.assign(place="p" + (frame.id % 160).astype(str), y=frame.y + rng.normal(size=480)[frame.id])
    means = frame.groupby("id").agg({"y": "mean", "place": "first"})
    expected = stats.f_oneway(*(rows for _, rows in means.groupby("place").y))
    found = fit("y ~ place + (1 | id)", frame).anova.loc["place"]
    assert list(found) == pytest.approx([expected.statistic, 159, 320, expected.pvalue], rel=1e-3)
