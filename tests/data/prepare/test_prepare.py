import numpy as np
import pandas as pd
import pytest
from datasets import data_path, read
from numpy.testing import assert_allclose
from scipy.stats import norm

from mixladder.data.transforms import read_transforms
from mixladder.errors import MixladderError
from mixladder.files import write_json
from mixladder.layout import Layout

ALCOHOL = {"outcome": "alcuse", "subject": "id", "time": "age", "focal": ["coa"], "controls": ["peer"]}
JSP = {"outcome": "english", "subject": "id", "time": "year", "clusters": ["school"], "focal": ["gender"]}
SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
VARIABLES = {
    "z": {"normalise": "english", "within": "year"},
    "c": {"centre": "math", "within": ["school", "class"]},
    "m": {"mean": "math", "within": "id"},
    "s": {"standardise": "math", "within": "gender"},
    "all": {"standardise": "math"},
    "e": {"expression": "math - median(math - min(math))", "within": "school"},
    "late": {"expression": "z^2 - mean(z^2)"},
}


def test_derived_variables_equal_their_definitions(prepared):
    jsp, table = read("jsp"), prepared(data_path("jsp.csv"), variables=VARIABLES, design=JSP).table
    math, year = jsp["math"], jsp.groupby("year")["english"]
    z = norm.ppf((year.rank() - 0.5) / year.transform("size"))
    expected = {
        "z": z,
        "c": math - math.groupby([jsp["school"], jsp["class"]]).transform("mean"),
        "m": math.groupby(jsp["id"]).transform("mean"),
        "s": math.groupby(jsp["gender"]).transform(lambda x: (x - x.mean()) / x.std()),
        "all": (math - math.mean()) / math.std(),
        "e": math.groupby(jsp["school"]).transform(lambda x: x - (x - x.min()).median()),
        "late": z**2 - np.mean(z**2),
    }
    assert_allclose(table[list(expected)], pd.DataFrame(expected), atol=1e-10)


def test_stored_transforms_give_the_same_values_on_a_few_rows_and_can_be_undone(prepared, tmp_path):
    design = JSP | {"time_origin": -1, "focal": ["gender", "math"], "controls": ["social"]}
    result = prepared(data_path("jsp.csv"), {"categorical": ["social"]}, variables=VARIABLES, design=design)
    write_json(Layout(tmp_path).transforms, result.transforms)
    transforms, rows = read_transforms(Layout(tmp_path)), result.table.sample(40, random_state=1)
    assert {"year_t0", "gendergirl_c", "math_within", "math_between_c", "social2_c"} < set(transforms)
    for name, transform in transforms.items():
        assert_allclose(transform.apply(rows), rows[name], atol=1e-10, err_msg=name)
    for name in "z", "c", "s", "all":
        assert_allclose(transforms[name].undo(rows[name], rows), rows[transforms[name].source], atol=1e-9)
    assert np.isnan(transforms["z"].apply(pd.DataFrame({"english": [50], "year": [7]}))).all()


def test_expressions_see_every_row_and_summaries_only_the_sample(prepared):
    text = "y,x,id\n1,1,a\n2,2,a\n3,6,b\n,11,b\n5,30,b\n"
    variables = {"early": {"expression": "x - mean(x)"}, "late": {"centre": "x"}}
    result = prepared(text, {"keep": "early < 5"}, variables=variables, models={"m": "y ~ late + (1 | id)"})
    assert result.table["early"].tolist() == [-9, -8, -4]
    assert result.table["late"].tolist() == [-2, -1, 3]
    assert result.flow[["step", "rows_removed", "rows"]].to_numpy().tolist() == [
        ["read", 0, 5],
        ["keep", 1, 4],
        ["missing", 1, 3],
        ["analysed", 0, 3],
    ]


def test_an_expression_may_fill_the_gaps_of_a_centred_variable(prepared):
    variables = {"c": {"centre": "x"}, "filled": {"expression": "ifelse(is.na(c), 0, c)"}}
    result = prepared(
        "y,x,id\n1,1,a\n2,,a\n3,5,b\n", variables=variables, models={"m": "y ~ filled + (1 | id)"}
    )
    assert result.table["filled"].tolist() == [-2, 0, 2]


def test_an_expression_may_take_the_place_of_its_column(prepared):
    result = prepared(
        data_path("sleepstudy.csv"), variables={"Days": {"expression": "Days * 24"}}, design=SLEEP
    )
    assert_allclose(result.table["Days"], read("sleepstudy")["Days"] * 24)


@pytest.mark.parametrize(
    ("data", "variables", "message"),
    [
        (
            {},
            {"v": {"expression": "log(Days)"}},
            r"variables.v: log\(Days\) is not a finite number in rows 1, 11",
        ),
        ({}, {"v": {"standardise": "Days", "within": "Days"}}, "no spread"),
        ({}, {"v": {"centre": "Subject"}}, "needs numbers"),
        ({}, {"Days": {"centre": "Days"}}, "another name"),
        ({}, {"v": {"centre": "Days"}, "Days": {"expression": "Days + 1"}}, "another name"),
        ({"keep": "v > 0"}, {"v": {"centre": "Days"}}, 'data.keep uses "v"'),
        ({"keep": "Days > 9"}, {}, "No rows are left"),
        ({"keep": "Days == 0"}, {}, "no change to model"),
        ({"keep": "Subject == 308"}, {}, "only one Subject"),
    ],
)
def test_what_cannot_be_prepared_is_refused_with_its_cause(prepared, data, variables, message):
    with pytest.raises(MixladderError, match=message):
        prepared(data_path("sleepstudy.csv"), data, variables=variables, design=SLEEP)


def test_a_missing_predictor_removes_its_rows_and_the_flow_shows_it(prepared):
    alcohol = read("alcohol1_pp")
    result = prepared(alcohol.assign(peer=alcohol["peer"].mask(alcohol["id"] <= 10)), design=ALCOHOL)
    assert result.sample.rows == 216
    assert result.flow.iloc[1].tolist() == ["missing", '"peer" is missing', 30, 10, 216, 72]


def test_a_missing_visit_leaves_the_others_and_a_subject_with_one_row_counts(prepared):
    sleep = read("sleepstudy")
    sleep.loc[(sleep["Subject"] <= 333) & (sleep["Days"] > 0), "Reaction"] = np.nan
    sample = prepared(sleep, design=SLEEP).sample
    assert (sample.rows, sample.subject.count, sample.subject_slopes) == (117, 18, True)


def test_gaps_in_an_added_models_column_change_nothing_for_the_ladder(prepared):
    jsp = read("jsp")
    jsp.loc[:99, "math"] = np.nan
    alone = prepared(jsp, design=JSP)
    added = prepared(
        jsp, design=JSP, variables={"c": {"centre": "math"}}, models={"m": "english ~ c + (1 | id)"}
    )
    pd.testing.assert_frame_equal(added.table[alone.table.columns], alone.table)
    assert added.table["c"].isna().sum() == 100


def test_without_a_ladder_the_sample_is_complete_for_every_model(prepared):
    models = {"one": "y ~ x + (1 | id)", "two": "y ~ z + (1 | id)"}
    result = prepared("y,x,z,id\n1,,1,a\n2,2,,a\n3,3,3,b\n4,5,6,c\n", models=models)
    assert result.table.index.tolist() == [3, 4]
    assert list(result.table["id"].cat.categories) == ["b", "c"]


def test_a_subject_level_predictor_is_centred_over_subjects(prepared):
    jsp = read("jsp")
    result = prepared(
        jsp, design=JSP | {"controls": ["raven", "math"]}, models={"m": "english ~ math_c + (1 | id)"}
    )
    pupils, columns = jsp.drop_duplicates("id"), result.sample.columns
    assert columns["raven_c"].shift == pytest.approx(pupils["raven"].mean())
    assert columns["gendergirl_c"].shift == pytest.approx((pupils["gender"] == "girl").mean())
    assert columns["math_c"].shift == pytest.approx(jsp["math"].mean())


def test_each_columns_level_is_detected(prepared):
    result = prepared(
        data_path("jsp.csv"),
        variables={"m": {"mean": "math", "within": "school"}},
        design=JSP | {"controls": ["m"]},
    )
    assert [result.sample.columns[name].level for name in ("math", "gender", "m")] == ["row", "id", "school"]


def test_a_generated_name_never_takes_that_of_a_column(prepared):
    result = prepared(read("sleepstudy").assign(Days_t0=7), design=SLEEP | {"time_origin": 4})
    assert result.sample.model_time == "Days_t0_2"
    assert_allclose(result.table["Days_t0_2"], result.table["Days"] - 4)


def test_clusters_that_do_not_nest_must_say_what_they_are(prepared):
    for clusters in ["school", "class"], ["class", "school"]:
        with pytest.raises(MixladderError, match=r"school/class.*crossed: true"):
            prepared(data_path("jsp.csv"), design=JSP | {"clusters": clusters})
    crossed = prepared(data_path("jsp.csv"), design=JSP | {"clusters": ["school", "class"], "crossed": True})
    assert [(each.name, each.count) for each in crossed.sample.clusters] == [("school", 49), ("class", 4)]


def test_numbering_that_restarts_needs_the_subject_as_a_list(prepared):
    sleep = read("sleepstudy")
    number = pd.factorize(sleep["Subject"])[0]
    sleep = sleep.assign(Subject=number % 3, Ward=number // 3)
    with pytest.raises(MixladderError, match=r"subject: \[Ward, Subject\]"):
        prepared(sleep, design=SLEEP | {"clusters": ["Ward"]})
    sample = prepared(sleep, design=SLEEP | {"subject": ["Ward", "Subject"], "clusters": ["Ward"]}).sample
    assert (sample.subject.name, sample.subject.count, sample.notes) == ("Ward:Subject", 18, ())


def test_a_subject_who_moves_makes_a_crossed_design(prepared):
    jsp = read("jsp")
    jsp.loc[0, "school"] = 2
    assert "crossed" in prepared(jsp, design=JSP).sample.notes[0].text


def test_a_variable_that_is_half_zeros_is_normalised_with_a_warning(prepared):
    result = prepared(
        data_path("alcohol1_pp.csv"),
        variables={"z": {"normalise": "alcuse"}},
        design=ALCOHOL | {"outcome": "z"},
    )
    assert result.table.loc[result.table["alcuse"] == 0, "z"].nunique() == 1
    (note,) = result.sample.notes
    assert "49%" in note.text and "cannot become normal" in note.text


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ({"normalise": "english", "within": "year"}, ("year",)),
        ({"centre": "english", "within": "wave"}, ("wave", "year")),
        ({"standardise": "english", "within": "school"}, ("school",)),
        ({"normalise": "english"}, ()),
    ],
)
def test_an_outcome_made_relative_is_known_as_such(prepared, variable, expected):
    jsp = read("jsp").eval("wave = year + 3")
    result = prepared(jsp, variables={"z": variable}, design=JSP | {"outcome": "z"})
    assert result.sample.relative_within == expected


def test_stated_labels_name_columns_variables_and_what_derives_from_them(prepared):
    labels = {"reaction": "Reaction time (ms)", "Days": "Days without sleep"}
    variables = {"late": {"expression": "Days > 4", "label": "After day 4"}, "centred": {"centre": "Days"}}
    models = {"m": "Reaction ~ centred + late + (1 | Subject)"}
    columns = prepared(
        read("sleepstudy"), {"labels": labels}, variables=variables, models=models
    ).sample.columns
    assert [columns[name].label for name in ("Reaction", "late", "centred")] == [
        "Reaction time (ms)",
        "After day 4",
        "Days without sleep (centred)",
    ]
    with pytest.raises(MixladderError, match=r'data.labels names "Dayz".*Did you mean "Days"'):
        prepared(read("sleepstudy"), {"labels": {"Dayz": "Days"}}, models=models, variables=variables)
