"""How `outcomes` and `sensitivity` turn one study into several."""

import pytest
from datasets import data_path
from studies import default_study, sleep_study

from mixladder.errors import MixladderError
from mixladder.loader import load_study, study_from
from mixladder.pipeline.plan import Plan

SLOPE = "Reaction ~ Days + (Days | Subject)"
SPEED = {"speed": {"expression": "1000 / Reaction"}}


def varied(patch, **changes):
    return default_study(sensitivity={"other": patch}, **changes).sensitivity[0].study


def test_a_patch_changes_only_what_it_names():
    study = varied({"data": {"keep": "raven > 20"}, "design": {"controls": None, "focal": ["social"]}})
    assert (study.data.keep, study.data.path) == ("raven > 20", default_study().data.path)
    assert (study.design.focal, study.design.controls, study.design.time) == (("social",), (), "year")


def test_a_variable_gets_a_whole_new_recipe_in_its_old_place():
    first = varied({"variables": {"english_z": {"standardise": "english"}}}).variables[0]
    assert (first.name, first.kind, first.within) == ("english_z", "standardise", ())


def test_another_file_does_not_inherit_the_hash_of_the_first():
    data = {"path": "data/jsp.csv", "url": "http://127.0.0.1/jsp.csv", "sha256": "a" * 64}
    other = varied({"data": {"path": str(data_path("jsp.csv"))}}, data=data).data
    assert (other.url, other.sha256) == (None, None)


def test_a_model_typed_as_a_formula_takes_further_keys():
    model = varied({"models": {"own": {"method": "reml"}}}, models={"own": "math ~ (1 | id)"}).models[0]
    assert (model.formula, model.method) == ("math ~ (1 | id)", "reml")


@pytest.mark.parametrize(
    ("patch", "long_steps"),
    [
        ({"method": "reml"}, set()),
        ({"priors": {"fixed": "normal(0, 1)"}}, {"sample"}),
        ({"bayes": {}}, {"sample"}),
        ({"power": {"alpha": 0.01}}, {"power"}),
        ({"inference": {"bootstrap": {}}}, {"resample"}),
    ],
)
def test_a_variation_repeats_long_work_only_if_it_speaks_of_it(patch, long_steps):
    long_work = {
        "bayes": {"models": ["D"]},
        "power": {"sizes": [50], "terms": ["gendergirl"]},
        "inference": {"bootstrap": {"replicates": 100}, "profile": True},
    }
    watched = {"sample", "power", "resample"}
    plan = Plan(default_study(sensitivity={"other": patch}, **long_work))
    assert watched <= {job.step.name for job in plan.jobs if not job.made.key}
    assert watched & {job.step.name for job in plan.jobs if job.made.key} == long_steps
    assert plan.study.inference.profile
    assert not plan.study.sensitivity[0].study.inference.profile


def test_each_outcome_takes_the_place_of_the_first_in_the_users_models(tmp_path):
    models = {
        "plain": SLOPE,
        "logged": "log(Reaction) ~ Days + (1 | Subject)",
        "other": "Days ~ (1 | Subject)",
    }
    study = study_from(sleep_study(variables=SPEED, models=models, outcomes=["speed"]), tmp_path)
    assert [each.name for each in study.outcomes] == ["Reaction", "speed"]
    responses = [model.formula.split(" ~")[0] for model in study.outcomes[1].study.models]
    assert responses == ["speed", "log(speed)", "Days"]


def test_an_outcome_may_differ_in_more_than_its_column():
    outcomes = default_study(outcomes={"math": {"design": {"family": "poisson"}}}).outcomes
    assert [each.study.design.family for each in outcomes] == [None, "poisson"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "sensitivity:\n  a:\n    data:\n      keep: Dayz > 1",
            r'line 7: with sensitivity.a, data.keep .* "Days"',
        ),
        ("sensitivity:\n  a:\n    metod: ml", r'line 6: with sensitivity.a, "metod" .* "method"'),
        ("sensitivity:\n  a: {output: elsewhere}", 'cannot change "output"'),
        ("sensitivity:\n  a:", "changes nothing"),
        ("sensitivity:\n  a: {seed: 2}\n  A: {seed: 3}", 'line 6: sensitivity.A would share the folder "a"'),
        ("sensitivity:\n  ../a: {seed: 2}", "becomes the name of a folder"),
        ("outcomes: [Reaction, Dayz]", r'line 4: with outcomes.Dayz, .* "Days"'),
        ("outcomes: [Days, Reaction]", "the primary model, slope, is of Reaction"),
    ],
)
def test_a_fault_in_any_analysis_is_named_before_the_run(tmp_path, text, message):
    path = tmp_path / "s.yaml"
    path.write_text(f"data: {{path: '{data_path('sleepstudy.csv')}'}}\nmodels:\n  slope: {SLOPE}\n{text}")
    with pytest.raises(MixladderError, match=message):
        load_study(path)


@pytest.mark.parametrize("output", ["plain", "outcomes/speed", "sensitivity/late"])
def test_seeds_follow_the_analysis_whatever_the_output_is_called(tmp_path, output):
    changes = {"outcomes": ["speed"], "sensitivity": {"late": {"data": {"keep": "Days > 1"}}}}
    plan = Plan(study_from(sleep_study(output=str(tmp_path / output), variables=SPEED, **changes), tmp_path))
    assert {job.made.key for job in plan.jobs} == {
        "",
        "outcomes/Reaction",
        "outcomes/speed",
        "sensitivity/late",
    }


def test_a_variations_credentials_stay_out_of_every_provenance(tmp_path):
    data = {"url": "http://me:secret@127.0.0.1:8000/sleep.csv", "sha256": "a" * 64}
    jobs = Plan(study_from(sleep_study(sensitivity={"other": {"data": data}}), tmp_path)).jobs
    recorded = [job.task.settings for job in jobs if job.step.name == "provenance"]
    assert len(recorded) == 2
    assert "secret" not in repr(recorded)
