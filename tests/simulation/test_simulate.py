import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special

from mixladder import MixladderError
from mixladder.simulation.api import simulate

WAVES = np.array([0.0, 1, 2, 5])
APART, LAGS = np.abs(WAVES - WAVES[:, None]), linalg.toeplitz(range(4))
FLAT = {"fixed": {"(Intercept)": 0}, "groups": {"id": 30_000}, "waves": {"t": WAVES}}
ARM = {"arm": {"levels": ["placebo", "drug"], "per": "id"}}
TRIAL = {
    "formula": "y ~ arm * t + (t | id)",
    "groups": {"id": 40},
    "waves": {"t": range(4)},
    "predictors": ARM,
    "fixed": {"(Intercept)": 1, "armdrug": 0, "t": 1, "t:armdrug": 0.5},
    "random": {"id": {"sd": [2, 1]}},
    "sigma": 1,
}


def by_wave(frame):
    return frame.pivot(index="id", columns="t", values="y").cov().to_numpy()


def test_a_plain_regression_has_its_stated_line_and_spread():
    predictors = {"x": {"mean": 3, "sd": 2}, "u": {"uniform": [0, 6]}, "z": {"expression": "x + u"}}
    frame = simulate("y ~ x", rows=50_000, predictors=predictors, fixed={"(Intercept)": 1, "x": -2}, sigma=3)
    noise = frame.y - 1 + 2 * frame.x
    found = [noise.mean(), noise.std(), noise.corr(frame.x), frame.x.mean(), frame.x.std(), frame.u.mean()]
    assert found == pytest.approx([0, 3, 0, 3, 2, 3], abs=0.05)
    assert frame.z.equals(frame.x + frame.u)


def test_random_slopes_give_the_textbook_covariance():
    random = {"id": {"sd": {"t": 0.2, "(Intercept)": 1}, "correlation": -0.5}}
    z = np.column_stack([np.ones(4), WAVES])
    expected = z @ [[1, -0.1], [-0.1, 0.04]] @ z.T + 0.25 * np.eye(4)
    assert by_wave(simulate("y ~ (t | id)", **FLAT, random=random, sigma=0.5)) == pytest.approx(
        expected, abs=0.04
    )


@pytest.mark.parametrize(
    ("residuals", "correlation", "expected"),
    [
        ("ar1", -0.6, (-0.6) ** LAGS),
        ("car1", 0.7, 0.7**APART),
        ("compound", 0.4, np.where(LAGS, 0.4, 1)),
        ("toeplitz", [0.5, 0.4, 0.1], linalg.toeplitz([1, 0.5, 0.4, 0.1])),
        (
            "unstructured",
            [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
            [[1, 0.1, 0.2, 0.4], [0.1, 1, 0.3, 0.5], [0.2, 0.3, 1, 0.6], [0.4, 0.5, 0.6, 1]],
        ),
    ],
)
def test_each_residual_structure_gives_its_covariance(residuals, correlation, expected):
    sigma = [0.6, 0.8, 1, 1.2]
    keys = {"residuals": residuals, "correlation": correlation, "variance_by": "t", "sigma": sigma}
    found = by_wave(simulate("y ~ 1", **FLAT, **keys, dropout=0.05))
    assert found == pytest.approx(expected * np.outer(sigma, sigma), abs=0.04)


def test_car1_is_stated_for_one_unit_of_time():
    frame = simulate(
        "y ~ 1", **FLAT | {"waves": {"t": [0, 3, 6]}}, residuals="car1", correlation=0.8, sigma=1
    )
    assert by_wave(frame)[0, 1] == pytest.approx(0.8**3, abs=0.03)


def test_unstructured_residuals_can_also_differ_by_arm():
    keys = {"residuals": "unstructured", "correlation": 0.3, "variance_by": "arm", "sigma_ratios": [1, 3]}
    frame = simulate("y ~ 1", **FLAT | {"waves": {"t": [0, 1]}}, predictors=ARM, sigma=[1, 2], **keys)
    assert frame.groupby(["arm", "t"]).y.std().to_numpy() == pytest.approx([1, 2, 3, 6], rel=0.03)


def test_counts_and_trials_have_their_means_and_variances():
    plain = {"rows": 100_000, "fixed": {"(Intercept)": 0.5}, "predictors": {"days": {"values": 4}}}
    mean, chance = 4 * np.exp(0.5), special.expit(0.5)
    for keys, variance in (
        ({"family": "poisson"}, mean),
        ({"family": "negative_binomial", "size": 2}, mean + mean**2 / 2),
    ):
        y = simulate("y ~ offset(log(days))", **plain, **keys).y
        assert [y.mean(), y.var()] == pytest.approx([mean, variance], rel=0.03)
    assert simulate("y ~ 1", **plain, family="binomial").y.mean() == pytest.approx(chance, abs=0.01)
    frame = simulate("cbind(hit, miss) ~ 1", **plain, trials="days + 1")
    assert (frame.hit + frame.miss == 5).all()
    assert frame.hit.mean() == pytest.approx(5 * chance, abs=0.02)


def test_nested_and_crossed_groups_have_their_own_effects_and_predictors():
    frame = simulate(
        "y ~ (1 | school/pupil) + (1 | item)",
        groups={"school": 600, "pupil": 2},
        crossed={"item": 300},
        predictors={
            "kind": {"levels": ["b", "a"], "shares": [2, 1], "per": "school"},
            "length": {"sd": 1, "per": "item"},
        },
        fixed={"(Intercept)": 0},
        random={"school": 3, "pupil": 1, "item": 2},
        sigma=0.1,
    )
    assert len(frame) == len(frame.drop_duplicates(["pupil", "item"])) == 600 * 2 * 300
    assert frame.groupby("school").kind.first().value_counts(sort=False).to_dict() == {"b": 400, "a": 200}
    assert frame.groupby("item").length.nunique().eq(1).all() and frame.length.nunique() == 300
    pupils = frame.groupby(["school", "pupil"]).y.mean().groupby("school")
    found = [pupils.mean().std(), pupils.var().mean() ** 0.5, frame.groupby("item").y.mean().std()]
    assert found == pytest.approx([9.5**0.5, 1, 2], rel=0.12)


def test_dropouts_leave_at_the_stated_rate_and_never_return():
    frame = simulate("y ~ 1", **FLAT, sigma=1, dropout=0.2)
    assert frame.groupby("t").size().to_numpy() / 30_000 == pytest.approx(0.8 ** np.arange(4), abs=0.01)
    assert (frame.t == WAVES[frame.groupby("id").cumcount()]).all()


def test_the_seed_alone_decides_the_data():
    pd.testing.assert_frame_equal(simulate(**TRIAL, seed=3), simulate(**TRIAL, seed=np.int64(3)))
    assert not simulate(**TRIAL, seed=3).y.equals(simulate(**TRIAL, seed=4).y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": {"(Intercept)": 1, "arm": 1}}, 'names "arm".*Did you mean "armdrug"'),
        ({"fixed": {"(Intercept)": 1, "t": 1}}, 'needs a value for "armdrug" and "armdrug:t"'),
        ({"random": {}}, 'random needs a value for "id"'),
        ({"random": {"id": 2}}, r"random.id.sd needs 2 values \(\(Intercept\); t\)"),
        ({"formula": "y ~ arm * week"}, '"week", which is not a column'),
        ({"formula": "log(y) ~ t"}, "must be a name or cbind"),
        ({"formula": "arm ~ t"}, 'second column called "arm"'),
        ({"formula": "y ~ t + I(2 * t)"}, "cannot be told from the other terms"),
        ({"predictors": {"arm": {"levels": ["a", "b"]}}}, 'needs "per"'),
        ({"predictors": {"arm": {"per": "id"}}}, "exactly one of"),
        ({"sigma": None}, 'needs "sigma"'),
        ({"sigma": [1, 2]}, "sigma needs 1 value"),
        ({"family": "poisson"}, "sigma goes only with the gaussian"),
        ({"family": "poisson", "sigma": None, "fixed": TRIAL["fixed"] | {"t": 40}}, "as logarithms"),
        ({"residuals": "compound", "correlation": -0.5}, "cannot hold"),
        ({"residuals": "toeplitz", "correlation": [0.9, -0.9, 0]}, "cannot hold"),
        ({"groups": {"id": 10**9}}, "the limit is 5,000,000"),
    ],
)
def test_a_wrong_simulation_is_refused_by_name(changes, message):
    with pytest.raises(MixladderError, match=message):
        simulate(**TRIAL | changes)
