"""Latent classes of trajectory."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import outcome_label, term_label, time_label
from mixladder.wording.numbers import (
    MISSING,
    bracketed,
    count,
    interval_name,
    number,
    p_value,
    percent,
    with_error,
)
from mixladder.wording.prose import model_name

TITLE = "Latent classes"
REFERENCES = {
    "Verbeke and Lesaffre, 1996": "Verbeke, G. and Lesaffre, E. (1996). A linear mixed-effects model with "
    "heterogeneity in the random-effects population. Journal of the American Statistical Association, "
    "91(433), 217–221.",
    "McLachlan, 1987": "McLachlan, G. J. (1987). On bootstrapping the likelihood ratio test statistic for the number "
    "of components in a normal mixture. Applied Statistics, 36(3), 318–324.",
    "Besag and Clifford, 1991": "Besag, J. and Clifford, P. (1991). Sequential Monte Carlo p-values. Biometrika, "
    "78(2), 301–304.",
    "Bakk and Kuha, 2018": "Bakk, Z. and Kuha, J. (2018). Two-step estimation of models between latent classes and "
    "external variables. Psychometrika, 83(4), 871–892.",
}


def _classes(how_many: int) -> str:
    return count(how_many, "class", "classes")


def _chosen(fits: pd.DataFrame) -> Any:
    return next(fits[fits["chosen"]].itertuples())


def _how_many(fits: pd.DataFrame) -> str:
    best, by_tests = _chosen(fits), fits["passes"].sum()
    agreed, tests = by_tests == best.classes, ""
    if fits["replicates"].any():
        tests = (
            ", and the bootstrap tests agreed"
            if agreed
            else f", though the bootstrap tests favoured {by_tests}"
        )
    if best.classes == 1:
        verdict = "support one class" if agreed else "give no clear support to more than one class"
        return f"The data {verdict} of trajectory: no further class lowered the BIC{tests}."
    most = " (the most that were tried)" * (best.classes == len(fits))
    return f"The BIC was lowest with {_classes(best.classes)} of trajectory{most}{tests}."


def _cautions(fits: pd.DataFrame, profiles: pd.DataFrame, subjects: str | None) -> Iterator[str]:
    best = _chosen(fits)
    for row in profiles[profiles["tiny"]].to_dict("records"):
        yield f"Class {row['class']} is tiny, with {count(row['subjects'], 'subject', subjects)}, and may be outliers."
    if not best.converged:
        yield "That fit did not converge."
    elif best.classes > 1 and best.found < 2:
        yield "No second start reached that fit, so there may be a better one: raise classes.starts."
    if best.classes > 1:
        yield "A skewed outcome alone can produce further classes, so they need not be distinct kinds of people."
    if pd.notna(best.ignored):
        yield f"The grouping by {best.ignored} is not allowed for, and can itself look like classes."


def _of_chosen(results: Results) -> pd.DataFrame:
    profiles = results.table("class_profiles")
    return profiles[profiles["classes"] == _chosen(results.table("classes")).classes]


def _span(profiles: pd.DataFrame, results: Results) -> str:
    since, at = (time_label(profiles[end].iloc[0], results.sample) for end in ("since", "at"))
    return f"from {since} to {at}"


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    if len(fits := results.table("classes")):
        cautions = _cautions(fits, _of_chosen(results), study.report.subjects)
        yield Paragraph(" ".join([_how_many(fits), *cautions]), see=("classes",))


def _what_they_are(fits: pd.DataFrame, results: Results) -> Iterator[str]:
    if len(profiles := _of_chosen(results)) > 1:
        outcome = outcome_label(results.fitted(_chosen(fits).model).fit(), results.sample)
        changes = (
            f"{bracketed(row['estimate'], row['lower'], row['upper'])} "
            f"in class {row['class']} ({percent(row['share'])})"
            for row in profiles.to_dict("records")
        )
        interval = interval_name(profiles["level"].iloc[0])
        yield f"The change in {outcome} {_span(profiles, results)} ({interval}) was {listing(changes, most=8)}."


def _predictors(results: Results) -> Iterator[Table]:
    if len(rows := results.table("class_predictors")):
        ratios = zip(rows["ratio"], rows["lower"], rows["upper"], strict=True)
        columns = {
            "Predictor": [term_label(term, results.sample) for term in rows["term"]],
            f"Odds ratio ({interval_name(rows['level'].iloc[0])})": [
                bracketed(*each, ratio=True) for each in ratios
            ],
            "p": map(p_value, rows["p"]),
        }
        yield Table.of(
            "class_predictors",
            "What predicts a subject's class, with the others held fixed and allowing for uncertain classification.",
            columns,
            under=[f"Class {place} against class 1" for place in rows["class"]],
            notes=["A dash means that the data put no limit on the odds."] * bool(rows["ratio"].isna().any()),
        )


def findings(study: Study, results: Results) -> Iterator[Block]:
    if (fits := results.table("classes")).empty:
        return
    cautions = _cautions(fits, _of_chosen(results), study.report.subjects)
    text = " ".join([_how_many(fits), *_what_they_are(fits, results), *cautions])
    yield Paragraph(text, "Classes.", ("classes", "class_trajectories", "class_predictors"))
    rows = list(fits.itertuples())
    of_several = {
        "Entropy": [number(row.entropy, 2) for row in rows],
        "Smallest class": [f"{count(row.smallest_subjects)} ({percent(row.smallest)})" for row in rows],
        "p": map(p_value, fits["p"]),
        "Best fit found": [
            f"{row.found} of {row.starts}" + ", not converged" * (not row.converged) for row in rows
        ],
    }
    yield Table.of(
        "classes",
        "The fit of each number of classes.",
        {
            "Classes": map(count, fits["classes"]),
            "Log-likelihood": [number(each, 2) for each in fits["loglik"]],
            "BIC": [number(each, 1) for each in fits["bic_subjects"]],
        }
        | {title: [MISSING, *list(cells)[1:]] for title, cells in of_several.items()},
        notes=[
            "p is the bootstrap test against one class fewer. Entropy is 1 where every subject's class is certain. "
            "The last column counts the starts that reached the best fit."
        ],
    )
    yield Figure(
        "class_trajectories",
        "Each class's average trajectory, for each number of classes. The number with the lowest BIC has confidence "
        "bands. Classes are numbered from the largest.",
        "A panel for each number of classes, with a line over time for each class.",
    )
    yield from _predictors(results)


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    if (asked := study.classes) is None or (fits := results.table("classes")).empty:
        return
    own = "fixed effects" + " and covariance of the random effects" * (asked.variances == "separate")
    tests = (
        f" Each number was tested against one fewer by a parametric bootstrap of the likelihood ratio "
        f"(McLachlan, 1987), with up to {asked.replicates:,} replicates and sequential stopping "
        "(Besag and Clifford, 1991)."
    )
    predictors = (
        " Predictors of membership were estimated afterwards, with the classes held (Bakk and Kuha, 2018)."
    )
    yield Paragraph(
        f"Mixtures of 1 to {asked.up_to} classes of model {model_name(_chosen(fits).model)} were fitted by maximum "
        f"likelihood from {count(asked.starts, 'start')} each (Verbeke and Lesaffre, 1996). Each class had its "
        f"own {own}, and the other parameters were shared. The number of classes was chosen by BIC, counting subjects."
        + tests * bool(asked.replicates)
        + predictors * bool(len(results.table("class_predictors"))),
        "Latent classes.",
    )


def sections(study: Study, results: Results) -> Iterator[Section]:
    if (rows := results.table("class_profiles")).empty:
        return
    change = f"Change {_span(rows, results)} ({interval_name(rows['level'].iloc[0])})"
    profiles = {
        "Class": map(count, rows["class"]),
        "Share": map(percent, rows["share"]),
        "Most likely in it": map(count, rows["subjects"]),
        "Their mean probability": [number(each, 2) for each in rows["mean_probability"]],
        change: map(bracketed, rows["estimate"], rows["lower"], rows["upper"], strict=True),
    }
    effects = results.table("class_effects")
    by_class = effects[effects["classes"] == _chosen(results.table("classes")).classes].groupby("class")
    columns = {"Term": [term_label(term, results.sample) for term in effects["term"].unique()]} | {
        f"Class {place}": map(with_error, own["estimate"], own["se"], strict=True) for place, own in by_class
    }
    tables = [
        Table.of(
            "class_profiles", "The classes of every fit.", profiles, under=map(_classes, rows["classes"])
        ),
        Table.of("class_effects", "The fixed effects (SE) of the fit with the lowest BIC.", columns),
    ]
    yield Section("The classes", tables)
