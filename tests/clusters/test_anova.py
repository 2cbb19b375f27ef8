import numpy as np
import pandas as pd
import pytest
from datasets import reference

from mixladder.clusters.anova import analyses_of_variance
from mixladder.clusters.pairwise import MOST_LISTED, pairwise
from mixladder.errors import MixladderError

R = reference("inference")["hsb7"]


def uneven(seed, clusters=25):
    """Clusters of one row upwards, in some of which a predictor is constant."""
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(clusters), rng.integers(1, 12, clusters))
    x = np.where(g % 5 == 0, 0.1 * g, rng.normal(size=len(g)))
    frame = pd.DataFrame({"g": g, "x": x, "kind": rng.choice(list("abc"), len(g)), "w": np.sin(g)})
    return frame.assign(y=x + 2 * rng.normal(size=clusters)[g] + rng.normal(size=len(g)))


@pytest.mark.parametrize("analysis", ["anova", "ancova"])
def test_the_tables_are_those_of_r(academic_schools, analysis):
    table = analyses_of_variance(academic_schools, "MathAch", "School", ["SES"]).loc[analysis]
    expected = pd.DataFrame(R[analysis]).drop(columns="term").to_numpy(dtype=float)
    np.testing.assert_allclose(table.drop(columns="term").to_numpy(dtype=float), expected, rtol=1e-7)


def test_separate_slopes_are_tested_as_in_r(academic_schools):
    table = analyses_of_variance(academic_schools, "MathAch", "School", ["SES"]).loc["separate_slopes"]
    slopes, residual, [expected] = table.iloc[-2], table.iloc[-1], R["ancova_interaction"]
    found = [residual["df"], residual["sum_of_squares"], *slopes[["df", "sum_of_squares", "statistic", "p"]]]
    assert found == pytest.approx(list(expected.values())[1:], rel=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_absorbing_the_clusters_equals_a_column_for_each(seed):
    frame = uneven(seed)
    dummies = pd.get_dummies(frame["g"]).to_numpy(float)
    x = np.column_stack([frame[["x", "w"]], frame["kind"] == "b", frame["kind"] == "c"]).astype(float)
    slopes = (dummies[:, :, None] * x[:, None]).reshape(len(x), -1)
    left = []
    for columns in ([], [x], [x, dummies], [dummies, slopes]):
        matrix = np.column_stack([np.ones(len(x)), *columns])
        solution, _, rank, _ = np.linalg.lstsq(matrix, frame["y"], rcond=1e-10)
        left.append((len(x) - rank, ((frame["y"] - matrix @ solution) ** 2).sum()))
    rescaled = frame.assign(x=1e4 * frame["x"] + 1e6, y=frame["y"] + 1e4)
    table = analyses_of_variance(rescaled, "y", "g", ["x", "w", "kind"]).loc["separate_slopes"]
    expected = -np.diff([*left, (0, 0)], axis=0)
    np.testing.assert_allclose(table[["df", "sum_of_squares"]], expected, rtol=1e-6)


def test_clusters_of_two_leave_no_test_of_separate_slopes():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"g": np.arange(40) // 2, "x": rng.normal(size=40), "y": rng.normal(size=40)})
    table = analyses_of_variance(frame, "y", "g", ["x"])
    assert table.loc["separate_slopes", "p"].isna().all() and table.loc["ancova", "p"].notna().sum() == 2


def test_clusters_of_one_row_each_are_refused():
    with pytest.raises(MixladderError, match="does not vary within any g"):
        analyses_of_variance(pd.DataFrame({"g": range(5), "y": [1.0, 3, 2, 5, 4]}), "y", "g")


@pytest.mark.parametrize("method", ["holm", "bonferroni"])
def test_pairwise_tests_are_those_of_r(academic_schools, method):
    comparisons = pairwise(academic_schools, "MathAch", "School")
    expected = {(row["school"], row["other"]): row["p"] for row in R[f"pairwise_{method}"]}
    found = comparisons.table().set_index(["cluster", "other"])[f"p_{method}"].to_dict()
    assert found == pytest.approx(expected, rel=1e-7)
    assert getattr(comparisons.counts(), method) == sum(p < 0.05 for p in expected.values())


@pytest.mark.parametrize("seed", range(5))
def test_counting_pairs_agrees_with_listing_them(seed):
    comparisons = pairwise(uneven(seed, clusters=120), "y", "g")
    table, counts = comparisons.table(), comparisons.counts()
    assert counts.holm == (table["p_holm"] < 0.05).sum() > counts.bonferroni
    assert (counts.total, counts.bonferroni) == (len(table), (table["p_bonferroni"] < 0.05).sum())


def test_too_many_pairs_are_counted_but_not_listed():
    comparisons = pairwise(uneven(0, clusters=MOST_LISTED + 1), "y", "g")
    assert comparisons.counts().total == MOST_LISTED * (MOST_LISTED + 1) / 2
    with pytest.raises(MixladderError, match="too many to list"):
        comparisons.table()
