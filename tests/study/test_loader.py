import json

import pytest
from datasets import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mixladder.errors import MixladderError
from mixladder.loader import load_study, read_overrides, study_from
from mixladder.study.schema import study_schema
from mixladder.study.spec import Design, Model, Variable

DATA = "data:\n  path: data.csv\n"
DESIGN = "design:\n  outcome: y\n  subject: id\n  time: age\n"
BASE = DESIGN + DATA  # six lines, ending inside `data`


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "data.csv").write_text("id,age,y,coa,no,school,class,a/b\n1,14,2,0,1,1,1,1\n")
    (folder / "schools.csv").write_text("school,sector\n1,public\n")
    return folder


@pytest.fixture(scope="module")
def load(folder):
    def load(text, *overrides):
        (folder / "my study.yaml").write_text(text, encoding="utf-8")
        return load_study(folder / "my study.yaml", read_overrides(overrides))

    return load


def test_defaults_follow_from_the_file(load, folder):
    study = load(BASE)
    assert (study.name, study.title, study.output) == ("my_study", "my_study", "results/my_study")
    assert (study.method, study.seed, study.primary) == ("reml", 1, None)
    assert study.data.path == str((folder / "data.csv").resolve())
    assert study.design.ladder


def test_labels_stay_as_typed(load):
    study = load(BASE + "  categorical: {no: [no, yes, 01, 010, 1.50, 1:30, null, TRUE]}\ntitle: 2024-01-01")
    assert study.data.categorical == {"no": ("no", "yes", "01", "010", "1.50", "1:30", "null", "TRUE")}
    assert study.title == "2024-01-01"


def test_obvious_spellings_are_understood(load):
    study = load(DATA + DESIGN + "  focal: coa\n  crossed: Yes\n  time_origin: 1e1\nmethod: REML\nseed: 010")
    assert (study.design.focal, study.design.crossed, study.design.time_origin) == (("coa",), True, 10)
    assert (study.method, study.seed) == ("reml", 10)


def test_a_windows_file_with_empty_blocks_is_read(load):
    assert load("\ufeff" + (BASE + "variables:\nmodels:\n").replace("\n", "\r\n")) == load(BASE)


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ("", None),
        ("missing: []", ()),
        ("missing: -99", ("-99",)),
        ("missing: {y: [-99, .], age: 0}", {"y": ("-99", "."), "age": ("0",)}),
    ],
)
def test_no_missing_codes_differs_from_none_stated(load, line, codes):
    assert load(f"{BASE}  {line}").data.missing == codes


def test_a_model_takes_the_method_of_the_study_unless_it_has_its_own(load):
    study = load(DATA + "method: ml\nmodels:\n  a: y ~ (1 | id)\n  b: {formula: y ~ (1 | id), method: REML}")
    assert study.models == (
        Model(name="a", formula="y ~ (1 | id)", method="ml"),
        Model(name="b", formula="y ~ (1 | id)", method="reml"),
    )
    assert not study.design.ladder


def test_joined_derived_and_generated_columns_can_be_named(load):
    study = load(
        f"{BASE}  join: {{path: schools.csv, by: school}}\n  keep: twice > 0\n"
        "variables:\n  twice: 2 * y\n  z: {centre: twice, within: sector}\n"
        "models:\n  m: z ~ sector + age_t0 + (1 | id)"
    )
    assert study.variables == (
        Variable("twice", "expression", "2 * y", ()),
        Variable("z", "centre", "twice", ("sector",)),
    )


def test_a_slash_nests_clusters_unless_it_is_between_backticks(load):
    study = load(DATA + DESIGN + "  clusters: [school / class, '`a/b`']")
    assert study.design.clusters == (("school", "class"), ("a/b",))


def test_columns_of_data_still_to_be_fetched_are_not_checked(load):
    study = load(f"{DESIGN}data: {{path: absent.csv, url: 'http://127.0.0.1/a.csv', sha256: {'0A' * 32}}}")
    assert study.data.sha256 == "0a" * 32


def test_overrides_replace_top_level_keys(load):
    study = load(BASE + "seed: 5", "seed=2", "name=010", "title=Use: a=b", "models={m: y ~ (1 | id)}")
    assert (study.seed, study.output, study.title) == (2, "results/010", "Use: a=b")
    assert [model.name for model in study.models] == ["m"]


def test_a_fault_in_an_override_is_not_blamed_on_the_file(load):
    with pytest.raises(MixladderError, match=r'^--config: "sead" is not a key.*Did you mean "seed"'):
        load(BASE, "sead=2")


FAULTS = [
    (DATA + DESIGN + "  focal: caa", 7, 'design.focal names "caa", which is not a column of data.csv. Did'),
    (DATA + DESIGN + "  focl: coa", 7, '"focl" is not a key of design. Did you mean "focal"?'),
    (DATA + DESIGN + "focal: coa", 7, "It belongs under design."),
    (DATA + DESIGN + "  method: ml", 7, "It belongs at the top level"),
    (DATA + DESIGN + "  time: y", 7, "design.time was already given on line 6"),
    (DATA + DESIGN + "\tfocal: coa", 7, "there is a tab here"),
    (DATA + DESIGN + "  focal: [coa\nseed: 1", 8, "starts on line 7"),
    (DATA + DESIGN + "  focal: [coa, coa]", 7, "without repeats"),
    (DATA + DESIGN + "  focal: [y]", 7, "both design.outcome and design.focal"),
    (DATA + DESIGN + "  time_origin: nan", 7, "must be a number"),
    (DESIGN + "dat: {path: data.csv}", 5, 'Did you mean "data"?'),
    (DESIGN + "data: {path: dta.csv}", 5, 'Did you mean "data.csv"?'),
    (DESIGN + "data: {url: 'http://127.0.0.1/a.csv'}", 5, 'needs "sha256"'),
    (DESIGN + "data: {path: ~nobody-here/data.csv}", 5, "must be a path"),
    (DESIGN + 'data: {path: "a\\0.csv"}', 5, "must be a path"),
    (DESIGN + f"data: {{path: {'x' * 300}}}", 5, "must be a path"),
    (DESIGN + "data: data.csv", 5, '"key: value" entries'),
    (DATA + "design: {outcome: y, time: age}", 3, 'needs a "subject"'),
    (BASE + "  keep: agee < 18", 7, 'Did you mean "age"?'),
    (BASE + "  keep: age = 18", 7, '"=="'),
    (BASE + "  keep: ! is.na(y)", 7, "needs quotes"),
    (BASE + "  keep: !is.na(y)", 7, "needs quotes"),
    (BASE + "  join: [{path: schools.csv, by: id}]", 7, "not a column of schools.csv"),
    (BASE + "  join: [{path: schools.csv}]", 7, 'needs the key "by"'),
    (BASE + "  missing: {yy: [9]}", 7, 'Did you mean "y"?'),
    (BASE + "method: remll", 7, 'must be ml or reml. Did you mean "reml"?'),
    (BASE + "seed: 1.5", 7, "a whole number"),
    (BASE + "seed: -1", 7, "at least 0"),
    (BASE + "name: ../up", 7, "letters, digits"),
    (BASE + "primary: d", 7, 'Did you mean "D"?'),
    (BASE + "models:\n  a/b: y ~ (1 | id)", 7, 'names "a/b"'),
    (BASE + "models:\n  d: y ~ (1 | id)", 8, "the name of model D"),
    (BASE + "models:\n  m: y ~ (1 | id", 8, "bracket left open"),
    (BASE + "models:\n  m: y ~ ag + (1 | id)", 8, 'Did you mean "age"?'),
    (BASE + "models:\n  m:", 8, 'needs the key "formula"'),
    (BASE + "variables:\n  z: {normalize: y}", 8, 'Did you mean "normalise"?'),
    (BASE + "variables:\n  z: {centre: y, mean: y}", 8, "exactly one of"),
    (BASE + "variables:\n  z: {centre: w}\n  w: {mean: y}", 8, "must come after it"),
    (BASE + "title: &loop [*loop]", 7, "past its limits"),
    (BASE + "title: !!python/name:os.getcwd", 7, "needs quotes"),
]


@pytest.mark.parametrize(("text", "line", "words"), FAULTS, ids=[words for _, _, words in FAULTS])
def test_a_fault_is_named_with_its_line(load, text, line, words):
    with pytest.raises(MixladderError) as caught:
        load(text)
    assert str(caught.value).startswith(f"my study.yaml, line {line}: ")
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"), [("", "key: value"), (DATA, "nothing to fit"), ("\0", "not a YAML")]
)
def test_a_file_that_is_no_study_is_refused(load, text, words):
    with pytest.raises(MixladderError, match=words):
        load(text)


def test_python_values_mean_what_their_yaml_does(load, folder):
    stated = {
        "data": {"path": "data.csv", "missing": [-99], "categorical": {"coa": [1, 0]}},
        "design": {"outcome": "y", "subject": "id", "time": "age", "time_origin": 14, "crossed": True},
    }
    assert study_from(stated, folder, "my_study") == load(json.dumps(stated))


KEYS = [
    (block, key)
    for block, part in study_schema()["properties"].items()
    for key in [None, *part.get("properties", ())]
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=6)
    | st.sampled_from(["y", "~x", "\0", "x" * 300]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["y", "path", "by", "formula", "mean"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_at_any_key_gives_a_study_or_a_message(load, place, value):
    stated = {"data": {"path": "data.csv"}, "design": {"outcome": "y", "subject": "id", "time": "age"}}
    block, key = place
    stated[block] = stated.get(block, {}) | {key: value} if key else value
    try:
        assert load(json.dumps(stated)).data.path
    except MixladderError as error:
        assert str(error).startswith("my study.yaml")


def described(schema):
    for key, part in schema.get("properties", {}).items():
        yield key, part
        yield from described(part)
    for inner in ("items", "additionalProperties"):
        if isinstance(schema.get(inner), dict):
            yield from described(schema[inner])


def test_the_schema_is_valid_and_every_key_is_described():
    Draft202012Validator.check_schema(study_schema())
    for key, part in described(study_schema()):
        assert part["description"], key


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_studies_load_and_write_under_results(path):
    assert load_study(path).output.startswith("results/")


def test_each_key_of_a_design_or_a_model_is_a_field_of_its_object():
    blocks, inner = study_schema()["properties"], {"degrees_of_freedom", "schedule"}
    assert set(blocks["design"]["properties"]) == set(Design.__struct_fields__) - inner - {"keep"}
    of_model = set(blocks["models"]["additionalProperties"]["properties"]) - {"priors"}
    assert of_model == set(Model.__struct_fields__) - inner - {"name"}
