"""A trajectory that bends at knots, or at each subject's own event. Its numbers are among the findings."""

from collections.abc import Iterator

from mixladder.errors import listing
from mixladder.report.blocks import Figure, Paragraph
from mixladder.results import Results
from mixladder.study.spec import Study
from mixladder.wording.labels import column_label, time_label
from mixladder.wording.numbers import interval_name

TITLE = "The shape of change"


def findings(study: Study, results: Results) -> Iterator[Figure]:
    if len(results.table("shape")):
        caption = f"The average trajectory on the model's scale, with its {interval_name(study.level)}."
        caption += " Dotted lines mark the knots." * bool(results.sample.knots)
        caption += " The event is drawn at its median time." * bool(results.sample.turn)
        yield Figure("shape_of_change", caption, "A line with a band, against time.")


def methods(study: Study, results: Results) -> Iterator[Paragraph]:
    sample, said = results.sample, []
    if sample.knots:
        is_spline, knots = (
            sample.time_as == "spline",
            listing((time_label(at, sample) for at in sample.knots), 20),
        )
        shape = "a natural cubic spline with knots" if is_spline else "straight lines joined"
        placed = "" if study.design.knots else ", which we placed at quantiles of the observed times"
        said.append(f"The ladder's average trajectory was {shape} at {knots}{placed}.")
    if turn := sample.turn:
        changes = listing(["jump"] * bool(turn.jump) + ["take a new slope"] * bool(turn.slope))
        said.append(
            f"A trajectory could {changes} at {column_label(turn.event, sample)} (Singer and Willett, 2003). We took "
            "its timing to be unrelated to the subject's own level and slope, and changes over time "
            "are those without it."
        )
    if said:
        yield Paragraph(" ".join(said), "Shape of change.")
