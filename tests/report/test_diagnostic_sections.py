import numpy as np
from datasets import read
from ruamel.yaml import YAML
from studies import run_study, saved, sleep_study

from mixladder.files import read_json
from mixladder.report.blocks import Concern, Figure, Section

STEPS = ("ingest", "prepare", "fit_B", "examine_B")


def blocks(layout, kind):
    [section] = read_json(layout.sections("examine_B"), list[Section])
    return [block for block in section.blocks if isinstance(block, kind)]


def test_every_level_is_drawn_and_heavy_tails_are_named(tmp_path):
    layout = run_study(sleep_study(), tmp_path, STEPS)
    normality, residuals = (
        (layout.figures / f"{each.name}.svg").read_text() for each in blocks(layout, Figure)
    )
    assert all(title in normality for title in ("Residuals", "subject intercepts", "subject slopes of Days"))
    assert all(label in residuals for label in ("fitted value", "Days"))
    assert "the residuals are heavy-tailed" in blocks(layout, Concern)[0].text


def test_the_remedy_can_be_pasted_into_the_study_and_removes_the_concern(tmp_path):
    sleep = read("sleepstudy")
    level, noise = np.random.default_rng(1).normal(size=(2, len(sleep)))
    sleep["time: ms"] = np.exp(level[sleep.index // 10] + 0.2 * sleep["Days"] + noise)
    study = sleep_study(data=saved(sleep, tmp_path))
    study["design"]["outcome"] = "time: ms"
    remedy = YAML(typ="safe").load(blocks(run_study(study, tmp_path, STEPS), Concern)[0].remedy)
    [study["design"]["outcome"]] = remedy["variables"]
    assert blocks(run_study(study | remedy, tmp_path, STEPS), Concern) == []


def test_no_transformation_is_offered_for_an_outcome_that_is_mostly_one_value(tmp_path):
    sleep = read("sleepstudy")
    sleep["Reaction"] = (sleep["Reaction"] - 320).clip(lower=0)
    concern = blocks(run_study(sleep_study(data=saved(sleep, tmp_path)), tmp_path, STEPS), Concern)[0]
    assert concern.remedy is None
    assert "no transformation" in concern.text
