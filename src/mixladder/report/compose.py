"""The order of the page and of the manuscript."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from mixladder.report.blocks import Block, Concern, Fold, Items, Links, Paragraph, Section, Table
from mixladder.report.chapters import (
    bayes,
    clusters,
    comparison,
    data,
    diagnostics,
    equations,
    exploration,
    inference,
    means,
    simulation,
    variations,
)
from mixladder.report.document import abridged, drawn, numbered, pruned, reworded, vector_file, walk
from mixladder.report.html import render_html
from mixladder.report.manuscript.excel import excel_file
from mixladder.report.manuscript.latex import latex_file
from mixladder.report.manuscript.layout import printable
from mixladder.report.manuscript.word import word_file
from mixladder.report.paper import answers, ladder, trust
from mixladder.report.paper.methods import methods
from mixladder.report.paper.references import cited_in
from mixladder.report.paper.sample import (
    analysed,
    flow_figure,
    flow_table,
    preface,
    simulated,
    who_was_studied,
)
from mixladder.report.withheld import private_texts, withhold
from mixladder.results import Results
from mixladder.steps import Outputs, attempt
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label
from mixladder.wording.prose import model_name

MOST_IN_SUMMARY, MOST_IN_RESULTS = 4, 8  # findings; the main table has them all
MOST_CONCERNS = 3  # open in the summary
_CHAPTERS = (
    data,
    exploration,
    clusters,
    comparison,
    means,
    inference,
    variations,
    diagnostics,
    bayes,
    simulation,
    equations,
)
_FOUND = ("findings", "visits", "main_figure")
_MANUSCRIPT = {"Word": "docx", "LaTeX": "tex", "Excel, with the tables alone": "xlsx"}


def _chapter(module: Any, study: Study, results: Results) -> Fold:
    """A chapter that fails says so, and the rest of the report is still written."""
    made = attempt(lambda: {"sections": list(module.sections(study, results))}, optional=True)
    sections: Any = [Section("Not written", [Paragraph(made)])] if isinstance(made, str) else made["sections"]
    return Fold(module.TITLE, sections)


def _first_concerns(concerns: Sequence[Concern]) -> list[Block]:
    return [*concerns[:MOST_CONCERNS], Fold("Further concerns", concerns[MOST_CONCERNS:])]


class _Paper:
    """What the page and the manuscript share."""

    def __init__(self, study: Study, results: Results) -> None:
        self.study, self.results = study, results
        self.sentences = answers.sentences(study, results, MOST_IN_RESULTS)
        self.preface, self.methods = preface(results.sample), methods(study, results)
        self.references = Items(cited_in(each.text for each in self.methods))
        self.sample = who_was_studied(study, results)
        self.flow, self.figure = flow_figure(study, results), answers.main_figure(study, results)
        self.baseline, self.ladder = (
            data.baseline_table(results, study.report.subjects),
            ladder.ladder_tables(study, results),
        )
        self.findings, self.visits = (
            answers.findings_table(study, results),
            answers.visits_table(study, results),
        )
        self.posteriors = Paragraph(" ".join(bayes.findings(results)), "Bayesian estimates.")
        self.joint_tests = " ".join(answers.joint_tests(results))

    def results_paragraphs(self) -> list[Paragraph]:
        found = " ".join(filter(None, [self.preface.text, *self.sentences]))
        return [
            Paragraph(f"{simulated(self.study)} {self.sample.text}".strip(), "Sample.", self.sample.see),
            Paragraph(found, "Findings.", _FOUND),
            Paragraph(self.joint_tests),
            self.posteriors,
            Paragraph(ladder.what_the_ladder_showed(self.study, self.results), "Models.", ("taxonomy",)),
            Paragraph(" ".join(trust.concern_texts(self.results)), "Checks."),
        ]

    def _summary(self) -> Iterator[Block]:
        """A concern that changes the answer follows the first sentence, so that a phone's first screen has both."""
        study, results = self.study, self.results
        clustering = clusters.clustering_answer(results) or ""
        first, *others = self.sentences[:MOST_IN_SUMMARY] or [clustering]
        yield from (
            Paragraph(f"{simulated(study)} {first}".strip()),
            *_first_concerns(trust.concerns(results, changing_answer=True)),
        )
        yield from (self.preface, *map(Paragraph, others))
        yield from simulation.power_answers(results)
        model, standing = model_name(results.fitted(primary_model(study)).name), trust.standing(results)
        basis = f"The primary model is {model}, and the sample is {analysed(study, results)}."
        yield Paragraph(f"{basis} {standing}", see=(trust.TITLE,)) if standing else Paragraph(basis)
        yield self.figure

    def page(self) -> list[Section]:
        study, results = self.study, self.results
        lead = "Each finding holds the model's other predictors fixed." * bool(self.sentences)
        found = [
            Paragraph(lead, see=_FOUND),
            self.findings,
            Paragraph(self.joint_tests),
            self.visits,
            self.posteriors,
        ]
        files = Links({name: f"manuscript/tables.{suffix}" for name, suffix in _MANUSCRIPT.items()})
        for_a_paper = [
            Fold("Results, ready to paste", self.results_paragraphs()),
            Fold("References", [self.references]),
            Fold("The manuscript's files", [files]),
        ]
        flow = Fold("The flow of the sample", [Section("Step by step", [flow_table(study, results)])])
        sections = [
            Section("Summary", list(self._summary())),
            Section("Sample", [self.sample, self.flow, self.baseline]),
            Section("Findings", found),
            Section("Models", list(ladder.ladder_blocks(study, results, self.ladder))),
            Section(trust.TITLE, list(trust.trust_blocks(results))),
            Section("Methods", [*self.methods, *for_a_paper]),
            Section("Appendix", [flow, *(_chapter(each, study, results) for each in _CHAPTERS)]),
        ]
        return abridged(_shown(sections, study, results))

    def manuscript(self) -> list[Section]:
        shown = [self.baseline, self.flow, self.findings, self.visits, *self.ladder, self.figure]
        sections = [
            Section("Methods", self.methods),
            Section("Results", self.results_paragraphs()),
            Section("References", [self.references]),
            Section("Tables and figures", shown),
        ]
        return _shown(sections, self.study, self.results)


def _shown(sections: Sequence[Section], study: Study, results: Results) -> list[Section]:
    kept = pruned(sections, partial(drawn, results=results))
    private = private_texts(study)
    return list(reworded(kept, partial(withhold, private=private))) if private else kept


def write_report(study: Study, results: Results) -> Outputs:
    paper, title = _Paper(study, results), printable(study.title)
    manuscript = reworded(numbered(paper.manuscript()), printable)
    return {
        "report": render_html(title, numbered(paper.page()), partial(vector_file, results=results)),
        "manuscript.docx": word_file(title, manuscript, lambda figure: results.output(f"{figure.name}.png")),
        "manuscript.tex": latex_file(title, manuscript),
        "manuscript.xlsx": excel_file([each for each in walk(manuscript) if isinstance(each, Table)]),
    }


def write_overview(study: Study, results: Results) -> Outputs:
    """The report of a study with several outcomes, each of which has a full report of its own."""
    leading, serious = [], []
    for each in study.outcomes:
        own = results.variation(f"outcomes/{each.name}")
        name = column_label(str(each.study.design.outcome), own.sample)
        leading += (Paragraph(text, f"{name}.") for text in answers.sentences(each.study, own, 1))
        serious += (
            replace(one, text=f"{name}: {one.text}") for one in trust.concerns(own, changing_answer=True)
        )
    across, *others = variations.sections(study, results)
    reports = Links({each.name: f"outcomes/{each.name}/report.html" for each in study.outcomes})
    unadjusted = Paragraph(
        "These are not adjusted across the outcomes. Each outcome has a report of its own."
    )
    sections = [
        Section("Summary", [*across.blocks[:1], *_first_concerns(serious), *across.blocks[1:]]),
        Section("Each outcome", [*leading, unadjusted, reports]),
        *others,
    ]
    shown = numbered(_shown(sections, study, results))
    return {"report": render_html(printable(study.title), shown, partial(vector_file, results=results))}
