import dense
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mixladder
from mixladder import MixladderError
from mixladder.syntax.formula import parse_formula, term_label


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b + c", "a b c a:b"),
        ("b:a + a * c", "a c b:a a:c"),
        ("(a + b + c)^2 - a:c", "a b c a:b b:c"),
        ("a / b / c", "a a:b a:b:c"),
        ("a + b %in% a", "a a:b"),
        ("I(x^2) + log(x+1) + I(x/10) + hgc.9", "I(x^2) log(x + 1) I(x/10) hgc.9"),
        ("splines::ns(x, 2) + sin(2*pi*t) + pi", "ns(x, 2) sin(2 * pi * t) pi"),
        ("1 | g", ""),
        ("bs(x,df=4) + offset(n) + (1|g)", "bs(x, df = 4)"),
    ],
)
def test_terms_expand_and_are_spelt_as_in_r(right, terms):
    assert " ".join(map(term_label, parse_formula(f"y ~ {right}").fixed.terms)) == terms


@pytest.mark.parametrize(
    ("right", "intercept"), [("x", True), ("0 + x", False), ("x - 1", False), ("-1 + x", False)]
)
def test_the_intercept_can_be_removed(right, intercept):
    assert parse_formula(f"y ~ {right}").fixed.intercept is intercept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x + (1 | g", "bracket"),
        ("y ~ x + 1 | g", "needs brackets"),
        ("y = x", "=="),
        ("y ~ x + offset(n) - offset(n)", "cannot be subtracted"),
        ("y ~ x - offset(n)", "cannot be subtracted"),
        ("y ~ -offset(n) + x", "cannot be subtracted"),
        ("y ~ x + z - (z + offset(n))", "cannot be subtracted"),
        ("y ~ x - z", "removes nothing"),
        ("y ~ x - (1 | g)", "removes nothing"),
        ("y ~ x:1", "each side"),
        ("y ~ 1 / x", "each side"),
        ("x + z", "needs an outcome"),
        ("y ~ x * (1 | g)", "interaction"),
        ("y ~ my column", "backticks"),
        ("y ~ " + " + ".join(["x"] * 2000), "limit"),
    ],
)
def test_a_malformed_formula_is_explained(text, message):
    with pytest.raises(MixladderError, match=message):
        parse_formula(text)


FRAME = dense.random_study(1, pupils=12)
ATOMS = st.sampled_from(
    ["t", "x", "arm", "pupil", "y", "0", "1", "2", "1e999", "NA", "'a'", "TRUE", "nothing"]
)
OPERATORS = st.sampled_from(["+", "+", "-", "*", ":", "/", "^", "|", "||", "%in%", "==", "<", "&"])
CALLS = st.sampled_from(
    ["", "", "I", "log", "factor", "poly", "bs", "ns", "offset", "scale", "c", "relevel", "cbind", "cut"]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{} {} {}".format, inner, OPERATORS, inner)
        | st.builds(
            lambda name, parts: f"{name}({', '.join(parts)})", CALLS, st.lists(inner, min_size=1, max_size=2)
        )
    ),
    max_leaves=6,
)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.text(max_size=20) | EXPRESSIONS.map("y ~ {}".format) | EXPRESSIONS.map("{} ~ t + (1 | pupil)".format)
)
def test_any_text_gives_a_model_or_a_clear_error(text):
    try:
        assert mixladder.fit(text, FRAME).n == len(FRAME)
    except MixladderError as error:
        assert str(error).endswith((".", "?"))
