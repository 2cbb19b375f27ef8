"""A column's name may be typed in any letter case, under any key."""

import pandas as pd
import pytest
import yaml
from studies import run_study, sleep_study

from mixladder.loader import study_from

STUDY = """
data:
  path: a.csv
  keep: {days} >= 0 & {arm} != "days"
  categorical: {{{arm}: [arm, ARM]}}
  missing: {{{days}: [-9]}}
  fill: {arm}
design: {{outcome: y, subject: id, time: Days, focal: Arm, clusters: Site, offset: log({days} + 1)}}
variables: {{centred: {{centre: {days}, within: {site}}}}}
models:
  fixed:
    formula: y ~ {days} * {arm} + {centred} + (1 | {site})
    keep: {days} < 5
    priors: {{{days}: "normal(0, 1)"}}
means: {{at: {{compare: {arm}, by: {days}, at: {{{days}: [1]}}}}, rate: {{slope: {days}}}}}
report: {{links: {{{arm}: [{days}]}}}}
power: {{sizes: 10, of: {site}, fixed: {{"{days}:{arm}": 1}}, terms: {days}, formula: y ~ {days} + (1 | id)}}
bayes: {{}}
priors: {{{days}: "normal(0, 1)"}}
hypotheses: ["{days} > 0"]
"""


@pytest.mark.parametrize("header", ["y,id,Days,Arm,Site", "Y,ID,DAYS,arm,site"])
def test_every_key_takes_the_designs_spelling(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n1,2,3,4,5\n")

    def study(**names):
        return study_from(yaml.safe_load(STUDY.format(**names)), tmp_path)

    typed = study(days="days", arm="arm", site="SITE", centred="Centred")
    assert typed == study(days="Days", arm="Arm", site="Site", centred="centred")


def test_a_variable_keeps_apart_from_a_column_that_differs_in_case(tmp_path):
    formula = "Reaction ~ days + Days + (1 | Subject)"
    study = study_from(sleep_study(variables={"days": "Days / 7"}, models={"m": formula}), tmp_path)
    assert (study.models[0].formula, study.variables[0].source) == (formula, "Days / 7")


def test_means_run_for_a_column_in_another_case(tmp_path):
    study = sleep_study(means={"ends": {"by": "days", "at": {"DAYS": [0, 9]}}})
    layout = run_study(study, tmp_path, ("ingest", "prepare", "fit", "means"))
    means = pd.read_csv(next(layout.folder.rglob("means.csv")))
    assert means["estimate"].tolist() == pytest.approx([251.4051, 251.4051 + 9 * 10.46729], abs=1e-3)
