import pytest

from mixladder.data.sample import Column, Sample
from mixladder.wording.labels import term_label

COLUMNS = (
    Column("age", "Age", "row"),
    Column("age_t0", "Age - 14", "row", source="age", shift=14),
    Column("start time", "Start", "id", levels=("08:00", "09:30")),
    Column("peer", "Peer use", "id"),
)
SAMPLE = Sample(9, "y", "age", "age_t0", None, (), (), (), {each.name: each for each in COLUMNS}, (), ())


@pytest.mark.parametrize(
    ("term", "label"),
    [
        ("age_t0:peer", "Peer use × Age (from 14)"),
        ("peer:age_t0", "Peer use × Age (from 14)"),
        ("`start time`09:30:peer", "Start: 09:30 × Peer use"),
        ("I(age %in% 1:3)TRUE:peer", "I(age %in% 1:3)TRUE × Peer use"),
        ("peer:factor(age)16", "Peer use × Age 16"),
        ("peer:factor(age_t0)2", "Peer use × Age 16"),
        ("factor(age_t0)", "Age"),
        ("peer:factor(age)", "Peer use × Age"),
        ("I(age_t0^2)", "Age (from 14), squared"),
    ],
)
def test_a_term_is_named_by_its_columns_labels(term, label):
    assert term_label(term, SAMPLE) == label


def test_a_visit_number_that_is_no_shift_of_a_time_keeps_its_label():
    number = Column("visit_number", "visit number", "row")
    sample = Sample(9, "y", None, "visit_number", None, (), (), (), {number.name: number}, (), ())
    assert term_label("visit_number", sample) == "visit number"
