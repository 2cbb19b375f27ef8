"""The posteriors: their estimates, their comparison, the groups, and the checks."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mixladder.errors import listing
from mixladder.report.blocks import Block, Figure, Fold, Paragraph, Section, Table
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, grouping_label
from mixladder.wording.numbers import MISSING, bracketed, count, interval, number, percent, value_text
from mixladder.wording.prose import capitalised, model_name, models_named

TITLE = "Bayesian estimates"
_CLASSES = {
    "fixed": "the fixed effects",
    "threshold": "the thresholds",
    "zero": "the zero part",
    "dispersion": "the log dispersion",
    "sd": "the random effects' standard deviations",
    "correlation": "their correlations",
    "sigma": "the residual standard deviation",
    "overdispersion": "the overdispersion",
}


def _marked(table: pd.DataFrame) -> list[str]:
    return [
        name + " (not converged)" * (not fine)
        for name, fine in zip(table["model"], table["converged"], strict=True)
    ]


def _probability(share: float) -> str:
    """A few thousand draws cannot show that anything is certain."""
    return "> 0.999" if share > 0.999 else "< 0.001" if share < 0.001 else number(share, 3)


def _intervals(table: pd.DataFrame, centre: str) -> Iterable[str]:
    return map(bracketed, table[centre], table["lower"], table["upper"], strict=True)


def _summary(results: Results, model: str) -> pd.DataFrame:
    table = results.table("posterior_summary")
    return table[(table["model"] == model) & (table["label"] != "")]


def _methods(results: Results) -> list[str]:
    runs = results.table("sampling")
    if runs.empty or (runs := runs[runs["skipped"] == ""]).empty:
        return []
    run, clauses = runs[runs["described"]].iloc[0], []
    for kind, own in _summary(results, run["model"]).query("kind != 'derived'").groupby("kind", sort=False):
        names = [_CLASSES[str(kind)]] if own["prior"].nunique() == 1 else "“" + own["label"] + "”"
        clauses.append(
            listing((f"{prior} for {name}" for prior, name in zip(own["prior"], names, strict=False)), 12)
        )
    failed = runs.loc[~runs["converged"], "model"].tolist()
    return [
        f"We sampled the posterior of {models_named(runs['model'].tolist(), len(runs))} with the No-U-Turn Sampler "
        f"(Hoffman and Gelman, 2014), in {count(run['chains'], 'chain')} of {count(run['draws'], 'draw')} after "
        f"{count(run['tune'])} of warm-up.",
        f"The priors of model {model_name(run['model'])} were {'; '.join(clauses)}.",
        "Convergence was judged by R-hat, effective sample sizes (Vehtari et al., 2021) and divergences, and "
        "prediction by leave-one-out cross-validation (Vehtari et al., 2017).",
        *[f"The chains of {models_named(failed, len(runs))} did not converge." for _ in failed[:1]],
    ]


def _estimates(results: Results, model: str) -> Table:
    own = _summary(results, model)
    columns = {
        "Parameter": own["label"],
        "Mean (95% interval)": _intervals(own, "mean"),
        "By likelihood": map(number, own["likelihood"]),
        "Prior": [
            prior + "*" * (not usual) if prior else MISSING
            for prior, usual in zip(own["prior"], own["default_prior"], strict=True)
        ],
        "Sensitivity": (number(each, 3) for each in own["sensitivity"]),
        "Bulk ESS": map(count, own["ess_bulk"]),
    }
    note = (
        "A prior with * is the study's own; the others are weak, and scaled to the data. Sensitivity is how fast the "
        "posterior moves as the priors are raised to a power; above 0.05 it matters. ESS is the effective sample size. "
        "Variances are on the scale of the linear predictor, and averaged over the rows."
    )
    caption = f"The posterior of model {_marked(own)[0]}."
    return Table.of(f"posterior_{model}", caption, columns, notes=[note], csv=["posterior_summary"])


def _hypotheses(table: pd.DataFrame) -> Table:
    odds = [
        {0.0: f"< 1/{count(row.draws)}", 1.0: f"> {count(row.draws)}"}[row.probability]
        if row.probability in (0, 1)
        else number(row.evidence_ratio)
        for row in table.itertuples()
    ]
    columns = {
        "Model": [
            name if model else "None has it"
            for name, model in zip(_marked(table), table["model"], strict=True)
        ],
        "Left less right (95% interval)": _intervals(table, "estimate"),
        "Probability": map(_probability, table["probability"]),
        "Posterior odds": odds,
    }
    return Table.of(
        "hypotheses", "The posterior probability of each hypothesis.", columns, under=table["shown"]
    )


def _with_questions(results: Results) -> pd.DataFrame:
    loo = results.table("loo")
    named = {grouping_label(name, results.sample) for name in loo["grouping"]} - {""}
    row = "a new observation" + f" of a known {min(named) if len(named) == 1 else 'group'}" * bool(named)
    questions = [
        f"{f'a new {grouping_label(each.grouping, results.sample)}' if each.grouping else row}"
        + f", by {each.method} cross-validation" * (each.method != "loo")
        + f" (outcome {each.set})" * (loo["set"].nunique() > 1)
        for each in loo.itertuples()
    ]
    return loo.assign(question=questions).sort_values(["set", "unit", "question", "rank"])


def _standings(loo: pd.DataFrame) -> Iterator[str]:
    for question, own in loo.groupby("question", sort=False):
        best, close, behind = (
            own.loc[own["standing"] == each, "model"].tolist() for each in ("best", "close", "behind")
        )
        if close or behind:
            doubt = f", but could not be told from {models_named(close, 12)}" if close else ""
            best_one = f"model {model_name(best[0])} was {'clearly ' * (not close)}the best"
            yield f"Of those sampled, {best_one} at predicting {question}{doubt}."


def _findings(results: Results) -> list[str]:
    """The hypotheses, each in the described model if that has it, and then which model predicted best."""
    if not results.has("sampling") or not (runs := results.table("sampling"))["converged"].any():
        return []
    answers = results.table("hypotheses").query("converged")
    described = answers["model"].isin(runs.loc[runs["described"], "model"])
    chosen = pd.concat([answers[described], answers[~described]]).drop_duplicates("hypothesis").sort_index()
    chances = [
        f"{_probability(x.probability)} for “{x.shown}” (model {model_name(x.model)})"
        for x in chosen.itertuples()
    ]
    said = [f"The posterior probability was {listing(chances)}."] if chances else []
    return [*said, *_standings(_with_questions(results).query("method == 'loo'"))][:3]


def _comparison(loo: pd.DataFrame) -> Iterator[Block]:
    yield from map(Paragraph, _standings(loo))
    columns = {
        "Model": _marked(loo),
        "elpd (SE)": (f"{number(each.elpd, 1)} ({number(each.se, 1)})" for each in loo.itertuples()),
        "Difference (SE)": (
            f"{number(each.elpd_diff, 1)} ({number(each.se_diff, 1)})" if each.standing else MISSING
            for each in loo.itertuples()
        ),
        "Weight": (number(each, 2) for each in loo["weight"]),
        "Refitted": map(count, loo["refitted"]),
        "Unreliable": map(count, loo["unreliable"]),
    }
    note = (
        "elpd is the log predictive density of what was left out: higher is better. The weight is a model's share in "
        "the best mixture. Points whose Pareto k is too high are refitted exactly, and any left count as unreliable."
    )
    yield Table.of(
        "loo",
        "Cross-validation of the posteriors.",
        columns,
        under="Predicting " + loo["question"],
        notes=[note],
    )


def _groups(results: Results, model: str) -> Iterator[Block]:
    if (rankings := results.table("posterior_rankings")).empty:
        return
    for row in rankings.itertuples():
        yield Paragraph(
            f"Of {count(row.levels)}, the 95% intervals put {count(row.above)} above the average and "
            f"{count(row.below)} below it. {percent(row.resolved)} of {count(row.pairs)} pairs are resolved, with one "
            f"above the other at a probability of 0.95. A typical rank's interval spans "
            f"{count(row.rank_span, 'place')}.",
            f"{capitalised(row.label)}.",
        )
    note = (
        "With many groups, these are evenly spaced through the ranking. Subjects go by their running numbers."
    )
    caption = (
        f"Effects and ranks in model {model}, with 95% intervals. The pairs' columns repeat the rows. {note}"
    )
    yield Figure("posterior_ranking", caption, "Forest plots of effects and ranks, and a heat map of pairs.")
    caption = f"Regression lines in model {model}, with other predictors at the group's own mean or commonest value."
    yield Figure("posterior_lines", caption, "A panel for each group, with its line, band and data.")
    if len(levels := results.table("ranked_levels")):
        columns = {
            "Group": levels["shown"],
            "Effect (95% interval)": _intervals(levels, "mean"),
            "Probability above 0": map(_probability, levels["p_positive"]),
            "Median rank (95% interval)": (
                f"{count(x.rank)} ({count(x.rank_lower)} to {count(x.rank_upper)})"
                for x in levels.itertuples()
            ),
        }
        titles = map(capitalised, levels["label"])
        table = Table.of(
            "posterior_groups", f"The groups in model {model}.", columns, under=titles, notes=[note]
        )
        yield Fold("Each group", [table])


def _predictions(results: Results, model: str) -> Iterator[Block]:
    if (table := results.table("posterior_predictions")).empty:
        return
    table = table[table["kind"] != "known"]
    values, axis = table["value"].unique(), table["predictor"].fillna("").iloc[0]
    table = (
        table[table["value"].isin(values[[0, len(values) // 2, -1]])] if values.dtype.kind in "if" else table
    )
    columns = {
        column_label(axis, results.sample): (value_text(value) or "Overall" for value in table["value"]),
        "Expected (95% interval)": _intervals(table, "expected"),
        "95% of single rows": map(interval, table["row_lower"], table["row_upper"], strict=True),
    }
    kinds = table["kind"].map({"average": "With every random effect at zero", "new": "In a new group"})
    caption = f"Predictions from model {model}, with other predictors at their mean or commonest value."
    yield Table.of("posterior_predictions", caption, columns, under=kinds if kinds.nunique() > 1 else None)


def _checks(results: Results, runs: pd.DataFrame, model: str) -> Iterator[Block]:
    columns = {
        "Model": _marked(runs),
        "Largest R-hat": (number(each, 3) for each in runs["rhat"]),
        "Least bulk ESS": map(count, runs["ess_bulk"]),
        "Least tail ESS": map(count, runs["ess_tail"]),
        "Divergences": map(count, runs["divergences"]),
    }
    note = "A run has converged with R-hat up to 1.01, effective sample sizes (ESS) of at least 400, and no divergence."
    yield Table.of("sampling", "Convergence of the sampler.", columns, notes=[note])
    caption = (
        f"Rank plots of the parameters with fewest effective draws in model {model}. Level lines are good."
    )
    yield Figure("posterior_chains", caption, "A line for each chain and parameter.")
    caption = (
        f"The parameters that lean most on their priors in model {model}. A flat prior leaves it to the data."
    )
    yield Figure("posterior_priors", caption, "A histogram of each posterior, with its prior as a line.")
    if (checks := results.table("predictive_checks")).empty:
        return
    prior, drawn = (checks[checks["source"] == source] for source in ("prior", "posterior"))
    for name, own in drawn[~drawn["reproduced"]].groupby("model", sort=False):
        yield Paragraph(
            f"Outcomes drawn from model {model_name(name)} do not reproduce the {listing(own['statistic'])}."
        )
    caption = f"Outcomes drawn from the priors and the posterior of model {model}. Bars hold 95% of the drawn means."
    yield Figure("predictive_checks", caption, "Drawn outcomes beside the data.")
    columns = {
        "Statistic": map(capitalised, drawn["statistic"]),
        "Observed": map(number, drawn["observed"]),
        "95% from the prior": (f"{number(x.lower)} to {number(x.upper)}" for x in prior.itertuples()),
        "95% from the posterior": map(interval, drawn["lower"], drawn["upper"], strict=True),
        "Tail share": (number(each, 2) for each in drawn["tail_share"]),
    }
    note = "The tail share is two-sided; near 0, the data are unlike what the posterior gives for the same groups."
    titles = (f"Model {name}" for name in _marked(drawn))
    yield Table.of(
        "predictive_checks", "The outcome, observed and drawn.", columns, under=titles, notes=[note]
    )


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    yield Paragraph(" ".join(_methods(results)), "Bayesian estimation.")


def summary(study: Study, results: Results) -> Iterator[Paragraph]:
    """Where no predictor is focal, the hypotheses are the study's questions."""
    said = () if study.design.focal else _findings(results)
    yield from (Paragraph(text) for text in said if text.startswith("The posterior"))


def findings(study: Study, results: Results) -> Iterator[Paragraph]:
    yield Paragraph(" ".join(_findings(results)), "Bayesian estimates.")


def sections(study: Study, results: Results) -> Iterator[Section]:
    if (listed := results.table("sampling")).empty:
        return
    runs, skipped = listed[listed["skipped"] == ""], listed[listed["skipped"] != ""]
    remarks = [
        Paragraph(f"Model {model_name(row.model)} was not sampled. {row.skipped}")
        for row in skipped.itertuples()
    ]
    if runs.empty:
        yield Section("Estimates", remarks)
        return
    name, model = runs.loc[runs["described"], "model"].iloc[0], _marked(runs[runs["described"]])[0]
    caption = f"Posteriors of the variances, the ICC and R² in model {model}."
    variances = Figure("posterior_variances", caption, "A histogram of the draws of each quantity.")
    others = [
        Fold(f"Model {model_name(each)}", [_estimates(results, each)])
        for each in runs["model"]
        if each != name
    ]
    yield Section("Estimates", [*remarks, _estimates(results, name), variances, *others])
    yield Section("Hypotheses", [_hypotheses(results.table("hypotheses"))])
    yield Section("Which model predicts best", [*_comparison(_with_questions(results))])
    yield Section("The groups", [*_groups(results, model)])
    yield Section("Predictions", [*_predictions(results, model)])
    yield Section("Checks of the sampling", [*_checks(results, runs, model)])
