"""What the foremost posterior says of each group: its effect, its rank, its line, and which pairs differ."""

from collections.abc import Iterator
from math import comb

import numpy as np
import pandas as pd

from mixladder.bayes.labels import parameter_labels, shown_outcome_label
from mixladder.bayes.marks import Panel, spread_out
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.predictions import COLUMNS, Lines, shown_outcome
from mixladder.bayes.steps import SampledModels
from mixladder.bayes.stored import StudyModel, with_posteriors
from mixladder.bayes.summary import derived
from mixladder.exploration.subjects import shown_names
from mixladder.fitting.estimates import in_part
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.labels import effects_label, grouping_label

RESOLVED = 0.95
_MOST_PAIRED, _MOST_NAMED, _SELECTED, _MOST_PREDICTED = 200, 50, 20, 2_000
_MOST_VARIANCES, _MOST_LINES, _MOST_POINTS = 6, 8, 60
_EFFECTS = ("mean", "sd", "lower", "upper", "p_positive", "rank", "rank_lower", "rank_upper")


def effect_table(draws: np.ndarray) -> pd.DataFrame:
    """A row for each level, from draws (draws, levels). Rank 1 is the highest effect; `rank` is the median."""
    ranks = np.empty(draws.shape, np.int32)
    for own, effects in zip(ranks, draws, strict=True):
        own[effects.argsort()] = np.arange(len(own), 0, -1)
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    middle, best, worst = np.quantile(ranks, [0.5, 0.025, 0.975], axis=0, method="nearest")
    moments = draws.mean(axis=0, dtype=float), draws.std(axis=0, ddof=1)
    columns = *moments, lower, upper, (draws > 0).mean(axis=0), middle, best, worst
    return pd.DataFrame(dict(zip(_EFFECTS, columns, strict=True)))


def _chances_above(draws: np.ndarray) -> np.ndarray:
    """The probability that the level of each row is above that of each column."""
    by_level = np.ascontiguousarray(draws.T)
    return np.array([(own > by_level).mean(axis=1) for own in by_level])


class _Ranking:
    """The levels of grouping k, by one of its terms."""

    def __init__(self, own: StudyModel, posterior: Posterior, k: int, a: int) -> None:
        self.k, self.first, self.draws = k, not a, posterior.effects[k][:, :, a]
        self.grouping, part = posterior.model.groupings[k], posterior.model.parts[k]
        self.table, term = effect_table(self.draws), self.grouping.terms[a]
        self.order = np.argsort(-self.table["mean"].to_numpy())
        plain = self.grouping.name.removesuffix(in_part("", part))
        self.label = in_part(effects_label(plain, term, own.results.sample), part)
        for name, column in (("term", term), ("level", self.grouping.levels), ("group", self.grouping.name)):
            self.table.insert(0, name, column)

    def summary(self) -> dict[str, object]:
        """With many levels, the pairs are those among an even selection across the ranking."""
        table, paired = self.table, spread_out(self.order, _MOST_PAIRED)
        pairs = comb(len(paired), 2)
        row = {
            "group": self.grouping.name,
            "term": table["term"].iloc[0],
            "label": self.label,
            "levels": len(table),
        }
        row |= {"above": (table["lower"] > 0).sum(), "below": (table["upper"] < 0).sum(), "pairs": pairs}
        row["resolved"] = (_chances_above(self.draws[:, paired]) >= RESOLVED).sum() / pairs
        return row | {"rank_span": (table["rank_upper"] - table["rank_lower"] + 1).median()}

    def selection(self, own: StudyModel, most: int) -> pd.DataFrame:
        """Levels from across the ranking, `shown` by their place in it unless they may be named."""
        levels = spread_out(self.order, most)
        names = shown_names(own.fit, self.grouping, own.results.sample, levels)
        shown = (
            [f"no. {each}" for each in self.order.argsort()[levels] + 1] if names is None else names.tolist()
        )
        return self.table.loc[levels, list(_EFFECTS)].assign(label=self.label, shown=shown)


def _line_marks(
    own: StudyModel, lines: Lines, ranking: _Ranking, predicted: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    design, name = own.fit.design, grouping_label(ranking.grouping.name, own.results.sample)
    observed, average = (
        shown_outcome(design, design.y),
        predicted.loc[predicted["kind"] == "average", "expected"],
    )
    known = predicted[predicted["group"] == ranking.grouping.name]
    for level, shown in ranking.selection(own, _MOST_LINES)["shown"].items():
        panel = Panel("posterior_lines", f"{name} {shown}", lines.label, shown_outcome_label(own))
        if lines.numeric:
            rows = spread_out(np.flatnonzero(ranking.grouping.codes == level), _MOST_POINTS)
            rows = rows[observed[rows].argsort()]  # a vector file would keep the order of the data
            yield panel.marks("cloud", design.table[lines.axis].to_numpy()[rows], observed[rows])
        middle, lower, upper = known.loc[[level], ["expected", "lower", "upper"]].to_numpy().T
        yield panel.marks("band", lines.x, lower=lower, upper=upper)
        yield panel.marks("line", lines.x, middle, tick=lines.ticks)
        yield panel.marks("line", lines.x, average.to_numpy(), 1)


def answer(settings: SampledModels, results: Results) -> Outputs:
    if not (models := with_posteriors(settings, results)):
        return {}
    own = models[0]
    posterior, lines, generator = (
        own.read_posterior(),
        Lines(own.fit, results.sample),
        own.generator("predictions"),
    )
    rankings = [
        _Ranking(own, posterior, k, a)
        for k in own.model.random
        for a in range(len(own.model.groupings[k].terms))
    ]
    # The outermost of the mean's groupings comes first.
    drawn = [each for each in reversed(rankings) if each.first and own.model.parts[each.k] == "mean"]
    predicted = [lines.unknown_groups(posterior, generator)]
    for each in drawn:
        levels = each.order if len(each.order) <= _MOST_PREDICTED else spread_out(each.order, _MOST_LINES)
        predicted.append(lines.known_groups(posterior, each.k, levels, generator))
    predictions = pd.concat(predicted).reindex(columns=COLUMNS)
    labels = parameter_labels(own)[len(own.model.parameters) :]
    variances = list(zip(labels, derived(posterior).to_numpy().T, strict=True))[-_MOST_VARIANCES:]
    marks = [Panel("posterior_variances", label).posterior(draws) for label, draws in variances]
    marks += _line_marks(own, lines, drawn[0], predictions) if drawn and lines.axis else ()
    chosen = [
        each.selection(own, _MOST_NAMED if len(each.order) <= _MOST_NAMED else _SELECTED) for each in drawn
    ]
    pairs = [
        _chances_above(each.draws[:, levels.index]).ravel()
        for each, levels in zip(drawn, chosen, strict=True)
    ]
    tables = {
        "posterior_groups": pd.concat([each.table for each in rankings] or [pd.DataFrame()]),
        "posterior_rankings": pd.DataFrame([each.summary() for each in rankings]),
        "posterior_predictions": predictions,
    }
    for table in tables.values():
        table.insert(0, "model", own.name)
        table["converged"] = own.record.converged
    return tables | {
        "posterior_marks": pd.concat(marks or [pd.DataFrame()]),
        "ranked_levels": pd.concat(chosen or [pd.DataFrame()]),
        "level_pairs": pd.DataFrame({"chance": np.concatenate([[], *pairs])}),
    }
