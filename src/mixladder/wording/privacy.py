"""What in a model would give away a subject's identifier, which the report never shows."""

from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.syntax.tree import columns_of


def identifiers(sample: Sample) -> set[str]:
    """The subject's columns and any that all but name subjects, less those that name a cluster."""
    public = {column for cluster in sample.clusters for column in cluster.columns}
    return {*sample.subject.columns, *sample.identifying} - public if sample.subject else set()


def subject_terms(fit: Fit, sample: Sample) -> set[str]:
    """The terms that spell out an identifier, as they do when the subject is a fixed effect."""
    private, found = identifiers(sample), set[str]()
    for part in (fit, *fit.parts.values()):
        fixed, encoding = part.parsed.fixed, fit.encoding
        for name, (variables, _) in zip(encoding.names(fixed), encoding.columns(fixed), strict=True):
            if any(str(node) in encoding.levels and private & set(columns_of(node)) for node in variables):
                found.add(name)
    return found
