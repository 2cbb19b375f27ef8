"""The information criteria, the tests between nested models, and where the variance lies."""

from collections.abc import Iterator

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.plan import rungs_needed
from mixladder.study.spec import Study
from mixladder.wording.labels import grouping_label
from mixladder.wording.models import structure_label
from mixladder.wording.numbers import count, number, p_value, percent
from mixladder.wording.prose import capitalised, model_name, models_named

TITLE = "Comparing the models"
_TESTS = {
    "chi_square": ("χ²", "the fall in deviance, by ML."),
    "mixture": (
        "χ² mixture",
        "one added parameter cannot be below zero, so p is the mean of those on df and df − 1.",
    ),
    "conservative": ("χ², conservative", "several added parameters cannot be below zero, so p is too large."),
    "liberal": ("χ², liberal", "with so few groups or rows p is too small, and no F test was possible."),
    "F": (
        "F",
        "with few groups the likelihood ratio rejects too often, so added fixed effects are tested by F.",
    ),
    "D1": ("F, pooled Wald", "the added fixed effects, pooled over the imputed data sets (D1)."),
    "D2": (
        "F, pooled χ²",
        "each imputed data set's fall in deviance, pooled (D2). A variance's p is too large.",
    ),
}


def _favoured(members: pd.DataFrame, column: str) -> str:
    leading = members.loc[members[column].isin(["best", "close"]), "model"].tolist()
    if len(leading) == 1:
        return f"Every criterion favours model {model_name(leading[0])}, by more than 2."
    return f"The criteria do not clearly separate {models_named(leading)}." if leading else ""


def _criteria(members: pd.DataFrame, name: str, chosen: list[str], counted: str) -> Iterator[Block]:
    """`chosen` names the rungs whose terms were picked by looking at the data."""
    sentences = [_favoured(members, "standing")]
    if len(
        flattered := members.loc[
            members["standing"].isin(["best", "close"]) & members["model"].isin(chosen), "model"
        ]
    ):
        sentences.append(
            f"The terms of {models_named(flattered)} were chosen from these data, which flatters the fit."
        )
    for first, copies in members.groupby("same_as", sort=False):
        sentences.append(
            f"{capitalised(models_named([first, *copies['model']]))} are one model written differently."
        )
    yield Paragraph(" ".join(sentences).strip())
    columns = {"Model": members["model"], "Parameters": map(count, members["parameters"])}
    columns["Deviance"] = [number(deviance, 1) for deviance in members["deviance"]]
    for key, label in {"aic": "AIC", "bic": "BIC", "bic_subjects": f"BIC ({counted})"}.items():
        pairs = zip(members[key], members[f"delta_{key}"], strict=True)
        columns[label] = [f"{number(value, 1)} ({number(delta, 1, signed=True)})" for value, delta in pairs]
    columns["Akaike weight"] = ("as " + members["same_as"].astype("str")).fillna(
        members["akaike_weight"].map(percent)
    )
    caption = (
        f"Information criteria of the models, fitted by ML to the same {count(members['n'].iloc[0], 'row')}"
    )
    note = (
        "Lower is better; in brackets is the distance from the lowest. No weight says that a model fits well."
    )
    yield Table.of(name, caption, columns, notes=[note], csv=["comparison"])


def _why_apart(model: pd.Series, usual: pd.Series) -> str:
    kinds = {model["likelihood"], usual["likelihood"]}
    if model["n"] != usual["n"]:
        return f"the rows differ ({count(model['n'])} against {count(usual['n'])})"
    if len(kinds) > 1 and "density" in kinds:
        return "one likelihood is a density, and the other a probability"
    if "laplace" in kinds and len(kinds) > 1:
        return "only one likelihood is by Laplace's approximation"
    return "the rows, the outcome or its scale differ"


def _ranking(ranking: pd.DataFrame, chosen: list[str], counted: str) -> Iterator[Block]:
    sets = [members for _, members in ranking.groupby("set")]
    for place, members in enumerate(sets):
        if place:
            reason = _why_apart(*(each.sort_values("parameters").iloc[-1] for each in (members, sets[0])))
            apart = f"{models_named(members['model'])} cannot be set against that of {models_named(sets[0]['model'])}"
            yield Paragraph(f"The fit of {apart}: {reason}.")
        if len(members) > 1:
            yield from _criteria(members, f"criteria_{place + 1}", chosen, counted)
    for row in ranking[ranking["set"].isna()].itertuples():
        yield Paragraph(
            f"Model {model_name(row.model)} is not ranked: its status is {row.status.replace('_', ' ')}."
        )


def _by_reml(ranking: pd.DataFrame, results: Results, counted: str) -> Iterator[Block]:
    for place, members in ranking.groupby("reml_set"):
        fits = [results.model(name).fit() for name in members["model"]]
        if not any(fit.structure for fit in fits):
            continue
        same = f"{capitalised(models_named(members['model']))} share their fixed effects, so compare by REML too."
        yield Paragraph(f"{same} {_favoured(members, 'reml_standing')}")
        columns = {
            "Model": members["model"],
            "Residuals": [
                structure_label(fit, results.sample) + ", with random effects" * bool(fit.groupings)
                for fit in fits
            ],
            "Covariance parameters": map(count, members["covariance_parameters"]),
        }
        for key, label in {"deviance": "Deviance", "aic": "AIC", "bic_subjects": f"BIC ({counted})"}.items():
            columns[label] = [number(value, 1) for value in members[f"reml_{key}"]]
        yield Table.of(
            f"reml_criteria_{place}", "The residual structures, by REML", columns, csv=["comparison"]
        )


def _nested(tests: pd.DataFrame) -> Table:
    tests = tests[tests["adjacent"].astype(bool)]
    columns = {
        "Models": [f"{row.larger} against {row.smaller}" for row in tests.itertuples()],
        "Test": [_TESTS[test][0] for test in tests["test"]],
        "Statistic": [number(value, 2) for value in tests["statistic"]],
        "df": [
            count(row.df) + f" and {number(row.denominator_df, 1)}" * (row.test in ("F", "D1", "D2"))
            for row in tests.itertuples()
        ],
        "p": map(p_value, tests["p"]),
    }
    notes = [": ".join(_TESTS[test]) for test in tests["test"].unique()]
    notes.append(
        "A large p means that these data do not show the added terms to be needed, not that they are zero."
    )
    caption = "Tests of each model against the nearest models nested in it"
    return Table.of("likelihood_ratio_tests", caption, columns, notes=notes)


def _shares(ranking: pd.DataFrame, results: Results) -> Iterator[Block]:
    """The intraclass correlations of the simplest model that has any."""
    shares = results.table("explained_variance").query("measure == 'icc'")
    by_size = ranking.sort_values(["set", "parameters"], kind="stable")["model"]
    for model in by_size[by_size.isin(shares["model"])].head(1):
        own = shares[shares["model"] == model].itertuples()
        parts = [
            f"{percent(row.value)} is at the level of the {grouping_label(row.group, results.sample)}"
            for row in own
        ]
        scale = "" if results.model(model).fit().family_object.normal else ", on the latent scale"
        text = (
            f"Of the variance that the fixed effects of model {model_name(model)} leave, {listing(parts, 12)}"
        )
        yield Paragraph(f"{text} (intraclass correlations{scale}).")


def sections(study: Study, results: Results) -> Iterator[Section]:
    ranking, counted = results.table("comparison"), "subjects" if results.sample.subject else "groups"
    chosen = [
        name for name in ranking["model"] if study.design.ladder and study.design.time and rungs_needed(name)
    ]
    yield Section(
        "Information criteria", list(_ranking(ranking, chosen, counted)) if len(ranking) > 1 else []
    )
    yield Section("Residual structures", list(_by_reml(ranking, results, counted)))
    yield Section("Tests between nested models", [_nested(results.table("likelihood_ratio_tests"))])
    yield Section("Where the variance lies", list(_shares(ranking, results)))
