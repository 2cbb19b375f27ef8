"""What is stored of a fit, and all that follows from it without the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, null_space

from mixladder.errors import MixladderError
from mixladder.families import Family
from mixladder.fitting.rubin import Imputations
from mixladder.fitting.strata import Stratum, stratum_df
from mixladder.fitting.wald import CONFIDENCE, FTest, f_test, satterthwaite, t_table, variances
from mixladder.model.design import complete_rows
from mixladder.model.drawing import Parameters, PartValues
from mixladder.model.encoding import INTERCEPT, Encoding
from mixladder.model.groupings import random_blocks
from mixladder.model.hypotheses import type_three
from mixladder.model.response import spec_family
from mixladder.study.model_spec import ModelSpec
from mixladder.syntax.formula import Formula, parse_formula

type Status = Literal["converged", "singular", "not_converged", "unidentifiable"]
type Component = tuple[str, str | None, str | None, float, float]


def in_part(name: str, part: str) -> str:
    """The name of a grouping or a term, marked with its part unless that is the mean."""
    return name if part == "mean" else f"{name} ({part})"


@dataclass(frozen=True)
class FittedGrouping:
    name: str
    columns: tuple[str, ...]
    count: int
    terms: tuple[str, ...]
    blocks: tuple[tuple[int, ...], ...]  # the positions of terms that are correlated with each other
    covariance: list[list[float]]
    mean_variance: float  # of z'b over the rows (Johnson 2014)

    def components(self, part: str) -> Iterator[Component]:
        name, covariance = in_part(self.name, part), np.array(self.covariance)
        sd = np.sqrt(covariance.diagonal())
        for block in self.blocks:
            yield from ((name, self.terms[a], None, covariance[a, a], sd[a]) for a in block)
            for a, b in combinations(block, 2):
                correlation = np.clip(covariance[a, b] / (sd[a] * sd[b]), -1, 1) if sd[a] * sd[b] else np.nan
                yield name, self.terms[a], self.terms[b], covariance[a, b], correlation


@dataclass(frozen=True)
class FittedScale:
    column: str
    levels: tuple[str, ...]
    ratios: tuple[float, ...]  # of each level's residual standard deviation to the first's


@dataclass(frozen=True)
class FittedStructure:
    names: tuple[str, ...]  # which rows each correlation is between
    correlations: tuple[float, ...]
    visits: tuple[str, ...]  # the schedule, if the structure counts visits
    scales: tuple[FittedScale, ...]

    def components(self, sigma: float) -> list[Component]:
        rows: list[Component] = [
            ("Residual correlation", name, None, np.nan, value)
            for name, value in zip(self.names, self.correlations, strict=True)
        ]
        for scale in self.scales:
            spreads = zip(scale.levels, sigma * np.array(scale.ratios), strict=True)
            rows += [(f"Residual by {scale.column}", level, None, sd**2, sd) for level, sd in spreads]
        return rows


@dataclass(frozen=True)
class Optimiser:
    """What the search did. Its parameters are in its own basis, where profile intervals start from them."""

    evaluations: int
    restarts: int
    converged: bool
    parameters: tuple[float, ...]
    largest_gradient: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedPredictor:
    """One linear predictor's estimates."""

    formula: str
    terms: tuple[str, ...]
    coefficients: np.ndarray
    groupings: tuple[FittedGrouping, ...]  # most levels first
    dropped: tuple[int, ...]  # see model.design
    aliases: np.ndarray

    def __post_init__(self) -> None:
        # JSON does not keep the shape of an array with no entries.
        if not self.aliases.size:
            object.__setattr__(self, "aliases", self.aliases.reshape(len(self.terms), len(self.dropped)))

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @property
    def random_covariances(self) -> list[np.ndarray]:
        return [np.array(grouping.covariance) for grouping in self.groupings]

    def estimable(self, full: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights on all columns as weights on the coefficients, and what each dropped column lacks by those."""
        kept = np.delete(full, self.dropped, axis=1)
        spanning = np.column_stack([full[:, 0], kept]) if len(self.aliases) > len(self.terms) else kept
        return kept, full[:, list(self.dropped)] - spanning @ self.aliases

    def random_uncentring(self, encoding: Encoding) -> list[np.ndarray]:
        """For each grouping, the matrix that takes its effects from these origins to origins of zero."""
        blocks = random_blocks(self.parsed)
        return [block_diag(*map(encoding.uncentring, blocks[each.name][1])) for each in self.groupings]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimates(FittedPredictor):
    """The mean's linear predictor, and all else of the fit."""

    spec: ModelSpec  # as it was asked for
    family: str
    event: str | None  # for an outcome with two values, the one that counts as 1
    method: str
    quadrature_points: int  # 1 for Laplace's approximation, or for an exact likelihood
    n: int
    loglik: float
    parameters: int
    status: Status
    explanation: str  # the status in words; empty when converged
    notes: tuple[str, ...]
    covariance: np.ndarray
    covariance_changes: np.ndarray  # for Satterthwaite's method; see the Gaussian engine's `Solution`
    dispersion: float  # the family's, such as σ, or 1. A typical value if it has a formula
    structure: FittedStructure | None
    fixed_variance: float  # of Xβ over the rows
    residual_variance: float  # its mean over the rows; on the latent scale unless Gaussian
    rows_digest: str  # equal for fits of the same outcome values on the same rows
    encoding: Encoding
    optimiser: Optimiser
    adjusted_covariance: np.ndarray | None = None  # Kenward and Roger's, if tests are by their method
    categories: tuple[str, ...] = ()  # of an ordered outcome
    threshold_values: tuple[float, ...] = ()
    parts: dict[str, FittedPredictor] = field(
        default_factory=dict
    )  # "zero" and "dispersion", if they have formulas
    joint_covariance: np.ndarray | None = None  # of `all_coefficients`, unless the likelihood is exact
    # Then, of the random effects' covariances, flattened in order: with `all_coefficients`, and with themselves.
    variance_errors: np.ndarray | None = None
    strata: tuple[Stratum, ...] = ()
    from_middle: Estimates | None = None  # if some numbers are far from zero; see model.origins
    change_of_origin: np.ndarray | None = None  # then, `all_uncentring`
    imputations: Imputations | None = None  # if it pools the fits to several; see fitting.pooling

    def __post_init__(self) -> None:
        super().__post_init__()
        p = len(self.terms)
        for name, shape in (
            ("covariance", (p, p)),
            ("covariance_changes", (len(self.covariance_changes), p, p)),
        ):
            object.__setattr__(self, name, getattr(self, name).reshape(shape))

    @property
    def stored(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Estimates)}

    @property
    def family_object(self) -> Family:
        return spec_family(self.spec, self.family)

    @property
    def link(self) -> str:
        return str(self.family_object.link.name)

    @property
    def is_linear(self) -> bool:
        """Whether it is a plain Gaussian model, whose likelihood is exact."""
        return self.family_object.exact

    @property
    def sigma(self) -> float:
        """The residual standard deviation, at the first level of any scale; 1 for other families than the Gaussian."""
        return self.dispersion if self.family_object.normal else 1.0

    @property
    def test_method(self) -> str:
        """What is behind the tests: "satterthwaite", "kenward_roger", "between_within" or "wald"."""
        if not self.is_linear:
            return "between_within" if self.strata else "wald"
        return "satterthwaite" if self.adjusted_covariance is None else "kenward_roger"

    @property
    def predictors(self) -> dict[str, FittedPredictor]:
        return {"mean": self, **self.parts}

    @cached_property
    def values(self) -> Parameters:
        residual: list[float] = []
        if self.structure:
            residual = [
                *self.structure.correlations,
                *(ratio for scale in self.structure.scales for ratio in scale.ratios[1:]),
            ]
        return Parameters(
            self.coefficients,
            self.random_covariances,
            self.dispersion,
            np.array(residual),
            thresholds=np.array(self.threshold_values),
            parts={
                name: PartValues(part.coefficients, part.random_covariances)
                for name, part in self.parts.items()
            },
        )

    @cached_property
    def _by_part(self) -> dict[str, np.ndarray]:
        found = {"mean": self.coefficients}
        if self.categories:
            found["thresholds"] = np.array(self.threshold_values)
        found |= {
            name: self.parts[name].coefficients for name in ("zero", "dispersion") if name in self.parts
        }
        if self.joint_covariance is not None and self.family_object.dispersion_name:
            found.setdefault("dispersion", np.log([self.dispersion]))
        return found

    @property
    def positions(self) -> dict[str, slice]:
        """Where each part is in `all_coefficients`. A constant dispersion is there as its logarithm, unless exact."""
        edges = np.cumsum([0, *map(len, self._by_part.values())]).tolist()
        return {name: slice(*ends) for name, ends in zip(self._by_part, pairwise(edges), strict=True)}

    @cached_property
    def all_coefficients(self) -> np.ndarray:
        return np.concatenate(list(self._by_part.values()))

    @property
    def all_covariance(self) -> np.ndarray:
        size = len(self.all_coefficients)
        return self.covariance if self.joint_covariance is None else self.joint_covariance.reshape(size, size)

    @property
    def all_uncentring(self) -> np.ndarray:
        """The matrix that takes `all_coefficients` of the centred fit to this one's."""
        size = len(self.all_coefficients)
        return np.eye(size) if self.change_of_origin is None else self.change_of_origin.reshape(size, size)

    @property
    def uncentring(self) -> np.ndarray:
        """Its corner for the mean's coefficients."""
        return self.all_uncentring[: len(self.terms), : len(self.terms)]

    @property
    def outcome(self) -> str:
        return str(self.parsed.response)

    @property
    def usable(self) -> bool:
        return self.status in ("converged", "singular")

    def require_usable(self, name: str = "The model") -> None:
        if not self.usable:
            raise MixladderError(f"{name} has no fit that can be trusted. {self.explanation}")

    @property
    def deviance(self) -> float:
        return -2 * self.loglik

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.parameters

    @property
    def bic(self) -> float:
        return self.deviance + float(np.log(self.n)) * self.parameters

    @property
    def not_estimable(self) -> tuple[str, ...]:
        names = self.encoding.names(self.parsed.fixed)
        return tuple(names[column] for column in self.dropped if names[column] != INTERCEPT)

    def _table(self, parts: list[str], index: pd.Index) -> pd.DataFrame:
        identity = np.eye(len(self.all_coefficients))
        return self.test(
            np.vstack([identity[:0], *(identity[self.positions[name]] for name in parts)]), index
        )

    @cached_property
    def fixed(self) -> pd.DataFrame:
        """By term: estimate, se, df, statistic, p, and the 95% interval's lower and upper ends."""
        return self._table(["mean"], pd.Index(self.terms, name="term", dtype="str"))

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """The same for the thresholds between an ordered outcome's categories."""
        names = [f"{lower}|{upper}" for lower, upper in pairwise(self.categories)]
        return self._table(["thresholds"] * bool(names), pd.Index(names, name="term", dtype="str"))

    @cached_property
    def other_effects(self) -> pd.DataFrame:
        """The same, by part and term, for the log-odds of a zero and the logarithm of the dispersion."""
        terms = [(name, term) for name, part in self.parts.items() for term in part.terms]
        return self._table(list(self.parts), pd.MultiIndex.from_tuples(terms, names=["part", "term"]))

    @cached_property
    def variance_components(self) -> pd.DataFrame:
        """A row for each variance, and for each covariance (with `term2`), as lme4's VarCorr gives them."""
        rows = [
            row
            for name, part in self.predictors.items()
            for each in part.groupings
            for row in each.components(name)
        ]
        if self.family_object.normal and "dispersion" not in self.parts:
            rows.append(("Residual", None, None, self.sigma**2, self.sigma))
        if self.structure:
            rows += self.structure.components(self.sigma)
        table = pd.DataFrame(rows, columns=["group", "term", "term2", "variance", "sd_or_correlation"])
        return table.astype({"term": "str", "term2": "str"})

    def _centred_weights(self, contrasts: np.ndarray) -> tuple[Estimates, np.ndarray]:
        """The centred estimates, and the contrasts as weights on all of their coefficients."""
        contrasts, size = np.atleast_2d(np.asarray(contrasts, dtype=float)), len(self.all_coefficients)
        if contrasts.shape[1] not in (len(self.terms), size):
            raise MixladderError(
                f"A contrast needs a weight for each of the {len(self.terms)} terms, and has {contrasts.shape[1]}."
            )
        if contrasts.shape[1] < size:
            contrasts = np.pad(contrasts, [(0, 0), (0, size - len(self.terms))])
        return (self.from_middle, contrasts @ self.all_uncentring) if self.from_middle else (self, contrasts)

    def test(
        self, contrasts: np.ndarray, index: pd.Index | None = None, level: float = CONFIDENCE
    ) -> pd.DataFrame:
        """A row like those of `fixed` for each row of weights on `coefficients`, or on `all_coefficients`."""
        own, contrasts = self._centred_weights(contrasts)
        variance = variances(
            contrasts, own.all_covariance if own.adjusted_covariance is None else own.adjusted_covariance
        )
        covariance = own.imputations.single if own.imputations else own.all_covariance
        if own.strata:
            df = stratum_df(own.strata, contrasts, variances(contrasts, covariance))
        else:
            df = satterthwaite(contrasts, covariance, own.covariance_changes)
        more = own.imputations.tested(contrasts, df) if own.imputations else {}
        se = np.sqrt(np.maximum(variance, 0))
        table = t_table(contrasts @ own.all_coefficients, se, more.pop("df", df), index, level)
        return table.assign(**more) if more else table

    def joint_test(self, contrasts: np.ndarray) -> FTest:
        """The F test that every such row of weights gives zero."""
        own, contrasts = self._centred_weights(contrasts)
        covariance, df = own.imputations.single if own.imputations else own.all_covariance, None
        if not self.is_linear:
            df = min(stratum_df(own.strata, contrasts, variances(contrasts, covariance)), default=np.inf)
        changes, adjusted = own.covariance_changes, own.adjusted_covariance
        test = f_test(contrasts, own.all_coefficients, covariance, changes, adjusted, df)
        if own.imputations:
            return own.imputations.jointly(contrasts, own.all_coefficients, test.denominator_df)
        return test

    def _split(self, full: np.ndarray, part: FittedPredictor) -> tuple[np.ndarray, np.ndarray]:
        """`estimable`, without rounding error. A dropped term of numbers alone counts as never having been there."""
        if not part.dropped:
            return full, full[:, :0]
        (kept, error), columns = part.estimable(full), self.encoding.columns(part.parsed.fixed)
        labelled = [any(str(node) in self.encoding.levels for node in columns[j][0]) for j in part.dropped]
        error[np.abs(error) <= 1e-7 * (1 + np.abs(full[:, list(part.dropped)]))] = 0.0
        return kept, error[:, labelled]

    @cached_property
    def term_contrasts(self) -> dict[str, np.ndarray]:
        """By term label, the part of its Type III hypothesis that the data can test."""
        found = {}
        for label, full in type_three(self.encoding, self.parsed.fixed).items():
            kept, error = self._split(full, self)
            found[label] = null_space(error.T).T @ kept if error.any() else kept
        return found

    @cached_property
    def anova(self) -> pd.DataFrame:
        """Type III F tests by term: statistic, df, denominator_df and p."""
        tests = [self.joint_test(contrasts) for contrasts in self.term_contrasts.values()]
        return pd.DataFrame(tests, index=pd.Index(self.term_contrasts, name="term"), columns=FTest._fields)

    def fixed_matrix(self, new: pd.DataFrame, part: str = "mean") -> np.ndarray:
        """X for new rows. A row with a gap, or in a cell that the data left empty, is NaN."""
        own = self.predictors[part]
        complete = complete_rows(new, own.parsed.fixed.columns)
        matrix = np.full((len(new), len(own.terms)), np.nan)
        if complete.any():
            full = self.encoding.evaluated(own.parsed.fixed, new[complete]).T
            matrix[complete], error = self._split(full, own)
            if self.from_middle and own.dropped:
                matrix[np.isnan(self.from_middle.fixed_matrix(new, part)).any(axis=1)] = np.nan
            else:
                matrix[np.flatnonzero(complete)[error.any(axis=1)]] = np.nan
        return matrix
