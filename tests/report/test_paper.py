"""The paragraphs for a paper say what was done, and no more."""

import html
import re

import pandas as pd
import pytest
from mixladder.report.sections.comparison.nested import nested_tests, nested_tests_in_words
from studies import example_study, run_study, table


def words(layout):
    return html.unescape(re.sub("<[^>]*>", "", layout.report.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("tests", "named"),
    [
        (["chi_square"], {"likelihood-ratio"}),
        (["F"], {"F tests"}),
        (["F", "mixture"], {"likelihood-ratio", "F tests", "mixture"}),
        (["conservative"], {"likelihood-ratio", "conservative"}),
    ],
)
def test_the_methods_name_the_tests_that_compared_the_models(tests, named):
    numbers = dict.fromkeys(["statistic", "df", "denominator_df", "p", "p_naive"], 1.0)
    _, shown = nested_tests(pd.DataFrame({"test": tests, "larger": "B", "smaller": "A"} | numbers))
    assert (
        set(re.findall("likelihood-ratio|F tests|mixture|conservative", nested_tests_in_words(shown)))
        == named
    )


@pytest.mark.slow
def test_no_shipped_study_quotes_rounding_error_or_a_predictor_that_its_model_lacks(
    example_name, example_results
):
    text = words(example_results)
    assert not re.search(r"mean of \S*e−1\d", text)
    assert ("Model C does not include MEANSES." in text) == (example_name == "hsb7")


def test_the_truth_is_set_beside_the_profile_intervals_of_the_variances(tmp_path):
    layout = run_study(example_study("power"), tmp_path, ("ingest", "prepare", "fit", "compare", "truth"))
    ends = table(layout, "truth").query("quantity != 'coefficient'")[["lower", "upper"]]
    assert ends.notna().all(axis=None)
    assert ends.to_numpy() == pytest.approx(
        table(layout, "variance_components")[["lower", "upper"]].to_numpy()
    )
