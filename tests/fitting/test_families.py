import dense
import numpy as np
import pandas as pd
import pytest
from datasets import read, reference
from scipy import integrate, optimize, special, stats

from mixladder import MixladderError, fit

CATEGORICAL = {"cbpp": ["period"], "epil": [], "grouseticks": ["YEAR"]}


@pytest.mark.parametrize(("study", "model"), [(s, m) for s in CATEGORICAL for m in reference(s)["models"]])
def test_a_fit_agrees_with_glmmtmb_or_lme4(study, model):
    expected, frame = (
        reference(study)["models"][model],
        read(study).astype(dict.fromkeys(CATEGORICAL[study], "category")),
    )
    family = expected["family"].replace("nbinom2", "negative_binomial")
    result = fit(expected["formula"], frame, family=family, quadrature_points=expected["quadrature_points"])
    assert (result.status, result.method) == ("converged", "ml")
    for row in expected["fixed"]:
        assert result.fixed.estimate[row["term"]] == pytest.approx(row["estimate"], abs=0.01 * row["se"])
        assert result.fixed.se[row["term"]] == pytest.approx(row["se"], rel=0.02)
    variances = result.variance_components.query("term2.isna()").set_index(["group", "term"]).variance
    if expected["by"] == "lme4":
        assert variances.iloc[0] == pytest.approx(expected["random"][0]["variance"], rel=0.01)
        return
    assert (result.n, result.parameters) == (expected["n"], expected["parameters"])
    assert result.loglik == pytest.approx(expected["loglik"], abs=0.01)
    assert result.dispersion == pytest.approx(expected["dispersion"], rel=0.01)
    for group, terms in expected["random_sd"].items():
        for term, sd in terms.items():
            assert variances[group, term] == pytest.approx(sd**2, rel=0.01)


def outcomes(seed, pupils=110):
    frame, rng = dense.random_study(seed, pupils), np.random.default_rng(seed)
    eta = (frame.y - frame.y.mean()) / 2
    return frame.assign(
        binomial=rng.binomial(1, special.expit(eta)),
        poisson=rng.poisson(np.exp(eta)),
        negative_binomial=rng.negative_binomial(2, 2 / (2 + np.exp(eta))),
    )


FAMILIES = ["binomial", "poisson", "negative_binomial"]


def density(result, y, eta):
    if result.family == "negative_binomial":
        return stats.nbinom.logpmf(
            y, result.dispersion, result.dispersion / (result.dispersion + np.exp(eta))
        )
    return (
        stats.poisson.logpmf(y, np.exp(eta))
        if result.family == "poisson"
        else stats.bernoulli.logpmf(y, special.expit(eta))
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_quadrature_gives_the_integral_and_the_modes_are_its_peaks(family):
    result = fit(f"{family} ~ t + (1 | room)", outcomes(3), family=family, quadrature_points=25)
    design, sd, grid = (
        result.design,
        result.variance_components.sd_or_correlation[0],
        np.linspace(-8, 8, 2001),
    )
    total = 0.0
    for level, mode in enumerate(result.random_effects.estimate):
        rows = design.groupings[0].codes == level

        def joint(b, rows=rows):
            return density(result, design.y[rows], result.linear_predictor[rows] + b[..., None]).sum(
                axis=-1
            ) + stats.norm.logpdf(b, 0, sd)

        total += np.log(integrate.simpson(np.exp(joint(grid)), x=grid))
        assert mode == pytest.approx(optimize.minimize_scalar(lambda b: -joint(np.array(b))).x, abs=1e-5)
    assert result.loglik == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize("values", [(0, 1), ("no", "yes"), (False, True), (1, 2)])
def test_two_values_are_binomial_by_quadrature_and_the_event_is_named(values):
    frame = outcomes(4)
    result = fit("answer ~ t + (1 | pupil)", frame.assign(answer=np.array(values)[frame.binomial]))
    assert result.family == "binomial" and result.quadrature_points > 1
    assert result.event.lower() == str(values[1]).lower()
    assert f'"{result.event}" as the event' in result.notes[0]
    assert result.loglik == pytest.approx(
        fit("cbind(binomial, 1 - binomial) ~ t + (1 | pupil)", frame).loglik
    )


def test_laplace_on_two_values_says_what_it_risks():
    assert (
        "Laplace"
        in fit("binomial ~ t + (1 | pupil) + (1 | room)", outcomes(4), quadrature_points=1).notes[-1]
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_without_groups_it_is_the_generalised_linear_model(family):
    import statsmodels.formula.api as statsmodels

    frame = outcomes(5)
    model = {
        "binomial": statsmodels.logit,
        "poisson": statsmodels.poisson,
        "negative_binomial": statsmodels.negativebinomial,
    }
    expected = model[family](f"{family} ~ t + x", frame, offset=frame.day / 5).fit(
        disp=False, method="newton"
    )
    result = fit(f"{family} ~ t + x + offset(day / 5)", frame, family=family)
    assert result.loglik == pytest.approx(expected.llf, abs=1e-6)
    np.testing.assert_allclose(
        result.fixed[["estimate", "se"]].T, [expected.params[:3], expected.bse[:3]], rtol=1e-3
    )


def test_counts_with_no_excess_spread_give_the_poisson_fit():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"id": np.repeat(range(60), 5), "k": rng.binomial(12, np.repeat(rng.uniform(0.2, 0.8, 60), 5))}
    )
    result = fit("k ~ (1 | id)", frame, family="negative_binomial")
    assert result.usable
    assert result.loglik == pytest.approx(fit("k ~ (1 | id)", frame, family="poisson").loglik, abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_separation_names_the_term(family):
    frame = outcomes(6)
    frame.loc[frame.arm == "c", family] = 0
    result = fit(f"{family} ~ t + arm + (1 | pupil)", frame, family=family)
    assert result.status == "not_converged"
    assert "separation: for some values of armc the" in result.explanation


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("I(poisson - 1) ~ t", {"family": "poisson"}, "is negative in"),
        ("I(poisson / 2) ~ t", {"family": "negative_binomial"}, "not a whole number"),
        ("poisson ~ t + offset(1000 * x)", {"family": "poisson"}, "its logarithm"),
        ("poisson ~ t", {"family": "binomial"}, "cbind"),
        ("poisson ~ t", {"family": "poison"}, 'Did you mean "poisson"'),
        ("binomial ~ (1 | pupil)", {"quadrature_points": 0}, "from 1 to"),
        ("binomial ~ (1 | pupil)", {"residuals": "compound"}, "Gaussian"),
    ],
)
def test_what_a_family_cannot_have_is_named(formula, options, message):
    with pytest.raises(MixladderError, match=message):
        fit(formula, outcomes(7), **options)


def test_very_large_counts_converge():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"id": np.repeat(range(80), 6), "t": np.tile(range(6), 80)})
    effects = rng.normal(0, [2, 0.3], (80, 2))[frame.id]
    frame["k"] = rng.poisson(np.exp(13 + effects[:, 0] + effects[:, 1] * frame.t))
    result = fit("k ~ t + (t | id)", frame, family="poisson")
    assert result.status == "converged"
    # Such counts show each subject's line all but exactly.
    np.testing.assert_allclose(result.coefficients, effects.mean(axis=0) + np.array([13, 0]), atol=2e-3)
    np.testing.assert_allclose(result.fixed.se, effects.std(axis=0) / np.sqrt(80), rtol=0.01)


def test_an_exposure_without_its_logarithm_is_not_taken_for_separation():
    generator = np.random.default_rng(1)
    frame = pd.DataFrame({"id": np.arange(300) // 5, "days": generator.integers(30, 180, 300)})
    frame["y"] = generator.poisson(frame.days / 40)
    result = fit("y ~ offset(days) + (1 | id)", frame, family="poisson")
    assert not result.usable and "offset(log(weeks))" in result.explanation
