import numpy as np
import pandas as pd
import pytest
from datasets import reference

from mixladder import MixladderError, fit
from mixladder.syntax.evaluate import evaluate, evaluate_term, holds
from mixladder.syntax.parser import parse

TABLE = pd.DataFrame(
    {"n": [1, 2, np.nan, 4], "site": ["a", "b", "a", None], "id": pd.Categorical(["7", "10", "7", "2"])}
)


@pytest.mark.parametrize(
    ("text", "value"), [("-2^2", -4), ("2^3^2", 512), ("7 %% 4 * 2", 6), ("1 - 2 - 3", -4)]
)
def test_precedence_is_that_of_r(text, value):
    assert evaluate(parse(text), TABLE)[0] == value


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("n < 3 & site %in% c('a', 'z')", [0]),
        ("n != 1", [1, 3]),
        ("!n == 1 | site == 'a'", [0, 1, 2, 3]),
        ("site != 'a'", [1]),
        ("id == 7", [0, 2]),
        ("id < 8", [0, 2, 3]),
        ("n %in% 2:4", [1, 3]),
        ("is.na(n)", [2]),
        ("ifelse(n > 1, site, 'b') == 'b'", [0, 1]),
    ],
)
def test_conditions_treat_gaps_and_labels_as_users_expect(text, rows):
    assert np.flatnonzero(holds(parse(text), TABLE)).tolist() == rows


@pytest.mark.parametrize("text", ["__import__('os')", "eval('1')", "site + 1", "n + 1", "site == a"])
def test_what_is_not_a_condition_on_the_table_is_refused(text):
    with pytest.raises(MixladderError):
        holds(parse(text), TABLE)


@pytest.mark.parametrize("call", reference("bases")["bases"])
def test_bases_equal_those_of_r_on_old_and_new_values(call):
    expected, learnt = reference("bases"), {}
    for values in ("x", "new"):
        basis = evaluate_term(parse(call), pd.DataFrame({"x": expected[values]}), learnt)
        np.testing.assert_allclose(basis, expected["bases"][call][f"at_{values}"], atol=1e-8)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("cut(n, 2)", ["(0.997,2.5]", "(0.997,2.5]", "(2.5,4]"]),
        ("cut(n, c(-Inf, 2, Inf), right = FALSE)", ["[-Inf,2)", "[2,Inf)", "[2,Inf)"]),
    ],
)
def test_intervals_are_named_as_in_r(text, labels):
    assert evaluate(parse(text), TABLE).dropna().tolist() == labels


def test_pi_is_the_number_inside_an_angle():
    assert evaluate(parse("cos(pi * n)"), TABLE).dropna().tolist() == pytest.approx([-1, 1, 1])


@pytest.mark.parametrize("kind", ["category", "datetime64[s]"])
def test_dates_are_compared_with_a_quoted_date_and_never_with_a_subtraction(kind):
    table = pd.DataFrame({"date": pd.Series(["2020-01-25", "2020-02-11", None]).astype(kind)})
    assert evaluate(parse("date > '2020-02-10'"), table).tolist() == [False, True, pd.NA]
    with pytest.raises(MixladderError, match="between quotes"):
        evaluate(parse("date > 2020-02-10"), table)


@pytest.mark.parametrize("stored", ["str", "category", "datetime64[s]"])
def test_dates_as_numbers_are_the_days_since_1970(stored):
    dates = pd.Series(["2020-01-31 00:00:00", None, "1969-12-31 12:00:00"]).astype(stored)
    days = evaluate(parse("as.numeric(date)"), pd.DataFrame({"date": dates}))
    np.testing.assert_array_equal(days, [50 * 365 + 12 + 30, np.nan, -0.5])


@pytest.mark.parametrize("seed", range(5))
def test_an_interaction_has_a_level_for_each_combination_whatever_its_labels(seed):
    labels = np.random.default_rng(seed).choice(["x", "x.y", "y.z", "z", "y", ".", "x\\", "x\\.y"], (200, 3))
    table, learnt, node = pd.DataFrame(labels, columns=list("abc")), {}, parse("interaction(a, b, c)")
    levels = evaluate(node, table, learnt)
    assert levels.nunique() == len(table.drop_duplicates())
    assert evaluate(node, table[:2], learnt).tolist() == levels[:2].tolist()


def test_an_interaction_is_spelt_as_in_r_where_that_is_unambiguous():
    assert evaluate(parse("interaction(n / 2, site)"), TABLE).dropna().tolist() == ["0.5.a", "1.b"]


@pytest.mark.parametrize("term", ["{}", "(1 | {})"])
def test_dots_in_labels_merge_no_cells_of_a_model(term):
    cells = [("x.y", "z"), ("x", "y.z"), ("p", "q")] * 8
    table = pd.DataFrame(cells, columns=["a", "b"]).assign(y=np.tile([0, 5, 9], 8) + np.sin(np.arange(24)))
    table["cell"] = table["a"] + "/" + table["b"]
    fits = [fit(f"y ~ {term.format(cell)}", table, method="ml") for cell in ("interaction(a, b)", "cell")]
    assert fits[0].loglik == pytest.approx(fits[1].loglik)
