"""Whether a finding's conclusion changes when the study is analysed in another reasonable way."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from mixladder.diagnostics.influence import groupings_of, notable_shift
from mixladder.diagnostics.words import group_name
from mixladder.errors import listing
from mixladder.findings.concerns import remedies
from mixladder.findings.concerns.fragility import leaving_out
from mixladder.findings.concerns.lines import Doubted
from mixladder.findings.concerns.verdicts import Remedy, Verdict, concern
from mixladder.results import Results
from mixladder.wording.findings import finding_label, finding_rows
from mixladder.wording.labels import grouping_label, term_label
from mixladder.wording.numbers import count, number, p_value
from mixladder.wording.privacy import subject_terms
from mixladder.wording.prose import capitalised


class Fragility:
    def __init__(self, model: Doubted, results: Results) -> None:
        self.model, self.results, self.refits = model, results, results.table("fragility")
        self.stated = {row.rank: row for row in finding_rows(results.table("findings"))}

    def _own(self, check: str) -> pd.DataFrame:
        return self.refits[self.refits["check"] == check] if len(self.refits) else self.refits

    def _change(self, way: str, changed: pd.DataFrame) -> str:
        """What becomes of the first of the findings that change."""
        row: Any = next(changed.sort_values("rank", kind="stable").itertuples())
        stated, others = self.stated[row.rank], changed["rank"].nunique() - 1
        becomes = "was no longer clear" if row.conclusion == "unclear" else "became clear"
        if row.conclusion == stated.conclusion:
            becomes = "crossed the margin"
        elif "unclear" not in (row.conclusion, stated.conclusion):
            becomes = "was reversed"
        label = finding_label(stated, self.model.sample)
        label = label[0].lower() + label[1:] if stated.kind == "change" else label
        which = "the main finding" if row.rank == 1 else f"finding {row.rank:.0f}"
        text = f"{capitalised(way)}, {which} ({label}) {becomes}"
        if pd.notna(row.p):
            text += f": {p_value(stated.p, named=True)} became {p_value(row.p, named=True)}"
        return f"{text}." + f" This changed {count(others, 'other finding')} too." * bool(others)

    def _concern(self, check: str, changed: pd.DataFrame, more: str = "") -> Verdict:
        first = (
            changed.sort_values("rank", kind="stable")
            .astype({"remedy": object})
            .fillna({"remedy": ""})
            .iloc[0]
        )
        text = self._change(first["refit"], changed[changed["refit"] == first["refit"]]) + more
        is_grave = check != "family" or bool(first["rank"] == 1)  # the other family is only a guess
        return concern(
            "fragile", check, text, Remedy(first["advice"], first["remedy"]), changes_answer=is_grave
        )

    def under_freer_shape(self) -> str:
        own = self._own("time_shape")
        return self._change("then", own[own["changes"]]) if len(own) and own["changes"].any() else ""

    def refitted(self, check: str) -> Iterator[Verdict]:
        if (own := self._own(check)).empty:
            return
        way = own["refit"].iloc[0]
        if own["changes"].any():
            yield self._concern(check, own[own["changes"]])
        elif own["se"].isna().all():
            yield Verdict(check, "not_possible", f"The findings were not tried {way}. {own['note'].iloc[0]}")
        elif any(
            row.conclusion != self.stated[row.rank].conclusion for row in own.dropna(subset="se").itertuples()
        ):
            text = f"A conclusion differed {way}, but that fit had fewer rows or simpler residuals."
            yield Verdict(check, "unclear", text)
        else:
            yield Verdict(check, "passed", f"No conclusion changed {way}.")

    def _leaning(self, name: str, own: pd.DataFrame, keep: str | None) -> Verdict | None:
        """A group that moves an estimate far, though no conclusion changes."""
        fit, sample = self.model.fit, self.model.sample
        sizes = own["largest_shift"].abs().where(~own["term"].isin(subject_terms(fit, sample))).fillna(0)
        if sizes.max() <= 2 * notable_shift(len(own)):
            return None
        grouping = next(each for each in groupings_of(fit) if each.name == name)
        row = own.iloc[at := int(sizes.argmax())]
        text = (
            f"The model leaned on {group_name(name, row['level'], at + 1, sample)}: without it, the estimate for "
            f"{term_label(row['term'], sample)} moved by {number(sizes.max(), 1)} standard errors."
        )
        remedy = leaving_out(self.model, grouping, grouping.levels.get_loc(str(row["level"])), keep)
        return concern("sample", "influence", text, remedy)

    def single_groups(self, keep: str | None) -> Iterator[Verdict]:
        influence, refits, sound = self.results.table("influence"), self._own("influence"), []
        for name, own in influence.groupby("group", sort=False) if len(influence) else ():
            changed = refits[(refits["group"] == name) & refits["changes"]] if len(refits) else refits
            if len(changed):
                alike = changed.loc[changed["rank"] == changed["rank"].min(), "refit"].str.removeprefix(
                    "without "
                )
                yield self._concern(
                    "influence", changed, f" So too without {listing(alike[1:])}." * (len(alike) > 1)
                )
            elif leaning := self._leaning(str(name), own, keep):
                yield leaning
            elif own["largest_shift"].notna().any():
                sound.append(grouping_label(str(name), self.model.sample))
        if sound:
            yield Verdict("influence", "passed", f"No single {' or '.join(sound)} had undue influence.")

    def variations(self) -> Iterator[Verdict]:
        if (table := self.results.table("sensitivity")).empty:
            return
        compared = table[table["agrees"].isin(["yes", "no"])]
        if len(
            differing := compared[compared["agrees"] == "no"].assign(rank=lambda rows: rows["stated_rank"])
        ):
            first, *others = differing.sort_values("rank", kind="stable")["variation"].unique()
            text = self._change(f"in the variation “{first}”", differing[differing["variation"] == first])
            text += f" Conclusions also changed in {listing(f'“{each}”' for each in others)}." * bool(others)
            yield concern("fragile", "sensitivity", text, Remedy("Report both."), changes_answer=True)
        elif len(compared):
            yield Verdict("sensitivity", "passed", "No conclusion changed in the study's variations.")
        failed = table[
            table["status"].isin(["not_converged", "unidentifiable"]) & (table["folder"].fillna("") != "")
        ]
        for row in failed.drop_duplicates("variation").itertuples():
            own = self.results.variation(f"sensitivity/{row.variation}").table("concerns")
            for found in own[own["check"] == "convergence"].to_dict("records"):
                yield _within_variation(row.variation, found)

    def robust_errors(self) -> Iterator[Verdict]:
        if (table := self.results.table("robust_effects")).empty:
            return
        sample, hidden = self.model.sample, ["(Intercept)", *subject_terms(self.model.fit, self.model.sample)]
        own = table[(table["model"] == self.model.name) & table["p"].notna() & ~table["term"].isin(hidden)]
        shifts = [
            f"{term_label(row.term, sample)} ({p_value(row.p_model, named=True)} became {p_value(row.p)})"
            for row in own.itertuples()
            if row.changes_conclusion
        ]
        if shifts:
            text = f"Robust standard errors changed the test of {listing(shifts, 2)}."
            yield concern("fragile", "robust", text, remedies.sloped(self.model) or Remedy("Report both."))
        elif len(own):
            yield Verdict("robust", "passed", "No test's verdict changed with robust standard errors.")


def _within_variation(name: str, row: Mapping[Any, Any]) -> Verdict:
    """A variation's own concern, with its lines as a patch of that variation."""
    patch = ", ".join(row["remedy"].splitlines())
    lines = f"sensitivity: {{{name}: {{{patch}}}}}" if patch else ""
    return concern(
        "fit", "sensitivity", f"In the variation “{name}”: {row['text']}", Remedy(row["advice"], lines)
    )
