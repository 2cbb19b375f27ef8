"""What a model needs besides its formula."""

from msgspec import Struct

FAMILY_NAMES = ("gaussian", "binomial", "poisson", "negative_binomial")
RESIDUAL_STRUCTURES = ("ar1", "car1", "compound", "toeplitz", "unstructured")


class Options(Struct, frozen=True, kw_only=True):
    family: str | None = None  # None: binomial for an outcome with two values or cbind(), else gaussian
    quadrature_points: int | None = None  # 1 is Laplace's approximation; None chooses
    residuals: str | None = None  # how a subject's residuals are correlated
    variance_by: str | None = None  # a column with a residual variance for each of its values
    subject: tuple[str, ...] = ()
    time: str | None = None
    visit: str | None = None  # the nominal visit, where times are irregular
    degrees_of_freedom: str = "satterthwaite"  # or "kenward_roger"
    keep: str | None = None  # a condition on the rows

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the residual structure needs in every row."""
        subject = self.subject if self.residuals else ()
        clock = self.time if self.residuals == "car1" else self.visit or self.time
        timed = self.residuals not in (None, "compound")
        return tuple(
            dict.fromkeys(name for name in (*subject, clock if timed else None, self.variance_by) if name)
        )
