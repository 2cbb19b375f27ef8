"""docs/outputs.md, with the pages that it links to, against what the shipped studies write."""

import re

import pandas as pd
import pytest
from datasets import ROOT
from pyarrow import parquet
from studies import run_study, sleep_study

DOCS = ROOT / "docs"
MANUAL = (DOCS / "outputs.md").read_text()
USERS_OWN_COLUMNS = ("data/ingested.arrow", "data/analysis.parquet", "data/imputed.parquet")
SHORT_SAMPLING = {"draws": 100, "tune": 100, "chains": 2, "refits": 0}


def as_pattern(spelling):
    """With <anything> standing for a name, and a folder for all that it holds."""
    return re.sub("<.*?>", "[^/]+", re.escape(spelling)) + ".+" * spelling.endswith("/")


def own_section(name):
    found = re.search(rf"^#+ `{re.escape(name)}`\n(.*?)(?=^#|\Z)", MANUAL, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def described_files():
    """For each path in the first column of the manual's tables: its pattern, and those of its columns."""
    for paths, rest in re.findall(r"^\| (`[^|]*[./][^|]*`) \|(.*)$", MANUAL, re.MULTILINE):
        pages = "\n".join((DOCS / page).read_text() for page in re.findall(r"\]\((\w+\.md)", rest))
        borrowed = [own_section(name) for name in re.findall("`(.*?)`", rest)]
        for path in re.findall("`(.*?)`", paths):
            name = path.rpartition("/")[2]
            text = "\n".join([rest, own_section(name), *borrowed, pages if name in pages else ""])
            rows = re.findall(rf"^\| `{re.escape(name)}` (.*)", pages, re.MULTILINE)
            spelt = [
                *re.findall(r"`([^`\n]+)`", text),
                *re.findall(r"\w+", " ".join(rows)),
                "model",
                *("method", "fmi", "monte_carlo_error"),
            ]
            yield as_pattern(path), "|".join(as_pattern(word) for word in spelt if not word.startswith("<"))


def columns_of(path):
    if path.suffix == ".csv":
        return list(pd.read_csv(path, nrows=0))
    return (
        [name for name in parquet.read_schema(path).names if not name.startswith("__")]
        if path.suffix == ".parquet"
        else []
    )


def undescribed(folder, users_columns=()):
    described, faults = list(described_files()), []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = re.sub(r"^(outcomes|sensitivity)/[^/]+/", "", path.relative_to(folder).as_posix())
        known = next((columns for pattern, columns in described if re.fullmatch(pattern, name)), None)
        if known is None:
            faults.append(name)
        elif name not in USERS_OWN_COLUMNS and not name.startswith(("work/", ".mixladder/")):
            own = users_columns if name == "data/subject_key.csv" else ()
            faults += [
                f"{name}: {c}" for c in columns_of(path) if c not in own and not re.fullmatch(known, c)
            ]
    return faults


def check(layout):
    samples = layout.folder.rglob("data/analysis.parquet")
    assert undescribed(layout.folder, [name for path in samples for name in columns_of(path)]) == []


def test_a_stray_table_and_a_stray_column_are_noticed(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/novel.csv").write_text("model\n")
    (tmp_path / "tables/fixed_effects.csv").write_text("model,estimate,novel\n")
    assert undescribed(tmp_path) == ["tables/fixed_effects.csv: novel", "tables/novel.csv"]


@pytest.mark.slow
def test_every_file_and_column_of_a_shipped_study_is_described(example_results):
    check(example_results)


@pytest.mark.slow
def test_so_are_those_of_the_options_that_no_shipped_study_uses(tmp_path):
    options = {
        "inference": {
            "robust": True,
            "profile": True,
            "bootstrap": {"replicates": 40, "tests": [["A", "B"]]},
        },
        "bayes": {"models": ["B"], "folds": 2} | SHORT_SAMPLING,
        "sensitivity": {"late": {"data": {"keep": "Days > 1"}, "bayes": False}},
    }
    check(run_study(sleep_study(**options), tmp_path))
