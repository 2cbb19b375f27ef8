import math

import pytest

from mixladder.wording.numbers import count, estimate_and_interval, exact, number, p_value, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.57916, "0.579"),
        (-251.405, "−251"),
        (0.99996, "1.00"),
        (12345.6, "12,346"),
        (0.0, "0"),
        (1.234e-7, "1.23e−07"),
        (math.nan, "–"),
        (-math.inf, "−∞"),
    ],
)
def test_a_number_shows_three_digits(value, text):
    assert number(value) == text


def test_rounding_never_gives_minus_zero():
    assert number(-0.001, 2) == "0.00"
    assert number(-0.001, 2, signed=True) == "+0.00"


def test_an_estimate_is_rounded_by_the_width_of_its_interval():
    assert estimate_and_interval(2014.3141, 2014.2012, 2014.4271) == ("2,014.31", "2,014.20 to 2,014.43")
    assert estimate_and_interval(0.00001, -1.5, 1.5) == ("0.00", "−1.50 to 1.50")


def test_p_is_never_shown_as_zero():
    assert [p_value(1e-9), p_value(1e-9, named=True), p_value(0.0321, named=True)] == [
        "< 0.001",
        "p < 0.001",
        "p = 0.032",
    ]


def test_only_none_and_all_are_0_and_100_percent():
    assert [percent(share) for share in (0, 0.001, 0.503, 0.999, 1)] == ["0%", "< 1%", "50%", "> 99%", "100%"]


def test_counts_agree_with_their_nouns_and_years_have_no_comma():
    assert [count(1, "row"), count(1200, "row"), count(7), exact(2014.0)] == [
        "1 row",
        "1,200 rows",
        "7",
        "2014",
    ]
