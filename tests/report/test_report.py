"""The page and the manuscript of whole studies."""

import re
from io import BytesIO
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest
from datasets import read
from pages import Page, assert_rounded, manuscript_of, page_of, paragraphs_under, visits
from PIL import Image
from studies import TABLES, merged, run_study, saved, sleep_study, table

import mixladder
from mixladder.errors import MixladderError
from mixladder.loader import study_from
from mixladder.report import chapters
from mixladder.report.blocks import Paragraph, Table
from mixladder.report.paper.methods import nested_tests_in_words

DESIGN = {"outcome": "Reaction", "subject": "Subject", "time": "Days", "focal": ["arm"]}
ONE_MODEL = {"design": DESIGN | {"ladder": False}, "models": {"m": "Reaction ~ arm * Days + (1 | Subject)"}}


@pytest.fixture(scope="module")
def sleep():
    sleep = read("sleepstudy").query("Days < 6")
    sleep["arm"] = (sleep["Subject"] % 2).map({0: "control", 1: "treated"})
    sleep["Subject"] = "patient-" + sleep["Subject"].astype(str)
    sleep.loc[[0, 5], "Reaction"] = None
    return sleep.sample(frac=1, random_state=1)


@pytest.fixture(scope="module")
def trial(sleep):
    links = {"links": {"arm": "Reaction", "fatigue": ["Reaction"]}, "unmeasured": ["fatigue"]}
    return mixladder.analyse(
        sleep,
        data={"keep": 'Subject != "patient-372"', "labels": {"Reaction": "reaction time (ms)"}},
        design=DESIGN | {"randomised": True},
        report=links | {"subjects": "drivers"},
        method="ml",
        level=0.9,
    )


@pytest.fixture(scope="module")
def page(trial):
    return page_of(trial)


def test_the_page_follows_a_paper(page):
    titles = ["Summary", "Sample", "Findings", "Models", "How far to trust it", "Methods", "Appendix"]
    assert page.texts("//h2") == page.texts("//nav/ol/li/a") == titles
    assert len(page.tree.xpath("//section[1]//img")) == 1


def test_the_summary_is_in_the_users_words(page):
    assert re.fullmatch(
        r"From day 0 to day 5, .*mean reaction time \(ms\) .* the treated group .* the control group "
        r"\(difference in change \S+, 90% CI \S+ to \S+; p = \S+\)\.",
        page.summary[0],
    )
    assert (
        "model is C, and the sample is 100 observations of reaction time (ms) from 17 drivers"
        in page.summary[-1]
    )
    assert "it would repeat model C" in page.words


def test_every_confidence_interval_is_headed_with_the_studys_level(page):
    assert set(
        re.findall(r"(\d+)% (?:CI|confidence)", " ".join(page.texts("//section[h2!='Appendix']")))
    ) == {"90"}


def test_the_main_table_gives_the_findings(trial, page):
    (header, *rows), columns = (
        page.table("Findings for").values(),
        ["estimate", "lower", "upper", "p", "standardised"],
    )
    assert header == ["Estimate (90% CI)", "p", "Standardised"]
    for cells, (_, finding) in zip(rows, trial.findings.iterrows(), strict=True):
        assert_rounded(" ".join(cells), finding[columns])


def test_the_efficacy_table_gives_each_arm_at_each_visit(trial):
    efficacy = manuscript_of(trial).tables[2]
    header, *rows = ([cell.text for cell in row.cells] for row in efficacy.rows)
    assert header == ["arm", "n", "Adjusted mean (90% CI)", "Difference (90% CI)", "p"]
    assert [row[0] for row in rows[:4]] == ["Day 0", "control", "treated", "Day 1"]
    columns = ["n", "mean", "mean_lower", "mean_upper", "estimate", "lower", "upper", "p"]
    shown = [row for row in rows if not row[0].startswith("Day")]
    for cells, (_, visit) in zip(shown, trial.tables["visits"].iterrows(), strict=True):
        assert_rounded(" ".join(cells[1:]), visit[columns].dropna())


def test_the_ladder_gives_the_numbers_of_its_tables(trial, page):
    rows, ranking = page.table("Models of reaction"), trial.tables["comparison"]
    assert rows["Model"] == list(ranking["model"])
    cells = pd.DataFrame({label: each for label, each in rows.items() if each}, index=rows["Model"])
    labels = {
        "(Intercept)": "Intercept",
        "armtreated": "arm: treated",
        "armtreated_c": "arm: treated (centred)",
        "armtreated:Days": "arm: treated × Days",
        "armtreated_c:Days": "arm: treated (centred) × Days",
    }
    for row in trial.tables["fixed_effects"].itertuples():
        assert_rounded(
            cells.loc[row.model, labels.get(row.term, row.term)], [row.estimate, row.lower, row.upper]
        )
    for row in trial.tables["variance_components"].itertuples():
        if pd.notna(row.term2):
            assert_rounded(
                cells.loc[row.model, "Correlation, subject: Intercept with Days"], [row.sd_or_correlation]
            )
        else:
            label = "residual" if row.group == "Residual" else f"subject: {labels.get(row.term, row.term)}"
            assert_rounded(cells.loc[row.model, f"Variance, {label}"], [row.variance])
    for column, label in {"deviance": "Deviance", "aic": "AIC", "bic": "BIC", "n": "Observations"}.items():
        assert_rounded(" ".join(cells[label]), ranking[column])


def test_the_ladder_gives_standard_errors_where_the_study_asks(sleep):
    analysis = mixladder.analyse(sleep, **ONE_MODEL, report={"uncertainty": "errors"})
    slope = analysis.tables["fixed_effects"].set_index("term").loc["Days"]
    (cell,) = page_of(analysis).table("Models of")["Days"]
    assert_rounded(cell, slope[["estimate", "se"]])
    assert cell.count("*") == sum(slope["p"] < each for each in (0.05, 0.01, 0.001)) > 0


@pytest.mark.slow
def test_the_ladder_of_the_alcohol_study_is_singer_and_willetts_table():
    design = {"outcome": "alcuse", "subject": "id", "time": "age", "focal": ["coa"], "controls": ["peer"]}
    analysis = mixladder.analyse(
        read("alcohol1_pp"), design=design, method="ml", report={"uncertainty": "errors"}
    )
    rows = page_of(analysis).table("Models of alcuse")
    assert rows["Intercept"][:3] == ["0.922*** (0.096)", "0.651*** (0.105)", "0.316* (0.131)"]
    assert rows["Variance, residual"][:2] == ["0.562", "0.337"]
    assert rows["Deviance"] == ["670.2", "636.6", "621.2", *["588.7"] * 4]


def test_the_flow_counts_each_arm_as_the_data_do(trial, sleep):
    lines = " ".join(re.findall(r"<text[^>]*>([^<]*)", trial.output("sample_flow.svg")))
    assert lines.startswith("In the data 18 drivers 108 observations Excluded 6 observations and 1 ")
    for arm, own in sleep.query("Subject != 'patient-372'").groupby("arm"):
        drivers = f"{own['Subject'].nunique()} drivers"
        assert f"Allocated to {arm} {drivers} {len(own)} observations" in lines
        assert f"Analysed {drivers} {own['Reaction'].count()} observations" in lines


def test_the_manuscript_holds_what_a_journal_asks_for_in_order(trial):
    document = manuscript_of(trial)
    styled = {
        name: [each.text for each in document.paragraphs if each.style.name == name]
        for name in ("Heading 1", "Caption")
    }
    assert styled["Heading 1"] == ["Methods", "Results", "References", "Tables and figures"]
    assert [" ".join(each.split()[:3]) for each in styled["Caption"]] == [
        "Table 1. Baseline",
        "Figure 1. The",
        "Table 2. Findings",
        "Table 3. Efficacy",
        "Table 4. Models",
        "Figure 2. Mean",
    ]
    assert "CONSORT" in styled["Caption"][1]
    assert paragraphs_under(document, "Results")[1].endswith("(Table 2, Table 3, Figure 2).")
    book = openpyxl.load_workbook(BytesIO(trial.output("manuscript.xlsx")))
    assert book.sheetnames == ["baseline", "findings", "visits", "taxonomy"]
    assert round(Image.open(BytesIO(trial.output("main_figure.png"))).info["dpi"][0]) == 600


def test_the_methods_say_what_was_done_and_list_just_what_they_cite(trial, page):
    assert "Models were fitted by maximum likelihood (ML)." in page.methods
    assert f"pandas {pd.__version__}" in page.methods
    assert "F tests of the REML fits" in page.methods  # there are under 40 subjects
    assert not re.search("restricted|Kenward|prior|bootstrap|ArviZ", page.methods)
    cited = set(re.findall(r"\((\w+)[^()]*, (\d{4})\)", page.methods))
    assert ("Satterthwaite", "1946") in cited
    references = paragraphs_under(manuscript_of(trial), "References")
    assert {
        re.match(r"([\w-]+),.*?\((\d{4})\).* doi:10\.\d+/\S+$", each).groups() for each in references
    } == cited


@pytest.mark.parametrize(
    ("tests", "named"),
    [
        ({"chi_square"}, {"likelihood-ratio"}),
        ({"F"}, {"F tests"}),
        ({"F", "mixture"}, {"likelihood-ratio", "F tests", "mixture"}),
        ({"conservative"}, {"likelihood-ratio", "conservative"}),
    ],
)
def test_the_methods_name_the_tests_that_compared_the_models(tests, named):
    assert (
        set(re.findall("likelihood-ratio|F tests|mixture|conservative", nested_tests_in_words(tests)))
        == named
    )


@pytest.mark.slow
def test_a_new_chapter_reaches_the_page_and_the_manuscript(sleep, monkeypatch):
    chapter = SimpleNamespace(
        TITLE="Extra",
        REFERENCES={"Box, 1976": "Box, G. (1976)."},
        summary=lambda *_: [Paragraph("On the first screen.")],
        methods=lambda *_: [Paragraph("We did more (Box, 1976).")],
        findings=lambda *_: [
            Paragraph("It held.", see=["extra"]),
            Table.of("extra", "More", {"a": "1", "b": "2"}),
        ],
    )
    monkeypatch.setattr(chapters, "_modules", lambda: [chapter])
    analysis = mixladder.analyse(sleep, **ONE_MODEL)
    document = manuscript_of(analysis)
    assert "On the first screen." in page_of(analysis).summary
    assert "It held (Table 4)." in paragraphs_under(document, "Results")
    assert "Box, G. (1976)." in paragraphs_under(document, "References")


def test_the_diagrams_are_described_in_words(page):
    assert "arm: treated enters coefficient of Days" in page.words
    assert "fatigue is assumed to affect reaction time (ms)" in page.words


def test_no_format_holds_an_identifier(trial, page):
    document = manuscript_of(trial).element.xml
    assert "patient-" not in page.source + page.words + trial.output("manuscript.tex") + document
    assert "[an expression that names subjects]" in page.words


@pytest.mark.slow
def test_subjects_as_fixed_effects_are_not_named(sleep):
    models = {"m": "Reaction ~ Subject + Days"}
    analysis = mixladder.analyse(sleep, design=DESIGN | {"ladder": False, "focal": []}, models=models)
    assert "patient-" not in page_of(analysis).words + analysis.output("manuscript.tex")


@pytest.mark.slow
def test_a_grouping_that_is_not_declared_may_be_people(sleep):
    data, models = {"keep": 'Subject != "patient-308"'}, {"m": "Reaction ~ Days + (1 | Subject)"}
    assert "patient-" not in page_of(mixladder.analyse(sleep, data=data, models=models)).words


@pytest.mark.slow
def test_an_outcome_normalised_within_time_is_said_to_be_relative_and_has_no_growth(sleep):
    variables = {"z": {"normalise": "Reaction", "within": "Days"}}
    page = page_of(mixladder.analyse(sleep, design=DESIGN | {"outcome": "z"}, variables=variables))
    assert "measures relative standing within each Days" in page.summary[1]
    assert not [each for each in page.summary if "(change " in each]
    assert "ordered quantiles, within each Days (Peterson and Cavanaugh, 2020)" in page.methods


@pytest.mark.slow
def test_a_model_without_a_design_is_described_by_its_formula():
    page = page_of(mixladder.analyse(read("sleepstudy"), models={"m": "Reaction ~ Days + (Days | Subject)"}))
    assert (
        "10.47 higher per unit of Days (95% CI 7.21 to 13.73" in page.summary[0]
    )  # lmerTest's estimate and interval
    assert "180 observations of Reaction" in page.summary[-1]


@pytest.mark.slow
def test_that_the_data_are_simulated_comes_before_any_finding(tmp_path):
    fixed = {"(Intercept)": 1, "x": 2}
    simulation = {"formula": "y ~ x", "rows": 50, "predictors": {"x": {"sd": 1}}, "fixed": fixed, "sigma": 3}
    layout = run_study({"data": {"simulate": simulation}, "models": {"line": "y ~ x"}}, tmp_path)
    assert Page(layout.report.read_text(encoding="utf-8")).summary[0].startswith("The data were simulated.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "rows", "formula", "trouble"),
    [
        ("sleepstudy", "Days in (0, 9)", "Reaction ~ Days + (Days | Subject)", "could not be identified"),
        ("Dyestuff2", "Yield < 100", "Yield ~ (1 | Batch)", "was singular"),
    ],
)
def test_a_doubtful_fit_is_a_concern_with_the_lines_that_mend_it(stem, rows, formula, trouble, tmp_path):
    study = {"data": saved(read(stem).query(rows), tmp_path), "models": {"m": formula}}
    page = Page(run_study(study, tmp_path).report.read_text(encoding="utf-8"))
    concern = page.tree.xpath("//*[@role='note']")[0]
    assert f"Model m {trouble}" in concern.text_content()
    assert "% CI" not in " ".join(page.summary)
    mended = run_study(merged(study, concern.findtext(".//code")), tmp_path / "again", TABLES)
    assert table(mended, "models").loc["m_simpler", "status"] == "converged"


def test_a_trial_s_arms_are_compared_with_its_placebo_at_visits_that_go_by_their_names():
    design = {
        "outcome": "CHG",
        "subject": "USUBJID",
        "time": "AVISITN",
        "visit": "AVISIT",
        "focal": ["TRT01P"],
    }
    analysis = mixladder.analyse(
        read("trial_adam"),
        design=design | {"ladder": False},
        models={"m": "CHG ~ TRT01P * AVISITN + (1 | USUBJID)"},
    )
    assert set(analysis.findings.query("predictor == 'TRT01P'")["reference"]) == {"Placebo"}
    page = page_of(analysis)
    assert page.summary[0].startswith("From Week 2 to Week 24,") and page.summary[1].startswith(
        "For the Low dose"
    )
    assert "At Week 24, 86 of 120 subjects" in page.words


@pytest.mark.slow
def test_users_text_stays_text_from_the_data_to_every_file(sleep):
    levels, name = {"control": "=1+1", "treated": "<script>$x$ 5%"}, "группа & $arm_1"
    data = sleep.assign(**{name: sleep["arm"].map(levels)})
    links = {"links": {name: "Reaction"}}
    analysis = mixladder.analyse(data, title="<script>", design=DESIGN | {"focal": [name]}, report=links)
    page = page_of(analysis)
    assert page.source.count("<script") == 1  # its own
    assert f"{name} is assumed to affect Reaction" in page.words
    header = ["Characteristic", "All", *(f"{name}: {level}" for level in sorted(levels.values()))]
    assert [cell.text for cell in manuscript_of(analysis).tables[0].rows[0].cells] == header
    book = openpyxl.load_workbook(BytesIO(analysis.output("manuscript.xlsx")))
    assert [cell.value for cell in book["baseline"][2]] == header
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert r"группа \& \$arm\_1: =1+1" in analysis.output("manuscript.tex")


@pytest.mark.slow
def test_the_overview_links_to_each_outcomes_report_and_names_no_subject(tmp_path):
    design = {"subject": "id", "time": "week", "focal": ["arm"]}
    data = saved(visits(), tmp_path) | {"keep": 'id != "patient-3"'}
    layout = run_study({"data": data, "design": design, "outcomes": ["score", "stress"]}, tmp_path)
    page = Page(layout.report.read_text(encoding="utf-8"))
    links = [each for each in page.tree.xpath("//a/@href") if not each.startswith("#")]
    assert {"outcomes/score/report.html", "outcomes/stress/report.html", "tables/outcomes.csv"} <= set(links)
    assert all((layout.folder / each).is_file() for each in links)
    assert "After adjusting across 2 outcomes" in page.summary[0]
    assert "patient-" not in page.words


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
def test_the_report_of_a_million_rows_is_under_three_megabytes(tmp_path):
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
    assert layout.report.stat().st_size < 3_000_000
