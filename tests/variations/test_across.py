"""The tables across outcomes and variations."""

import numpy as np
import pandas as pd
import pytest
from chapters import words
from datasets import read, reference
from studies import example_mapping, run_study, saved, sleep_study

from mixladder import analyse
from mixladder.report.chapters import variations

SLEEP = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}


def across(study, folder, name):
    layout = run_study(study, folder, (name, "draw_variations"))
    assert "nothing-to-show" not in (layout.figures / f"{name}.svg").read_text()
    return pd.read_csv(layout.table(name))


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
    study = {"models": {"own": "y1 ~ x + (1 | id)"}, "outcomes": list(wanted)}
    table = across(study | {"data": saved(frame, tmp_path)}, tmp_path, "outcomes")

    assert table["outcome"].tolist() == list(wanted)
    assert table["n"].tolist() == [80, 80, 60]
    assert (table["estimate"] / table["se"]).tolist() == pytest.approx(list(wanted.values()), rel=1e-4)
    assert table["p_holm"].tolist() == pytest.approx(table["p"] * [3, 2, 1])
    assert table["p_fdr"].tolist() == pytest.approx(table["p"] * [3, 1.5, 1])
    assert table["folder"][2] == "outcomes/y_3"
    text = words(variations, analyse(frame, **study))
    assert "it was clear for y1 (higher). For y2 it was clear only before adjustment." in text


def test_estimates_share_a_panel_only_when_they_mean_the_same():
    sensitivity = {
        "able": {"data": {"keep": "raven > 20"}},
        "centred": {"primary": "G"},
        "later": {"design": {"time_origin": 2}},
        "raw": {"variables": {"english_z": {"expression": "english"}}},
        "boys": {"data": {"categorical": {"gender": ["girl", "boy"]}}},
    }
    keys = {key: example_mapping("jsp")[key] for key in ("variables", "design", "method")}
    table = analyse(read("jsp"), **keys, sensitivity=sensitivity).tables["sensitivity"]
    differences = table[table["kind"] == "difference"].set_index("variation")
    panels = (
        differences.reset_index().groupby(["effect", "units"], sort=False)["variation"].agg(" ".join).tolist()
    )
    assert panels == ["(as stated) able centred later", "raw", "boys"]
    fixed = {row["term"]: row["estimate"] for row in reference("jsp_default")["models"]["D"]["fixed"]}
    last = fixed["gendergirl"] + 2 * next(
        fixed[term] for term in fixed if "gendergirl" in term and ":" in term
    )
    found = differences["estimate"][["(as stated)", "later", "boys"]]
    assert found.tolist() == pytest.approx([last, last, -last], abs=1e-4)


def test_the_comparison_that_was_declared_leads_and_a_changed_conclusion_is_marked():
    frame = read("sleepstudy").assign(
        arm=lambda rows: np.where(rows["Subject"].isin([309, 310, 335]), "b", "a")
    )
    analysis = analyse(
        frame,
        design=SLEEP | {"focal": ["arm"]},
        means={"early": {"compare": "arm", "at": {"Days": 2}}},
        sensitivity={"fewer": {"data": {"keep": "Subject > 310"}}, "ml": {"method": "ml"}},
    )
    first = analysis.tables["sensitivity"].query("stated_rank == 1")
    assert first[["declared", "at"]].drop_duplicates().values.tolist() == [["early", 2]]
    assert first["agrees"].tolist() == ["", "no", "yes"]
    assert "The conclusion was different in fewer." in words(variations, analysis)


def test_a_variation_without_findings_is_named_and_not_dropped(tmp_path):
    table = across(sleep_study(sensitivity={"empty": {"primary": "A"}}), tmp_path, "sensitivity")
    assert table["variation"].tolist() == ["(as stated)", "empty"]
    assert table["estimate"].tolist() == pytest.approx([9 * 10.4673, np.nan], abs=1e-3, nan_ok=True)
    assert table["note"][1] == "Model A has neither a focal predictor nor time."


def test_a_recipe_that_names_a_subject_is_not_spelt_out():
    variables = {"mended": {"expression": "Reaction + 10 * (Subject == 308)"}}
    sensitivity = {"mended": {"design": {"outcome": "mended"}}}
    units = analyse(read("sleepstudy"), design=SLEEP, variables=variables, sensitivity=sensitivity).tables[
        "sensitivity"
    ]["units"]
    assert units.nunique() == 2
    assert not units.str.contains("== 308").any()


@pytest.mark.slow
def test_other_priors_show_in_the_posterior_rows(tmp_path):
    tight = {"priors": {"Days": "normal(0, 0.01)"}}
    study = sleep_study(bayes={"models": ["B"], "refits": 0}, sensitivity={"tight": tight})
    table = across(study, tmp_path, "sensitivity")
    table[["estimate", "se"]] /= 9  # days
    posterior = table[table["method"] == "posterior"].set_index("variation")  # of B, which D repeats
    assert posterior["estimate"]["(as stated)"] == pytest.approx(10.47, abs=0.3)
    assert posterior.loc["tight", ["estimate", "se"]].tolist() == pytest.approx([0, 0.01], abs=0.002)
