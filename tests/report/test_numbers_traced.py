"""Every number of the summary and of the Results is a cell of a table, for each family and design."""

import re
from importlib import import_module

import pytest
from pages import assert_rounded, manuscript_of, numbers_in, page_of, paragraphs_under, shows, visits

import mixladder
from mixladder.report.blocks import Paragraph

TRIAL = {"outcome": "score", "subject": "id", "time": "week", "focal": ["arm"]}


def own(outcome, **options):
    formula = f"{outcome} ~ arm * week + (1 | id)"
    return {
        "design": TRIAL | {"outcome": outcome, "ladder": False},
        "models": {"own": {"formula": formula, **options}},
    }


STUDIES = {
    "growth": {"design": TRIAL | {"controls": ["stress"], "clusters": ["site"]}},
    "pieces": {"design": TRIAL | {"time_as": "piecewise", "moderators": ["stress"]}},
    "diary": {"design": TRIAL | {"focal": ["stress"]}},
    "clusters": {"design": {"outcome": "score", "clusters": ["site"], "focal": ["stress"], "context": []}},
    "visits": {
        "design": TRIAL | {"time_as": "categorical", "randomised": True, "margin": -0.5},
        "level": 0.9,
    },
    "named_visits": {
        "design": {"outcome": "score", "subject": "id", "visit": "visit", "focal": ["arm"]},
        "data": {"categorical": {"visit": ["start", "early", "late", "end"]}},
    },
    "declared": own("score")
    | {"means": {"arms": {"compare": "arm", "by": "week", "adjust": "bonferroni", "adjust_over": "all"}}},
    "lagged": {
        "design": TRIAL | {"focal": ["before"]},
        "variables": {"before": {"lag": "score"}},
    },
    "logged": {"design": TRIAL | {"outcome": "logged"}, "variables": {"logged": "log(cost)"}},
    "binomial": own("better"),
    "probit": own("better", family="binomial", link="probit"),
    "poisson": own("events", family="poisson"),
    "negative_binomial": own("events", family="negative_binomial"),
    "ordinal": own("grade", family="ordinal"),
    "gamma": own("cost", family="gamma"),
    "beta": own("share", family="beta"),
    "zero_inflated": own("events", family="poisson", zero_inflation="~ 1"),
    "hurdle": own("events", family="poisson", hurdle="~ arm"),
    "location_scale": own("score", dispersion="~ week"),
    "censored": own("floored", censored={"below": -0.5}),
}
QUICK = ("declared", "binomial", "clusters")
# Where the numbers of any sentence but a finding's may come from.
SOURCES = {
    r"observations": {"level_flow": ["remaining", "removed"]},
    r"were observed": {"attendance": ["time", "seen", "enrolled", "share"]},
    r"Along ": {"johnson_neyman": ["since", "at", "start", "end", "share"]},
    r"Averaged over the sample": {
        "population_effects": [
            *("at", "at_least", "step", "level", "estimate", "lower", "upper"),
            *("ratio", "ratio_lower", "ratio_upper"),
        ]
    },
    r"joint test": {"finding_tests": ["df", "denominator_df", "statistic", "p"]},
    r"variance lay": {"explained_variance": ["value"]},
    r"lowest AIC": {"comparison": ["delta_aic"]},
    r"margin": {"findings": ["margin"]},
}


def cells_of(finding):
    """Those that its sentence gives, in their order."""
    times = (
        [finding.since, finding.at]
        if finding.kind.endswith(("change", "slope"))
        else [finding.at] * (not finding.any_time)
    )
    size = (
        ("ratio", "ratio_lower", "ratio_upper")
        if finding.ratio == finding.ratio
        else ("estimate", "lower", "upper")
    )
    return [
        *(each for each in times if each == each and not isinstance(each, str)),
        *(getattr(finding, name) for name in size),
        finding.p,
    ]


def trace(paragraphs, analysis):
    """How many findings the paragraphs give."""
    findings, given = analysis.findings.itertuples(), 0
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", " ".join(paragraphs)):
        if "% CI" in sentence and "Averaged over the sample" not in sentence:
            finding = next(findings)
            assert f"{finding.level:.0%} CI" in sentence
            assert ("adjusted" in sentence) == (finding.adjustment != "none")
            if not re.search(r"was \S+ \(\d+% CI|\(adjusted", sentence):  # which gives the size alone
                assert ("not clearly" in sentence) == (finding.lower < 0 < finding.upper)
            cells = cells_of(finding)
            if re.search(r"\d lower|fell by", sentence):  # the word stands for the sign
                cells.insert(-4, -cells[-4])
            assert_rounded(sentence, cells)
            given += 1
            continue
        tables = next((each for words, each in SOURCES.items() if re.search(words, sentence)), {})
        cells = [
            cell
            for name, columns in tables.items()
            for cell in analysis.tables[name][columns].replace("", None).to_numpy(float).flat
        ]
        assert [
            each for each in numbers_in(sentence) if not any(shows(each, cell) for cell in cells)
        ] == [], sentence
    return given


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in STUDIES]
)
def test_each_number_is_a_cell(name):
    analysis = mixladder.analyse(visits(), **STUDIES[name])
    page, found = page_of(analysis), len(analysis.findings)
    assert found > 0
    assert trace(page.summary, analysis) == min(found, 4)
    results = paragraphs_under(manuscript_of(analysis), "Results")
    if len(analysis.concerns):
        assert results.pop() == " ".join(["Checks.", *analysis.concerns["text"]])
    assert trace(results, analysis) == min(found, 6)
    assert not re.search(r"\bnan\b|\bNone\b|_t0|patient-", " ".join([*page.summary, *results, page.methods]))
    assert "patient-" not in page.words
    assert ("Adjusted CI and p" in page.table("Findings for")) == (name == "declared")


GROWTH = {"design": {"outcome": "score", "subject": "id", "time": "week"}}
ESTIMATE = ["estimate", "lower", "upper"]
# For each chapter that adds sentences: a study, and the columns that their numbers may come from.
CHAPTERS = {
    "dropout": (
        own("score") | {"dropout": {"delta": [0.5]}},
        {"dropout_assumptions": ["at", "estimate", "delta"], "tipping_points": ["delta"]},
    ),
    "parallel": (GROWTH | {"parallel": ["score", "floored"]}, {"parallel_correlations": ESTIMATE}),
    "classes": (
        {"design": GROWTH["design"] | {"outcome": "forked"}, "classes": {"up_to": 2}}
        | {"variables": {"forked": "score + 3 * week * (arm == 'treated')"}},
        {
            "classes": ["classes", "entropy", "smallest", "smallest_subjects", "found", "starts"],
            "class_profiles": ["class", "share", "since", "at", *ESTIMATE],
        },
    ),
    "simulation": (
        own("score") | {"power": {"sizes": [24, 48], "terms": ["armtreated:week"], "replicates": 20}},
        {"power_answers": ["size", "near_size", "target", "power", "power_lower", "power_upper"]},
    ),
    "imputation": (
        own("score") | {"impute": {"datasets": 5}},
        {"imputation": ["datasets", "complete"]},
    ),
    "bayes": (
        own("score") | {"bayes": {"draws": 500}, "hypotheses": ["week < 0"]},
        {"hypotheses": ["probability"]},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_number_that_a_chapter_adds_is_a_cell(chapter):
    keys, sources = CHAPTERS[chapter]
    analysis, module = (
        mixladder.analyse(visits(), **keys),
        import_module(f"mixladder.report.chapters.{chapter}"),
    )
    hooks = [getattr(module, name) for name in ("summary", "findings") if hasattr(module, name)]
    blocks = (block for hook in hooks for block in hook(analysis.study, analysis))
    text = " ".join(block.text for block in blocks if isinstance(block, Paragraph))
    cells = [
        cell
        for name, columns in sources.items()
        for cell in analysis.tables[name][columns].to_numpy(float).flat
    ]
    figures = numbers_in(re.sub("“.*?”", "", text))  # the user's own words are quoted
    assert figures and [each for each in figures if not any(shows(each, cell) for cell in cells)] == [], text
