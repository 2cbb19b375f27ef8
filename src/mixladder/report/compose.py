"""The order of the page and of the manuscript."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from mixladder.report.blocks import Block, Concern, Figure, Fold, Items, Links, Paragraph, Section, Table
from mixladder.report.chapters import added, appendix, clusters, data, variations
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
from mixladder.steps import Outputs
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label
from mixladder.wording.prose import model_name

MOST_IN_SUMMARY, MOST_IN_RESULTS = 4, 6  # findings; the main table has them all
MOST_CONCERNS = 3  # open in the summary
_FOUND = ("findings", "visits", "main_figure")
_MANUSCRIPT = {"Word": "docx", "LaTeX": "tex", "Excel, with the tables alone": "xlsx"}


def _first_concerns(concerns: Sequence[Concern]) -> list[Block]:
    return [*concerns[:MOST_CONCERNS], Fold("Further concerns", concerns[MOST_CONCERNS:])]


class _Paper:
    """What the page and the manuscript share."""

    def __init__(self, study: Study, results: Results) -> None:
        self.study, self.results = study, results
        self.sentences = answers.sentences(study, results, MOST_IN_RESULTS)
        self.sentences = self.sentences or [clusters.clustering_answer(results) or ""]
        self.preface, self.sample = preface(results.sample), who_was_studied(study, results)
        self.methods = methods(study, results, added("methods", study, results))
        self.references = Items(cited_in(each.text for each in self.methods))
        self.flow, self.figure = flow_figure(study, results), answers.main_figure(study, results)
        self.baseline = data.baseline_table(results, study.report.subjects)
        self.ladder = ladder.ladder_tables(study, results)
        self.found: list[Block] = [
            answers.findings_table(study, results),
            Paragraph(" ".join(answers.joint_tests(results))),
            answers.visits_table(study, results),
            *added("findings", study, results),
        ]

    def _results(self) -> list[Paragraph]:
        return [
            Paragraph(f"{simulated(self.study)} {self.sample.text}".strip(), "Sample.", self.sample.see),
            Paragraph(" ".join([self.preface.text, *self.sentences]).strip(), "Findings.", _FOUND),
            *(each for each in self.found if isinstance(each, Paragraph)),
            Paragraph(ladder.what_the_ladder_showed(self.study, self.results), "Models.", ("taxonomy",)),
            Paragraph(" ".join(trust.concern_texts(self.results)), "Checks."),
        ]

    def _summary(self) -> Iterator[Block]:
        """A concern that changes the answer follows the first sentence, so that a phone's first screen has both."""
        study, results, (first, *others) = self.study, self.results, self.sentences[:MOST_IN_SUMMARY]
        further = added("summary", study, results)
        # Such a study is about its power, classes or joint growth, and its findings are by the way.
        if study.data.simulate or ((study.classes or study.parallel) and not study.design.focal):
            yield from further
            further = []
        yield Paragraph(f"{simulated(study)} {first}".strip())
        yield from _first_concerns(trust.concerns(results, changing_answer=True))
        yield from (self.preface, *map(Paragraph, [*others, answers.conditional(results)]))
        yield from further
        model, standing = model_name(results.fitted(primary_model(study)).name), trust.standing(results)
        basis = f"The primary model is {model}, and the sample is {analysed(study, results)}."
        yield Paragraph(f"{basis} {standing}", see=(trust.TITLE,)) if standing else Paragraph(basis)
        yield self.figure

    def page(self) -> list[Section]:
        study, results = self.study, self.results
        lead = "Each finding holds the model's other predictors fixed." * bool(len(results.table("findings")))
        files = Links({name: f"manuscript/tables.{suffix}" for name, suffix in _MANUSCRIPT.items()})
        for_a_paper = [
            Fold("Results, ready to paste", self._results()),
            Fold("References", [self.references]),
            Fold("The manuscript's files", [files]),
        ]
        flow = Fold("The flow of the sample", [Section("Step by step", [flow_table(study, results)])])
        sections = [
            Section("Summary", list(self._summary())),
            Section("Sample", [self.sample, self.flow, self.baseline]),
            Section("Findings", [Paragraph(lead, see=_FOUND), *self.found]),
            Section("Models", list(ladder.ladder_blocks(study, results, self.ladder))),
            Section(trust.TITLE, list(trust.trust_blocks(results))),
            Section("Methods", [*self.methods, *for_a_paper]),
            Section("Appendix", [flow, *appendix(study, results)]),
        ]
        return abridged(_shown(sections, study, results))

    def manuscript(self) -> list[Section]:
        tables, figures = (
            [each for each in self.found if isinstance(each, kind)] for kind in (Table, Figure)
        )
        shown = [self.baseline, self.flow, *tables, *self.ladder, self.figure, *figures]
        sections = [
            Section("Methods", self.methods),
            Section("Results", self._results()),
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
        "manuscript.docx": word_file(
            title, manuscript, lambda each: results.output(f"{each.name}.png", each.part)
        ),
        "manuscript.tex": latex_file(title, manuscript),
        "manuscript.xlsx": excel_file([each for each in walk(manuscript) if isinstance(each, Table)]),
    }


def write_overview(study: Study, results: Results) -> Outputs:
    """The report of a study with several outcomes, each of which has a full report of its own."""
    leading, serious = list[Paragraph](), list[Concern]()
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
