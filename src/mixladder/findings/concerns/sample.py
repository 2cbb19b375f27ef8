"""Whether the sample is the one that was meant: how it was read, who was lost, and who left."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from mixladder.data.prepare.structure import FEWEST_GROUPS
from mixladder.data.sample import Grouping, Note, Sample
from mixladder.diagnostics.checks import HINT_RATE
from mixladder.diagnostics.words import measure_label
from mixladder.errors import listing
from mixladder.findings.changes import forms_of
from mixladder.findings.concerns.lines import Doubted, beside, written
from mixladder.findings.concerns.verdicts import Remedy, Verdict, concern
from mixladder.findings.questions import prototypes_of
from mixladder.results import Results
from mixladder.syntax.formula import Term, Terms
from mixladder.syntax.tree import Call, Name, columns_of
from mixladder.wording.labels import column_label, counted_units, grouping_label, time_label
from mixladder.wording.numbers import count, percent

MANY_CLUSTERS, MANY_SUBJECTS = 0.02, 0.1  # shares lost to gaps
HEAVY_DROPOUT = 0.2  # a concern if those who left differ from the others
SEVERE_DROPOUT = 0.4  # and a concern even if they do not seem to


def _without_columns(note: Note, names: Sequence[str], results: Results) -> str:
    """A variation in which no model has these predictors, since the sample is complete for every model."""
    unwanted, entries = set(note.without), {}
    for model in map(results.model, names):
        if model.fitted and unwanted & {*(fit := model.fit()).parsed.predictors}:
            doubted = Doubted(model.name, fit, results.sample)
            entries[model.name] = {
                "formula": doubted.formula_without(lambda term: bool(unwanted & {*columns_of(*term)}))
            }
    return beside("more_rows", {"models": entries}) if entries else ""


def notes(results: Results, own_models: Sequence[str]) -> Iterator[Verdict]:
    for note in results.sample.notes:
        if note.kind != "note" or note.without:
            lines = _without_columns(note, own_models, results) if note.without else note.remedy or ""
            yield concern("sample", "data", note.text, Remedy("", lines))


def losses(flow: pd.DataFrame, sample: Sample) -> Iterator[Verdict]:
    """Whole subjects and clusters that gaps removed. Those that `keep` removed were meant to go."""
    for grouping in sample.groupings if len(flow) else ():
        own = flow[(flow["level"] == grouping.name) & (flow["arm"].fillna("") == "")]
        gaps = own[(own["step"] == "missing") & (own["removed"] > 0)]
        is_subject = grouping == sample.subject
        check, lost = "subjects_lost" if is_subject else "clusters_lost", int(gaps["removed"].sum())
        label, total = grouping_label(grouping.name, sample), lost + grouping.count
        if not lost:
            yield Verdict(check, "passed", f"No {label} was lost altogether to gaps in the data.")
            continue
        whole = counted_units(total, grouping.name, sample)
        text = f"Gaps in the data removed {count(lost)} of {whole} ({percent(lost / total)})"
        if lost < (MANY_SUBJECTS if is_subject else MANY_CLUSTERS) * total:
            yield Verdict(check, "passed", f"{text}.")
            continue
        worst = gaps.loc[gaps["removed"].idxmax()]
        reason = worst["reason"].replace('" is missing', '" was missing')
        text += f", {'all' if len(gaps) == 1 else count(worst['removed'])} because {reason}."
        remedy = Remedy("Fill the gaps if you can.")
        if control := next((name for name in sample.controls if f'"{name}"' in worst["reason"]), None):
            patch = {"design": {"controls": [name for name in sample.controls if name != control]}}
            advice = f"See whether the conclusions hold without {column_label(control, sample)}."
            remedy = Remedy(advice, beside("more_groups", patch)) if sample.predictors else remedy
        yield concern("sample", check, text, remedy)


def _as_fixed(model: Doubted, grouping: Grouping) -> Remedy | None:
    """A mean for each group in place of a random intercept. Random slopes stay, or their tests are too liberal."""
    kept = [
        (Terms(False, block.terms) if {*columns_of(*group)} == {*grouping.columns} else block, group)
        for block, group in model.random
    ]
    if kept == model.random:
        return None
    fixed, sample = model.fit.parsed.fixed, model.sample
    coarser = {each.name for each in sample.groupings if {*each.columns} <= {*grouping.columns}}

    def is_absorbed(term: Term) -> bool:
        return all(
            name in sample.columns and sample.columns[name].level in coarser for name in columns_of(*term)
        )

    means = tuple(Call("factor", (Name(name),)) for name in grouping.columns)
    terms = Terms(fixed.intercept, (*(term for term in fixed.terms if not is_absorbed(term)), means))
    random = [(block, group) for block, group in kept if block.intercept or block.terms]
    patch = model.changed("fixed", formula=model.formula(fixed=terms, random=random))
    return Remedy("Give each its own mean instead.", written(patch))


def few_groups(model: Doubted) -> Iterator[Verdict]:
    for grouping in model.sample.groupings:
        if grouping.count < FEWEST_GROUPS and (remedy := _as_fixed(model, grouping)):
            groups = counted_units(grouping.count, grouping.name, model.sample)
            text = f"There were only {groups}, too few to estimate the variance between them."
            yield concern("sample", "few_groups", text, remedy)


def unanswered(model: Doubted, results: Results) -> Iterator[Verdict]:
    """Where the findings miss what the design asks."""
    sample, findings, prototypes = model.sample, results.table("findings"), prototypes_of(results, model.name)
    for name in (name for name in sample.focal if not forms_of(prototypes, name)):
        text = f"The primary model lacked {column_label(name, sample)}, a focal predictor, so gave no finding for it."
        yield concern("sample", "question", text, Remedy("Choose a primary model that has it."))
    for row in findings[:1].itertuples() if sample.adjusts_for_baseline else ():
        if row.kind == "difference_in_change" and row.predictor == sample.arm and row.since != 0:
            since, at = (time_label(each, sample) for each in (row.since, row.at))
            text = (
                f"The main finding began at {since}, after the baseline, so left out any effect until then."
            )
            end = {"at_the_end": {"compare": row.predictor, "at": {sample.time or sample.visit: row.at}}}
            remedy = Remedy(
                f"For the whole effect, lead with the difference at {at}.", written({"means": end})
            )
            yield concern("sample", "question", text, remedy, changes_answer=True)


def mediators(downstream: Mapping[str, Sequence[str]], sample: Sample) -> Iterator[Verdict]:
    for focal, later in downstream.items():
        if after := [name for name in sample.controls if name in later]:
            label = column_label(focal, sample)
            text = (
                f"By the links that the study assumes, {label} comes before "
                f"{listing(column_label(name, sample) for name in after)}. Adjusting for that changes what the "
                f"estimate for {label} means."
            )
            patch = {"design": {"controls": [name for name in sample.controls if name not in after]}}
            yield concern(
                "sample", "mediator", text, Remedy("Report it with and without.", beside("unadjusted", patch))
            )


def dropout(summary: pd.DataFrame, comparison: pd.DataFrame, sample: Sample) -> Iterator[Verdict]:
    """Leaving is no misfit: the likelihood allows for it if it depends on what was seen, and no data can show more."""
    for row in summary.itertuples():
        share, scheduled = row.left / row.subjects, pd.notna(row.last_time)
        if not row.left:
            yield Verdict("dropout", "passed", "No subject left early.")
            continue
        how = "were followed for less than the usual time"
        if scheduled:
            how = f"were not seen at the last visit ({time_label(row.last_time, sample, row.clock)})"
        text = f"Of {count(row.subjects, 'subject')} analysed, {count(row.left)} ({percent(share)}) {how}."
        differing = [
            measure_label(each.variable, each.level, sample)
            for each in comparison.itertuples()
            if each.p_holm < HINT_RATE
        ]
        if len(comparison):
            found = "differed" if differing else "did not clearly differ"
            text += f" At their first visit they {found} from the others"
            text += f" in {listing(differing, 3)}" * bool(differing)
            text += f" ({count(row.compared, 'subject')} compared)" * (row.compared < row.subjects) + "."
        if (differing and share >= HEAVY_DROPOUT) or (scheduled and share >= SEVERE_DROPOUT):
            advice = "The findings assume that they would have gone on like those who stayed and had the same past."
            yield concern("sample", "dropout", text, Remedy(advice))
        else:
            yield Verdict("dropout", "passed", text)
