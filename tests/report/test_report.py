import base64
import html
import json
import re

import docx
import openpyxl
import pandas as pd
import pytest
import yaml
from datasets import read
from mixladder.report.sections.paper.methods import methods_sections
from studies import TABLES, alcohol_study, run_study, saved, sleep_study, table

from mixladder.bayes.record import Convergence, Record, Summary
from mixladder.data.stored import read_flow, read_sample
from mixladder.errors import MixladderError
from mixladder.fitting.storage import read_model
from mixladder.pipeline.fingerprints import versions
from mixladder.study.loader import study_from


def report_of(study, folder):
    """The layout, the first screen, and the whole report with the text of its figures."""
    layout = run_study(study, folder)
    page = layout.report.read_text(encoding="utf-8")
    page = re.sub(r"base64,([^\"]*)", lambda found: base64.b64decode(found[1]).decode(), page)
    page = html.unescape(re.sub(r"base64,[^\"]*", "", page))
    return layout, page[page.index("<main>") : page.index("<nav")], page


def rows_of(page, caption):
    """The cells of the table whose caption starts so, by the label of their row."""
    body = re.search(rf"</b> {caption}.*?</table>", page, re.DOTALL)[0]
    rows = (re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row, re.DOTALL) for row in body.split("<tr")[1:])
    return {label: cells for label, *cells in rows}


def assert_rounded(text, values):
    """The text's numbers are these values, each to the places that it shows."""
    shown = re.findall(r"-?\d+\.?\d*", text.replace("−", "-").replace(",", "").replace("95%", ""))
    assert len(shown) == len(values), text
    for figure, value in zip(shown, values, strict=True):
        assert float(figure) == pytest.approx(value, abs=0.5001 * 10 ** -len(figure.partition(".")[2])), text


@pytest.fixture(scope="module")
def sleep():
    sleep = read("sleepstudy")
    sleep["arm"] = (sleep["Subject"] % 2).map({0: "control", 1: "treated"})
    sleep["Subject"] = "patient-" + sleep["Subject"].astype(str)
    sleep.loc[[0, 5], "Reaction"] = None
    return sleep.sample(frac=1, random_state=1)


@pytest.fixture(scope="module")
def trial(tmp_path_factory, sleep):
    folder = tmp_path_factory.mktemp("trial")
    study = sleep_study(
        data=saved(sleep, folder) | {"keep": 'Subject != "patient-372"'},
        design={"outcome": "Reaction", "subject": "Subject", "time": "Days", "focal": ["arm"]},
        report={"links": {"arm": "Reaction", "fatigue": ["Reaction"]}, "unmeasured": ["fatigue"]},
    )
    return report_of(study, folder)


def test_the_first_screen_gives_the_numbers_of_the_csv_files(trial):
    layout, summary, _ = trial
    fixed = table(layout, "fixed_effects").loc["C"].set_index("term")[["estimate", "lower", "upper"]]
    assert_rounded(re.search(r" is ([^a-z]*to[^a-z]*) at Days 0", summary)[1], fixed.loc["armtreated"])
    assert_rounded(re.search(r"changes by (.*?\))", summary)[1], 9 * fixed.loc["armtreated:Days"])
    assert_rounded(re.search(r"Days 0 to 9 is (.*?\))", summary)[1], 9 * fixed.loc["Days"])
    assert (
        re.search(r"(?:favours|lowest for) model (\w)", summary)[1]
        == table(layout, "comparison")["aic"].idxmin()
    )
    assert "168 observations of Reaction on 17 subjects" in summary
    assert summary.count("<img") == 1


def test_the_taxonomy_table_gives_the_numbers_of_the_csv_files(trial):
    layout, _, page = trial
    rows, names = rows_of(page, "Models of Reaction"), list(table(layout, "comparison").index)
    assert rows[""] == [f"Model {name}" for name in names]
    cells = pd.DataFrame({label: each for label, each in rows.items() if each}, index=names)
    labels = {
        "(Intercept)": "Intercept",
        "armtreated": "arm: treated",
        "armtreated_c": "arm: treated (centred)",
        "armtreated:Days": "arm: treated × Days",
    }
    for row in table(layout, "fixed_effects").loc[names].itertuples():
        cell = cells.loc[row.Index, labels.get(row.term, row.term)]
        assert_rounded(cell, [row.estimate, row.se])
        assert cell.count("*") == sum(row.p < level for level in (0.05, 0.01, 0.001))
    for row in table(layout, "variance_components").loc[names].itertuples():
        if pd.notna(row.term2):
            cell = cells.loc[row.Index, "Covariance (correlation), subject: Intercept with Days"]
            assert_rounded(cell, [row.variance, row.sd_or_correlation])
        else:
            label = "residual" if row.group == "Residual" else f"subject: {labels.get(row.term, row.term)}"
            assert_rounded(cells.loc[row.Index, f"Variance, {label}"], [row.variance])
    for column, label in {"deviance": "Deviance", "aic": "AIC", "bic": "BIC", "n": "Rows"}.items():
        assert_rounded(" ".join(cells[label]), table(layout, "comparison").loc[names, column])


def test_the_results_paragraph_gives_the_numbers_of_the_csv_files(trial):
    layout, _, page = trial
    arm = table(layout, "fixed_effects").loc["C"].set_index("term").loc["armtreated"]
    text = re.search(r"coefficients were: arm: treated, (.*?p = [\d.]+)", page)[1]
    assert_rounded(text, arm[["estimate", "lower", "upper", "df", "statistic", "p"]])


def test_the_baseline_table_describes_each_subjects_first_observed_visit(trial, sleep):
    rows = rows_of(trial[2], "Baseline characteristics")
    first = sleep.dropna().query("Subject != 'patient-372'").sort_values("Days").groupby("Subject").first()
    groups = [first, *(own for _, own in first.groupby("arm"))]
    assert rows["Characteristic"] == ["All", "arm: control", "arm: treated"]
    assert rows["Subjects"] == [str(len(own)) for own in groups]
    for cell, own in zip(rows["Reaction, mean (SD)"], groups, strict=True):
        assert_rounded(cell, own["Reaction"].agg(["mean", "std"]))
    assert "Days 0, or later for 1 subject." in trial[2]


def test_the_methods_say_what_was_done_and_list_just_what_they_cite(trial):
    methods, references = re.search(
        r">Methods</h3>(.*?)<h3.*>References</h3>(.*?)</ul>", trial[2], re.DOTALL
    ).groups()
    assert "Of 180 rows, we excluded 10 rows that do not meet" in methods
    assert 'which removed 1 subject; 2 rows because "Reaction" is missing.' in methods
    assert "Estimation was by maximum likelihood (ML)." in methods
    assert f"pandas {pd.__version__}" in methods
    assert "F tests of the REML fits" in methods  # there are under 40 subjects
    assert not re.search("restricted|Kenward|prior|bootstrap", methods)
    cited = set(re.findall(r"\((\w+)[^()]*, (\d{4})\)", methods))
    assert ("Satterthwaite", "1946") in cited
    assert set(re.findall(r"<li>([\w-]+),[^<]*?\((\d{4})\)", references)) == cited


def test_the_methods_give_each_prior_and_own_up_to_chains_that_did_not_converge(trial, tmp_path):
    layout = trial[0]
    priors = {"(Intercept)": "normal(250, 50)", "Days": "normal(0, 9)", "armtreated": "normal(0, 30)"}
    summary = [Summary(name, "fixed", 0, 1, 0, 0, 1, 9, 9, prior) for name, prior in priors.items()]
    summary += [Summary(name, "sd", 0, 1, 0, 0, 1, 9, 9, "exponential(1)") for name in ("sd(a)", "sd(b)")]
    record = Record("C", convergence=Convergence(4, 500, 0.8, 7, 1.2, 9, 9), summary=tuple(summary))
    study, model = study_from(sleep_study(bayes={"draws": 500}), tmp_path), read_model(layout.fit("C"))
    methods, _ = methods_sections(
        study, read_sample(layout), read_flow(layout), [model], model, [record], set(), versions()
    )
    text = next(each.text for each in methods.blocks if each.lead == "Bayesian estimation.")
    assert "4 chains of 500 draws" in text
    assert (
        "normal(250, 50) for the intercept; normal(0, 9) for Days and normal(0, 30) for arm: treated; "
        "exponential(1) for standard deviations of random effects."
    ) in text
    assert text.endswith("The chains of model C did not converge.")


def test_the_diagrams_are_described_in_words_and_recorded_with_the_manuscript(trial):
    layout, _, page = trial
    assert "subject (n = 17) contains observation (n = 168)" in page
    assert "arm: treated enters coefficient of Days" in page
    assert "fatigue is assumed to affect Reaction" in page
    recorded = json.loads(layout.provenance.read_text())["outputs"]
    assert {f"manuscript/tables.{suffix}" for suffix in ("docx", "tex", "xlsx")} <= set(recorded)


def test_a_primary_model_that_repeats_an_earlier_one_is_reported_as_that_one(trial):
    _, summary, page = trial
    assert "What model C finds" in summary
    assert "it would repeat model C" in page


def test_identifiers_and_paths_stay_out_and_the_key_stays_with_the_data(trial):
    layout, _, page = trial
    assert "patient-" not in page + (layout.folder / "manuscript/tables.tex").read_text()
    assert str(layout.folder.parent) not in page
    key = pd.read_csv(layout.folder / "data/subject_key.csv")
    assert key["running_number"].tolist() == list(range(1, 18))
    assert key["Subject"].str.startswith("patient-").all()


@pytest.mark.slow
def test_an_outcome_normalised_within_time_is_said_to_be_relative_and_has_no_growth(tmp_path):
    design = {"outcome": "z", "subject": "Subject", "time": "Days"}
    study = sleep_study(design=design, variables={"z": {"normalise": "Reaction", "within": "Days"}})
    _, summary, page = report_of(study, tmp_path)
    assert summary.index("relative standing") < summary.index("What was studied")
    assert "The change in mean" not in page
    assert "the coefficients were" not in page
    assert "Ordered-quantile normalisation of Reaction within each Days" in page
    assert "ordered quantiles, within each Days (Peterson and Cavanaugh, 2020)" in page


def test_a_model_without_a_design_is_described_by_its_formula(tmp_path):
    study = {"data": sleep_study()["data"], "models": {"m": "Reaction ~ Days + (Days | Subject)"}}
    _, summary, _ = report_of(study, tmp_path)
    assert "180 observations of Reaction, grouped by Subject (18)" in summary
    assert "10.47 (95% CI 7.21 to 13.73) per unit of Days" in summary  # lmerTest's estimate and interval


@pytest.mark.parametrize(
    ("stem", "rows", "formula", "trouble"),
    [
        ("sleepstudy", "Days in (0, 9)", "Reaction ~ Days + (Days | Subject)", "cannot be identified"),
        ("Dyestuff2", "Yield < 100", "Yield ~ (1 | Batch)", "is singular"),
    ],
)
def test_a_doubtful_fit_comes_first_with_the_lines_that_mend_it(stem, rows, formula, trouble, tmp_path):
    study = {"data": saved(read(stem).query(rows), tmp_path), "models": {"m": formula}}
    _, summary, _ = report_of(study, tmp_path)
    first = re.search(r"<li>(.*?)<code[^>]*>(.*?)</code>", summary, re.DOTALL)
    assert first[1].startswith(f"<p>Model m {trouble}.")
    assert ("finds" in summary) == (trouble == "is singular")
    mended = run_study(study | yaml.safe_load(first[2]), tmp_path / "again", TABLES)
    assert table(mended, "models").loc["m_simpler", "status"] == "converged"


@pytest.mark.slow
def test_users_text_stays_text_from_the_data_to_every_file(sleep, tmp_path):
    levels, name = {"control": "=1+1", "treated": "<script>$x$ 5%"}, "группа & $arm_1"
    data = sleep.assign(**{name: sleep["arm"].map(levels)})
    design = {"outcome": "Reaction", "subject": "Subject", "time": "Days", "focal": [name]}
    study = sleep_study(data=saved(data, tmp_path), design=design, report={"links": {name: "Reaction"}})
    layout, _, page = report_of(study | {"title": "<script>"}, tmp_path)
    assert "<script" not in layout.report.read_text(encoding="utf-8")
    assert f"{name} is assumed to affect Reaction" in page
    header = ["Characteristic", "All", *(f"{name}: {level}" for level in sorted(levels.values()))]
    folder = layout.folder / "manuscript"
    assert [cell.text for cell in docx.Document(folder / "tables.docx").tables[0].rows[0].cells] == header
    assert [cell.value for cell in openpyxl.load_workbook(folder / "tables.xlsx")["baseline"][2]] == header
    assert r"группа \& \$arm\_1: =1+1" in (folder / "tables.tex").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_control_that_the_links_put_after_a_focal_predictor_is_a_concern(tmp_path):
    links = {"links": {"coa": "home", "home": "peer", "peer": "alcuse"}, "unmeasured": "home"}
    _, summary, _ = report_of(alcohol_study(report=links), tmp_path)
    assert "coa comes before peer" in summary
    assert "sensitivity: {unadjusted: {design: {controls: []}}}" in summary


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"Days": "Reactoin"}, 'Did you mean "Reaction"'),
        ({"Days": "Reaction", "Reaction": "Days"}, "back to itself"),
        ({"Days": [f"x{each}" for each in range(41)]}, "over 40 links"),
    ],
)
def test_links_that_cannot_be_drawn_are_refused(links, message, tmp_path):
    with pytest.raises(MixladderError, match=message):
        study_from(sleep_study(report={"links": links}), tmp_path)


@pytest.mark.slow
def test_the_report_of_a_million_rows_is_under_ten_megabytes(tmp_path):
    simulation = {
        "groups": {"id": 200_000},
        "waves": {"t": [0, 1, 2, 3, 4]},
        "formula": "y ~ t + (t | id)",
        "fixed": {"(Intercept)": 0, "t": 1},
        "random": {"id": {"sd": {"(Intercept)": 2, "t": 1}}},
        "sigma": 1,
    }
    study = {"data": {"simulate": simulation}, "design": {"outcome": "y", "subject": "id", "time": "t"}}
    layout = run_study(study, tmp_path)
    assert "1,000,000 observations" in layout.report.read_text(encoding="utf-8")
    assert layout.report.stat().st_size < 10_000_000
