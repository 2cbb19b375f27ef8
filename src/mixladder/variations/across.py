"""The findings of several analyses in one table, each with the units that it is in."""

import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mixladder.data.transforms import Expression
from mixladder.findings.answers import COLUMNS, coefficient_weights, conclusion_of, with_one_kind_of_time
from mixladder.findings.questions import Question
from mixladder.fitting.fit import Fit
from mixladder.inference.adjustment import adjusted_p
from mixladder.inference.prediction.scales import Scale, scale_of, with_ratios
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Name, Node, columns_of
from mixladder.variations.steps import AcrossSettings, Compared
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.privacy import identifiers

_ABOUT = ("folder", "n", "method", "status", "effect", "units")


def _spelt(node: Node, results: Results, private: set[str]) -> str:
    """In the file's own columns, as in "normalise(english within year)"."""
    made = results.transforms.get(node.name) if isinstance(node, Name) else None
    if made is None:
        named = [name for name in columns_of(node) if name in results.transforms]
        if private.intersection(columns_of(node)):  # it may name subjects, whom no report does
            return f"recipe {zlib.crc32(str(node).encode()) % 10_000}"
        return str(node) + "".join(f" [{name} = {_spelt(Name(name), results, private)}]" for name in named)
    within = f" within {', '.join(made.within)}" if getattr(made, "within", ()) else ""
    if isinstance(made, Expression):
        return _spelt(parse(made.source), results, private) + within
    return f"{type(made).__name__.lower()}({_spelt(Name(made.source), results, private)}{within})"


def _units(question: Question, fit: Fit, results: Results) -> str:
    """Two findings are comparable if they agree in this and in their words."""
    private = identifiers(results.sample) if results.sample.subject else set(fit.parsed.groups)
    outcome, *offsets = (
        _spelt(node, results, private) for node in (fit.parsed.response, *fit.parsed.offsets)
    )
    scale = fit.family_object.scale_words
    parts = [f"{scale} of " * bool(scale) + outcome + f" = {fit.event}" * bool(fit.event)]
    parts += [f"offset by {offset}" for offset in offsets]
    named = (name for name in (question.predictor, question.moderator) if name in results.transforms)
    return ", ".join(parts + [f"{name} = {_spelt(Name(name), results, private)}" for name in named])


def _topic(question: Question) -> str:
    """What is asked, whatever the model. Generated findings are matched even if their times differ."""
    when = (question.since, question.at) if question.declared else ()
    return str((question.declared, *question.topic, *when))


def _posterior(table: pd.DataFrame, draws: np.ndarray, scale: Scale) -> pd.DataFrame:
    """The same findings as the means, standard deviations and credible intervals of their draws."""
    level = table["level"].iloc[0]
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    numbers = {
        "estimate": draws.mean(axis=0),
        "se": draws.std(axis=0, ddof=1),
        "lower": lower,
        "upper": upper,
    }
    table = table.drop(columns=table.filter(regex="^(p$|p_|df|standardised|non_inferior|margin)").columns)
    table = table.assign(**numbers, conclusion=list(map(conclusion_of, lower, upper, strict=True)))
    table = table.assign(method="posterior", interval="credible", adjustment="none")
    return with_ratios(table, scale)


def _tables(compared: Compared, results: Results) -> Iterator[pd.DataFrame]:
    findings, questions = results.table("findings"), results.record("questions", tuple[Question, ...])
    if not questions:
        model = results.fitted(compared.primary)
        note = model.left_out or f"Model {model.name} has neither a focal predictor nor time."
        yield pd.DataFrame([{"model": model.name, "status": model.status or "left_out", "note": note}])
    for name, table in findings.groupby("model", sort=False):
        fit, own = (
            results.fitted(str(name)).fit(data=results.data),
            [questions[rank - 1] for rank in table["rank"]],
        )
        table = table.assign(n=fit.n, method=fit.method, status=fit.status, topic=list(map(_topic, own)))
        table["effect"] = [finding_label(row, results.sample) for row in finding_rows(table)]
        yield (table := table.assign(units=[_units(each, fit, results) for each in own]))
        # Where rungs repeat each other, the first of them that is sampled has the posterior.
        for sampled in [each for each in compared.sampled if results.fitted(each).name == name][:1]:
            from mixladder.bayes.stored import coefficient_draws  # most studies sample nothing

            if (draws := coefficient_draws(results, sampled)) is not None:
                yield _posterior(
                    table, draws @ coefficient_weights(own, fit, results).T, scale_of(fit, results.transforms)
                )


def _gathered(settings: AcrossSettings, results: Results, name: str) -> pd.DataFrame:
    """An analysis with no findings has one row, whose note says why."""
    tables = [
        table.assign(**{name: each.name}, folder=each.key)
        for each in settings.analyses
        for table in _tables(each, results.variation(each.key) if each.key else results)
    ]
    table = pd.concat(tables, ignore_index=True).reindex(columns=[name, *COLUMNS, *_ABOUT, "topic"])
    return with_one_kind_of_time(table).astype({"rank": "Int64", "n": "Int64", "any_time": "boolean"})


def across_outcomes(settings: AcrossSettings, results: Results) -> Outputs:
    """A family of tests is one question, asked of each outcome. `question` numbers them."""
    table = _gathered(settings, results, "outcome").assign(p_holm=np.nan, p_fdr=np.nan)
    table["question"] = pd.Series(table.pop("topic").factorize()[0] + 1, dtype="Int64").replace(0, pd.NA)
    for _, family in table[table["note"].fillna("") == ""].groupby("question"):
        for method in "holm", "fdr":
            table.loc[family.index, f"p_{method}"] = adjusted_p(family, method)
    sides = np.where(table["estimate"] > 0, "higher", "lower")
    adjusted = np.where(table["p_holm"] < 1 - table["level"], sides, "unclear")
    return {"outcomes": table.assign(conclusion_holm=np.where(table["p_holm"].isna(), "", adjusted))}


def across_variations(settings: AcrossSettings, results: Results) -> Outputs:
    table = _gathered(settings, results, "variation")
    topics, is_stated = table.pop("topic"), table["variation"] == settings.analyses[0].name
    stated = table.set_axis(topics)[is_stated.to_numpy()]
    stated = stated[stated.index.notna() & ~stated.index.duplicated()].reindex(topics).set_axis(table.index)
    is_judged = (
        ~is_stated
        & (table["note"].fillna("") == "")
        & (stated["note"].fillna("") == "")
        & stated["p"].notna()
    )
    agrees = np.where(table["conclusion"] == stated["conclusion"], "yes", "no")
    return {"sensitivity": table.assign(stated_rank=stated["rank"], agrees=np.where(is_judged, agrees, ""))}
