"""Each concern about the data has a line of the study file, which removes it once any blanks are filled."""

import re

import numpy as np
import pandas as pd
import pytest
from studies import merged

from mixladder.data.sample import Note
from mixladder.loader import study_from

ROWS = np.arange(60)
TABLE = pd.DataFrame({"id": (ROWS // 3 + 1).astype(str), "t": ROWS % 3, "y": np.sin(ROWS)})
TABLE["sex"] = np.where(ROWS // 3 % 2, "Male", "Female")
DESIGN = {"outcome": "y", "subject": "id", "time": "t", "focal": "sex"}
WIDE = TABLE.pivot_table("y", ["id", "sex"], "t").add_prefix("y").reset_index()
STUBS = "data: {wide: {stubs: y, time: t}}"
CONTROL = "design: {controls: x}"


def changed(column, row, value):
    return TABLE.assign(**{column: TABLE[column].mask(row == ROWS + 1, value)})


# The table, the study's further lines, and the words of the concern.
CASES = {
    "encoding": (TABLE.replace("Male", "Mâle"), "{}", "not Unicode"),
    "lookalikes": (changed("id", 5, "02"), "{}", "only in case, spacing or zeros"),
    "word": (changed("id", 60, "Keskiarvo"), "{}", "is a word"),
    "label": (changed("sex", 1, "NA"), "{}", "a label of its own"),
    "keep": (TABLE, """data: {keep: "sex != 'male' | t > 0"}""", "no row has"),
    "expression": (TABLE, f"""variables: {{x: "t * t * (sex == 'male') + y"}}\n{CONTROL}""", "no row has"),
    "gaps": (
        TABLE.assign(raw=np.where(ROWS % 7, np.cos(ROWS), np.nan)),
        f"variables: {{x: {{centre: raw}}}}\n{CONTROL}",
        "observed outcomes",
    ),
    "moved": (TABLE.assign(site=(ROWS + 1) // 6), "design: {clusters: site}", "more than one site"),
    "unnumbered": (WIDE.rename(columns={"y0": "baseline_y"}), STUBS, "may belong"),
    "fraction": (WIDE.rename(columns={"y2": "y2.1"}), STUBS, "give each time"),
}


@pytest.fixture
def notes(prepared):
    return lambda study: prepared(None, **study).sample.notes


def study_of(table, lines, folder):
    table.to_csv(folder / "data.csv", index=False, encoding="cp1252")
    return merged({"data": {"path": str(folder / "data.csv")}, "design": DESIGN}, lines)


@pytest.mark.parametrize("case", CASES)
def test_a_concerns_line_removes_it(case, notes, tmp_path):
    table, lines, words = CASES[case]
    study = study_of(table, lines, tmp_path)
    [concern] = [note for note in notes(study) if words in note.text]
    filled = re.sub(r"<id in row (\d+)>", lambda blank: table["id"][int(blank[1]) - 1], concern.remedy)
    assert (concern.kind, filled != concern.remedy) == ("concern", case in ("lookalikes", "word"))
    assert not [
        note for note in notes(merged(study, filled.replace("<its time>", "0"))) if words in note.text
    ]


def test_heavy_ties_offer_a_variation_with_a_yes_or_no(notes, tmp_path):
    lines = "variables: {z: {normalise: y}}\ndesign: {outcome: z, residuals: ar1}"
    study = study_of(TABLE.assign(y=TABLE["y"].clip(0)), lines, tmp_path)
    [concern] = [note for note in notes(study) if note.kind == "concern"]
    [variation] = study_from(merged(study, concern.remedy), tmp_path).sensitivity
    assert (variation.study.variables[0].source, variation.study.design.residuals) == (
        "ifelse(y == 0, 0, 1)",
        None,
    )


def test_a_joined_files_encoding_is_stated_in_its_own_entry_and_its_gaps_are_a_warning(notes, tmp_path):
    towns = pd.DataFrame({"id": range(1, 20), "x": np.resize(["Århus", "Ribe", "Vejle"], 19)})
    towns.to_csv(tmp_path / "towns.csv", index=False, encoding="cp1252")
    study = study_of(TABLE, f"data: {{join: [{{path: towns.csv, by: id}}]}}\n{CONTROL}", tmp_path)
    concern, warning = notes(study)
    assert (warning.kind, "Add the rows that it lacks" in warning.text) == ("warning", True)
    assert notes(merged(study, concern.remedy.replace("<the path of towns.csv>", "towns.csv"))) == (warning,)


def test_a_mended_comparison_spells_out_no_subject(notes, tmp_path):
    study = study_of(TABLE, """data: {keep: "id != '17' & sex != 'male'"}""", tmp_path)
    assert [note.remedy for note in notes(study)] == ['data: {keep: "<the same, with a label that sex has>"}']


def test_there_is_no_concern_without_a_line():
    with pytest.raises(TypeError, match="needs a line"):
        Note("Something is amiss.", "concern")
