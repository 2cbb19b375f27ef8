"""Slips of a hand-typed study file, each answered with what to write."""

import pytest

from mixladder.errors import MixladderError
from mixladder.loader import load_study


def load(folder, data="", design=""):
    (folder / "a.csv").write_text("y,id,t,arm,age,date\n1,2,3,a,5,6\n")
    text = f"data:\n  path: a.csv\n  {data}\ndesign:\n  outcome: y\n  subject: id\n  time: t\n  {design}\n"
    (folder / "study.yaml").write_text(text, encoding="utf-8")
    return load_study(folder / "study.yaml")


@pytest.mark.parametrize(
    ("data", "design", "said"),
    [
        ("missing: 8, 9", "", "line 3.*List each code"),
        ("missing: {y: [-99 thru -90]}", "", "List each code"),
        ("", "focal: arm, age", r"line 8.*\[arm, age\]"),
        ("", "focal:arm", "line 8: a space must follow"),
        (r'sheet: "C:\Users"', "", "line 3.*Write / in a path"),
        ("keep: t < 5 and y > 0", "", "write & for and"),
        ("", "controls: [log(age)]", "calculated column under variables"),
        ("", "focal: [arm * age]", "interaction in a formula under models"),
        ("", "clusters: [arm:age]", "Write school/class"),
        ("", "offset: offset(log(age))", "the term alone"),
        ("", "focal: [poly(age, 2)]", "line 8.*holds a comma.*quotes"),
        ("keep: 0 < t < 5", "", "Join two with &"),
        ("keep: arm == “a”", "", "Type the plain one"),
        ("keep: arm == drug", "", "A label goes between quotes"),
    ],
)
def test_a_slip_is_answered_with_what_to_write(tmp_path, data, design, said):
    with pytest.raises(MixladderError, match=said):
        load(tmp_path, data, design)


def test_a_pasted_minus_sign_is_a_minus(tmp_path):
    assert "-99" in load(tmp_path, "missing: [−99]").data.missing
