import pandas as pd
import pytest
from datasets import read

import mixladder
from mixladder.data.sample import Grouping, Sample
from mixladder.report.equations.algebra import Algebra
from mixladder.report.equations.written import equation_blocks
from mixladder.report.nesting import Nesting


def written(formula, data, subject=None, **options):
    """Each label's equations as text, with subscripts after an underscore."""
    data = data.astype(dict.fromkeys(data.select_dtypes("str"), "category"))  # as in the analysis table
    grouping = subject and Grouping(subject, (subject,), data[subject].nunique())
    sample = Sample(len(data), None, None, None, grouping, (), (), (), {}, (), ())
    model = Algebra(mixladder.fit(formula, data, **options), sample, Nesting(data))
    found = {}
    for line in equation_blocks(model)[0].lines:
        own = found.setdefault(line.label, []) if line.label else found[next(reversed(found))]
        own.append(
            "".join(part if isinstance(part, str) else f"{part.text}_{part.below}" for part in line.parts)
        )
    return found


@pytest.fixture(scope="module")
def pupils():
    pupils = read("jsp").query("school <= 12")
    return pupils.assign(size=pupils.groupby("school")["id"].transform("nunique"))


def test_a_growth_model_is_written_as_the_textbook_has_it(pupils):
    found = written("english ~ raven * year + (year | id)", pupils, "id")
    assert found["Level 1 (observation)"] == ["english_ij = π_0j + π_1j × year_ij + ε_ij"]
    assert found["Level 2 (subject)"] == [
        "π_0j = β_0 + β_1 × raven_j + u_0j",
        "π_1j = β_2 + β_3 × raven_j + u_1j",
    ]
    assert found["Composite"] == [
        "english_ij = β_0 + β_1 × raven_j + β_2 × year_ij + β_3 × raven_j × year_ij + u_0j + u_1j × year_ij + ε_ij"
    ]


def test_each_predictor_enters_at_its_own_level_of_three(pupils):
    found = written("english ~ year * size + raven + (1 | id) + (raven | school)", pupils)
    assert found["Level 1 (observation)"] == ["english_ijk = π_0jk + π_1jk × year_ijk + ε_ijk"]
    assert found["Level 2 (id)"] == ["π_0jk = θ_0k + θ_1k × raven_jk + u_0jk", "π_1jk = θ_2k"]
    assert found["Level 3 (school)"] == [
        "θ_0k = β_0 + β_2 × size_k + v_0k",
        "θ_1k = β_3 + v_1k",
        "θ_2k = β_1 + β_4 × size_k",
    ]


def test_crossed_groupings_share_a_level():
    found = written("diameter ~ (1 | plate) + (1 | sample)", read("Penicillin"))
    assert found["Level 2 (plate and sample)"] == ["π_0jk = β_0 + u_0j + v_0k"]


def test_counts_have_a_link_and_an_offset_and_no_residual():
    found = written("y ~ period + offset(lage) + (1 | subject)", read("epil"), family="poisson")
    assert found["Composite"] == ["log μ_ij = β_0 + β_1 × period_ij + u_0j + lage_ij"]
    assert found["Distributions"][0] == "y_ij ~ Poisson with mean μ_ij"


def test_independent_effects_have_a_distribution_each():
    found = written("Reaction ~ Days + (Days || Subject)", read("sleepstudy"))
    assert [line.partition(" ~")[0] for line in found["Distributions"]] == ["ε_ij", "u_0j", "u_1j"]


def test_subjects_as_fixed_effects_are_not_named():
    sleep = read("sleepstudy").head(30)
    sleep["Subject"] = pd.Categorical("patient-" + sleep["Subject"].astype(str))
    found = written("Reaction ~ Days + Subject", sleep, "Subject")
    assert found["Equation"] == ["Reaction_i = β_0 + β_1 × Days_i + β_2 × (each Subject)_i + ε_i"]


def test_each_coefficient_is_numbered_as_its_random_effect_is(pupils):
    found = written("english ~ 0 + gender + raven + year + (year + raven | school)", pupils)
    assert found["Level 2 (school)"] == ["π_0j = u_0j", "π_1j = β_3 + u_1j", "π_2j = β_2 + u_2j"]
