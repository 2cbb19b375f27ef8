import numpy as np
import pandas as pd
import pytest
from datasets import ROOT
from studies import run_study, saved, sleep_study

from mixladder.files import read_json
from mixladder.loader import load_study
from mixladder.report.blocks import Figure, Section

STEPS = ("ingest", "prepare", "fit", "clusters")


class Run:
    def __init__(self, study, folder):
        self.layout = run_study(study, folder, STEPS)
        self.text = self.layout.sections("clusters").read_text()
        sections = read_json(self.layout.sections("clusters"), list[Section])
        names = (block.name for section in sections for block in section.blocks if isinstance(block, Figure))
        self.figures = {name.rpartition("_")[2] for name in names}

    def __getitem__(self, name):
        return pd.read_csv(self.layout.table(name))


def pupils(seed=1):
    """Classes of one pupil upwards within schools, crossed with raters."""
    rng = np.random.default_rng(seed)
    room = np.repeat(np.arange(60), rng.integers(1, 16, 60))
    rows, school = len(room), room // 5
    rater, x = rng.integers(0, 8, rows), rng.normal(size=rows) + rng.normal(size=60)[room]
    y = x * rng.normal(1, 0.5, 60)[room] + rng.normal(size=rows)
    y += sum(rng.normal(size=60)[codes] for codes in (room, school, rater))
    columns = {"school": school, "class": room % 5, "rater": rater, "patient": [f"NHS{n}" for n in room]}
    return pd.DataFrame(
        columns | {"x": x, "y": y, "passed": (y > 0) * 1, "kind": rng.choice(list("abc"), rows)}
    )


def run(folder, design, **study):
    return Run({"data": saved(pupils(), folder), "design": {"outcome": "y"} | design} | study, folder)


def test_the_seven_schools_are_reported_as_r_finds_them(tmp_path):
    found = Run(load_study(ROOT / "config/examples/hsb7.yaml"), tmp_path)
    for words in ("F(6, 300) = 10.475", "F(6, 299) = 11.076", "F(6, 293) = 0.798", "36.02", "15.8%", "18.3%"):
        assert words in found.text
    assert "Clustering matters." in found.text
    assert found.text.index("F(6, 300)") < found.text.index("F(6, 299)") < found.text.index("F(6, 293)")
    assert found.figures >= {"pooling", "lines", "caterpillar"}
    assert len(found["cluster_pairs"]) == 21 and len(found["contextual_effects"]) == 3


def test_all_schools_have_contextual_effects_and_simple_slopes(tmp_path):
    found = Run(load_study(ROOT / "config/examples/hsb.yaml", {"primary": "G"}), tmp_path)
    assert set(found["contextual_effects"]["mean"]) == {"MEANSES"}
    assert set(found["cross_level_slopes"]["moderator"]) == {"MEANSES", "Sector"}
    assert "G is singular" in found.text and "exclude zero number" not in found.text
    assert "Of 12,720 pairs" in found.text and " minus " not in found.text


@pytest.mark.parametrize(
    ("design", "groupings"),
    [
        ({"clusters": ["school/class"], "focal": ["x"]}, 2),
        ({"clusters": ["school", "rater"], "crossed": True, "focal": ["kind"]}, 2),
    ],
)
def test_each_grouping_has_a_share_and_a_test(tmp_path, design, groupings):
    found = run(tmp_path, design)
    shares = found["variance_partition"].groupby(["model", "method"])["share"]
    assert (shares.size() == groupings + 1).all() and np.allclose(shares.sum(), 1)
    assert found["cluster_tests"]["p"].notna().sum() == groupings
    assert set(found["cluster_anova"]["analysis"]) == {"anova", "ancova", "separate_slopes"}
    assert {"pooling", "lines", "curve", "caterpillar"} <= found.figures


def test_a_yes_or_no_outcome_has_no_least_squares(tmp_path):
    found = run(tmp_path, {"outcome": "passed", "family": "binomial", "clusters": ["school"], "focal": ["x"]})
    assert found["cluster_anova"].empty and found["design_effect"].empty and "F(" not in found.text
    assert "latent scale" in found.text and "log odds" in found.text and "caterpillar" in found.figures
    assert len(found["contextual_effects"]) == 3
    assert found["pooling"]["partial"].between(0, 1).all()


def test_subjects_are_not_named(tmp_path):
    data = saved(pupils().query("school == 1"), tmp_path)
    found = Run({"data": data, "design": {"outcome": "y", "subject": "patient", "focal": ["x"]}}, tmp_path)
    pictures = "".join(path.read_text() for path in found.layout.figures.glob("*.svg"))
    assert " minus " in found.text and "NHS" not in found.text + pictures


def test_without_a_ladder_the_null_model_is_fitted_here(tmp_path):
    found = run(tmp_path, {"clusters": ["school"]}, models={"mine": "y ~ x + (1 | school)"})
    assert set(found["variance_partition"]["model"]) == {"(null)", "mine"}
    assert found["cluster_anova"]["df"].tolist() == [11, len(pupils()) - 12]


def test_a_model_with_no_random_effects_has_nothing_to_show(tmp_path):
    assert run(tmp_path, {"clusters": ["school"]}, models={"mine": "y ~ x"}).text.strip() == "[]"


def test_an_outcome_centred_within_clusters_is_not_compared_between_them(tmp_path):
    design = {"outcome": "z", "clusters": ["school"], "focal": ["x"]}
    found = run(tmp_path, design, variables={"z": {"centre": "y", "within": "school"}})
    assert "by construction" in found.text
    assert found["cluster_anova"].empty and found["contextual_effects"].empty


def test_a_study_with_time_has_no_such_job(tmp_path):
    assert not run_study(sleep_study(), tmp_path, ["clusters"]).sections("clusters").exists()
