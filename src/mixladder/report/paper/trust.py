"""The concerns, the checks that passed, and what could not be done."""

from collections.abc import Iterator

from mixladder.report.blocks import Block, Concern, Items, Paragraph
from mixladder.results import Results
from mixladder.wording.findings import is_given

TITLE = "How far to trust it"
_OUTCOMES = {"unclear": "These checks left some doubt:", "passed": "These checks passed:"}


def concerns(results: Results, *, changing_answer: bool) -> list[Concern]:
    return [
        Concern(
            " ".join(filter(is_given, (row.text, row.advice))), row.remedy if is_given(row.remedy) else ""
        )
        for row in results.table("concerns").itertuples()
        if row.changes_answer == changing_answer
    ]


def concern_texts(results: Results) -> list[str]:
    """Without their advice, which is for the author and not for a paper's reader."""
    return list(results.table("concerns").get("text", ()))


def standing(results: Results) -> str:
    """For the summary: whether there is more to read about."""
    if lesser := concerns(results, changing_answer=False):
        return f"The checks raised {'a lesser concern' if len(lesser) == 1 else 'lesser concerns'}."
    passed = "passed" in set(results.table("checks").get("outcome", ()))
    return "No check raised a concern." * (passed and results.table("concerns").empty)


def trust_blocks(results: Results) -> Iterator[Block]:
    if concerns(results, changing_answer=True):
        yield Paragraph("What may change the answer is in the summary.")
    yield from concerns(results, changing_answer=False)
    checks = list(results.table("checks").itertuples())
    for outcome, lead in _OUTCOMES.items():
        texts = [
            f"{row.name}: " * (outcome != "passed") + row.text for row in checks if row.outcome == outcome
        ]
        yield from (Paragraph(lead * bool(texts)), Items(texts))
    for row in results.table("not_done").itertuples():
        yield Paragraph(row.reason, f"Not done: {row.analysis}.")
