"""What jobs ask of a cluster."""

import os

import pytest
from datasets import ROOT
from studies import default_study

from mixladder.pipeline import resources
from mixladder.pipeline.plan import ALL_STEPS
from mixladder.pipeline.request import Request
from mixladder.pipeline.resources import MILLION, needs_of, rough_rows
from mixladder.pipeline.rules import Rules
from mixladder.threads import allowed_threads


def test_the_table_names_only_steps_that_exist():
    assert resources._BY_STEP.keys() <= {step.name for step in ALL_STEPS}


@pytest.mark.parametrize("step", ["prepare", "fit", "sample", "one_added_later"])
def test_memory_and_time_grow_with_the_data_and_double_on_a_retry(step):
    for asked in needs_of(step).mem_mb, needs_of(step).runtime:
        assert asked(10 * MILLION, 1) > 2 * asked(500, 1)
        assert asked(500, 3) == 2 * asked(500, 2) == 4 * asked(500, 1)


def test_the_rows_are_guessed_to_within_a_factor_of_two():
    assert 3236 / 2 < rough_rows(default_study()) < 3236 * 2


@pytest.mark.parametrize(
    ("rows", "submitted", "threads"), [(3000, {"sample"}, 1), (5 * MILLION, {"sample", "fit", "ingest"}, 4)]
)
def test_only_long_steps_are_submitted_and_only_samplers_get_threads(monkeypatch, rows, submitted, threads):
    monkeypatch.setattr("mixladder.pipeline.rules.rough_rows", lambda study: rows)
    monkeypatch.setattr(os, "environ", {})
    rules, steps = Rules(Request(str(ROOT / "config/config.yaml"), {})), ("ingest", "fit", "sample", "report")
    assert {step for step in steps if not rules.is_small(step)} == submitted
    assert [rules.threads(step)({"analysis": ""}) for step in steps] == [1, 1, threads, 1]


@pytest.mark.parametrize(("stated", "threads"), [("3", 3), ("", 1), ("0", 1), ("4,2", 1)])
def test_a_script_learns_its_threads_from_the_environment(monkeypatch, stated, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", stated)
    assert allowed_threads() == threads
