"""The manual's commands, study files and links, as a reader would use them."""

import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from datasets import ROOT, data_path, read, reference
from studies import TABLES, run_study, table

import mixladder
from mixladder.loader import load_study

PAGES = sorted([*ROOT.glob("*.md"), ROOT / "config/README.md", *ROOT.glob("docs/*.md")])


def blocks(page):
    """Each fenced block's label and text."""
    return re.findall(
        r"^```([\w ]+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), flags=re.M | re.S
    )


@pytest.mark.parametrize("page", ["README.md", "config/README.md", "docs/coming-from.md"])
def test_the_study_on_a_page_is_fitted(page, tmp_path):
    (text,) = (text for label, text in blocks(page) if label == "yaml study")
    shutil.copy(data_path(re.search(r"path: (\w+\.csv)", text)[1]), tmp_path)
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    study = load_study(tmp_path / "study.yaml")
    models = table(run_study(study, tmp_path, TABLES), "models")
    assert {model.name for model in study.models} <= set(models.index)
    assert len(models) >= 5
    assert set(models.status) <= {"converged", "singular"}


def test_the_python_page_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("docs/python.md")[0][1], {})
    assert f"{reference('sleepstudy')['models']['correlated']['loglik']:.3f}" in capsys.readouterr().out


@pytest.mark.parametrize("page", ["assumptions", "clusters", "comparison", "diagnostics"])
def test_the_python_of_a_methods_page_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {"mixladder": mixladder, "sleep": read("sleepstudy")}
    (text,) = (text for label, text in blocks(f"docs/{page}.md") if label == "python")
    exec(text, names)
    assert {each.status for each in names.values() if isinstance(each, mixladder.Fit)} == {"converged"}


@pytest.mark.slow
def test_the_tutorial_gives_the_numbers_that_it_quotes(tmp_path):
    shutil.copy(data_path("alcohol1_pp.csv"), tmp_path)  # so that nothing is downloaded
    study, results = tmp_path / "alcohol.yaml", tmp_path / "results/alcohol"
    for label, text in blocks("docs/tutorial.md"):
        if label == "sh":
            for words in map(shlex.split, text.splitlines()):
                subprocess.run([sys.executable, "-m", "mixladder.cli", *words[1:]], cwd=tmp_path, check=True)
        elif label == "yaml append":
            study.write_text(study.read_text(encoding="utf-8") + text, encoding="utf-8")
        else:
            assert text in re.sub(r" +#.*", "", study.read_text(encoding="utf-8"))
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").replace("−", "-")
    for deviance in pd.read_csv(results / "tables/comparison.csv").deviance:
        assert f"| {deviance:.3f} |" in page
    fixed = pd.read_csv(results / "tables/fixed_effects.csv").set_index(["model", "term"])
    assert (
        "difference {estimate:.2f}, 95% CI {lower:.2f} to {upper:.2f}".format(**fixed.loc["D", "coa"]) in page
    )
    assert (
        "{estimate:.2f} a year, 95% CI {lower:.2f} to {upper:.2f}".format(**fixed.loc["D", "coa:age_t0"])
        in page
    )
    assert f"rise of {fixed.estimate['B', 'age_t0']:.2f} a year" in page
    for name in re.findall(r"`((?:tables|manuscript)/[^`]*)`", page):
        assert (results / name).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), flags=re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
