"""Tables as people and later jobs read them."""

import csv

import numpy as np
import pandas as pd

from mixladder.layout import Layout
from mixladder.pipeline.formats import read_output, write_output


def written(folder, table):
    list(write_output(Layout(folder), "t", "tables/t.csv", table))
    with (folder / "tables/t.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe_and_a_number_does_not(tmp_path):
    labels = ["=1+1", " +1", "-a", "@b", "\tc", "plain"]
    table = pd.DataFrame({"=name": labels, "level": pd.Categorical(labels), "x": -1.5})
    expected = [[f"'{label}" if label != "plain" else label] * 2 + ["-1.5"] for label in labels]
    assert written(tmp_path, table) == [["'=name", "level", "x"], *expected]


def test_every_digit_is_kept(tmp_path):
    values = np.random.default_rng(1).normal(size=50) * 10.0 ** np.arange(-25, 25)
    assert [float(row[0]) for row in written(tmp_path, pd.DataFrame({"x": values}))[1:]] == list(values)


def test_a_later_job_reads_the_labels_as_they_were_whatever_becomes_of_the_file(tmp_path):
    table = pd.DataFrame({"label": ["010", "NA", "", "=1"], "count": pd.array([1, None, 3, 4], "Int64")})
    written(tmp_path, table)
    (tmp_path / "tables/t.csv").write_text("edited")
    pd.testing.assert_frame_equal(read_output(Layout(tmp_path), "t", "tables/t.csv"), table)
