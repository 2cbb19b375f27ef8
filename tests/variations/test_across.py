"""The tables across outcomes and variations."""

import numpy as np
import pandas as pd
import pytest
from datasets import reference
from mixladder.pipeline.settings_files import write_settings
from msgspec.structs import replace
from studies import default_study, run_job, saved, sleep_study

from mixladder.files import read_json
from mixladder.loader import study_from
from mixladder.pipeline.plan import plan
from mixladder.report.blocks import Concern, Paragraph, Section


def across(study, folder, kind, *steps):
    """The table and the blocks of `kind`. The main analysis goes last, since it reads the others."""
    analyses = plan(replace(study, output=str(folder / "results")))
    write_settings(analyses[0])
    for analysis in reversed(analyses):
        for job in analysis.jobs:
            if job.step.name in ("ingest", "prepare", "fit", kind, *steps):
                run_job(job)
    layout = analyses[0].layout
    blocks = [
        block for section in read_json(layout.sections(kind), list[Section]) for block in section.blocks
    ]
    return pd.read_csv(layout.table(kind)), blocks


def texts(blocks, kind=Paragraph):
    return " ".join(block.text for block in blocks if isinstance(block, kind))


def test_outcomes_have_their_own_samples_and_adjusted_p_values(tmp_path):
    """Balanced pairs, so each test is the paired t test, and its t is set by construction."""
    random, subjects, wanted = np.random.default_rng(1), 40, {"y1": 5.0, "y2": 2.15, "y.3": -0.5}
    frame = pd.DataFrame({"id": np.tile(np.arange(subjects), 2), "x": np.repeat([0, 1], subjects)})
    for name, t in wanted.items():
        kept = subjects - 10 * (name == "y.3")
        change = random.normal(size=kept)
        change = (change - change.mean()) / change.std(ddof=1) + t / np.sqrt(kept)
        level, gap = 3 * random.normal(size=kept), np.full(subjects - kept, np.nan)
        frame[name] = np.concatenate([level, gap, level + change, gap])
    study = {"data": saved(frame, tmp_path), "models": {"own": "y1 ~ x + (1 | id)"}, "outcomes": list(wanted)}
    table, blocks = across(study_from(study, tmp_path), tmp_path, "outcomes", "overview")

    assert table["outcome"].tolist() == list(wanted)
    assert table["n"].tolist() == [80, 80, 60]
    assert table["statistic"].tolist() == pytest.approx(list(wanted.values()), rel=1e-4)
    assert table["p_holm"].tolist() == pytest.approx(table["p"] * [3, 2, 1])
    assert table["p_fdr"].tolist() == pytest.approx(table["p"] * [3, 1.5, 1])
    assert "differs from zero for y1 (positive). For y2, p is below 0.05 only before adjustment." in texts(
        blocks
    )
    assert "outcomes/y_3/report.html" in (tmp_path / "results/report.html").read_text()


def test_estimates_share_a_panel_only_when_they_mean_the_same(tmp_path):
    sensitivity = {
        "able": {"data": {"keep": "raven > 20"}},
        "centred": {"primary": "G"},
        "later": {"design": {"time_origin": 2}},
        "raw": {"variables": {"english_z": {"expression": "english"}}},
        "boys": {"data": {"categorical": {"gender": ["girl", "boy"]}}},
    }
    table, _ = across(default_study(sensitivity=sensitivity), tmp_path, "sensitivity")
    panels = table.groupby(["effect", "scale"], sort=False)["variation"].agg(" ".join).tolist()
    assert panels == [
        "(as stated) able centred",
        "(as stated) able centred later",  # the origin leaves the difference in slopes as it was
        "later",
        "raw",
        "raw",
        "boys",
        "boys",
    ]
    estimates = table.set_index(["variation", "term"])["estimate"]
    fixed = reference("jsp_default")["models"]["D"]["fixed"]
    expected = next(row for row in fixed if row["term"] == "gendergirl")
    level, slope = estimates["(as stated)"]
    assert level == pytest.approx(expected["estimate"], abs=1e-3 * expected["se"])
    assert estimates["later", "gendergirl"] == pytest.approx(level + 2 * slope, abs=1e-5)
    assert estimates["boys", "genderboy"] == pytest.approx(-level, abs=1e-5)
    assert (tmp_path / "results/figures/sensitivity.svg").exists()


def test_a_variation_without_the_focal_term_is_named_and_not_dropped(tmp_path):
    study = sleep_study(sensitivity={"empty": {"primary": "A"}})
    table, blocks = across(study_from(study, tmp_path), tmp_path, "sensitivity")
    assert table["variation"].tolist() == ["(as stated)", "empty"]
    assert table["estimate"].tolist() == pytest.approx([10.4673, np.nan], abs=1e-4, nan_ok=True)
    assert texts(blocks, Concern) == "empty: model A has no focal term to show."


def test_a_recipe_that_names_a_subject_is_not_spelt_out(tmp_path):
    variables = {"mended": {"expression": "Reaction + 10 * (Subject == 308)"}}
    study = sleep_study(variables=variables, sensitivity={"mended": {"design": {"outcome": "mended"}}})
    table, _ = across(study_from(study, tmp_path), tmp_path, "sensitivity")
    assert table["scale"].nunique() == 2
    assert not table["scale"].str.contains("== 308").any()


@pytest.mark.slow
def test_other_priors_show_in_the_posterior_rows(tmp_path):
    tight = {"priors": {"Days": "normal(0, 0.01)"}}
    study = sleep_study(bayes={"models": ["B"], "refits": 0}, sensitivity={"tight": tight})
    table, _ = across(study_from(study, tmp_path), tmp_path, "sensitivity", "sample")
    posterior = table[table["method"] == "posterior"].set_index("variation")  # of B, which D repeats
    assert posterior["estimate"]["(as stated)"] == pytest.approx(10.47, abs=0.3)
    assert posterior.loc["tight", ["estimate", "se"]].tolist() == pytest.approx([0, 0.01], abs=0.002)
