import numpy as np
import pandas as pd

from mixladder.data.sample import Grouping, Sample
from mixladder.exploration.subjects import Subjects

SAMPLE = Sample(0, None, None, None, Grouping("id", ("id",), 30), (), (), (), {}, (), ())
IDS = np.repeat(np.arange(1, 31), np.arange(1, 31))
DATA = pd.DataFrame({"id": IDS, "weight": 2.0 * IDS, "score": np.arange(len(IDS), dtype=float)})


def test_the_key_leads_from_a_running_number_back_to_an_identifier_that_it_does_not_show():
    subjects = Subjects(DATA, SAMPLE)
    numbers = subjects.running_numbers[subjects.groups.codes]
    assert subjects.key().set_index("running_number").loc[numbers, "id"].tolist() == IDS.tolist()
    assert (numbers == IDS).mean() < 0.5


def test_a_column_that_describes_subjects_counts_each_once():
    subjects = Subjects(DATA, SAMPLE)
    assert subjects.observations("weight").mean() == 31
    assert len(subjects.observations("score")) == len(DATA)
