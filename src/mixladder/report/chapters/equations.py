"""Each model as equations, a diagram of the primary one, and the causal links that the study assumes."""

from collections.abc import Iterator

from mixladder.report.blocks import Figure, Fold, Section
from mixladder.report.equations.algebra import Algebra
from mixladder.report.equations.diagrams import causal_links, model_structure
from mixladder.report.equations.written import equation_blocks
from mixladder.report.figures.graph import links_in_words
from mixladder.report.nesting import Nesting
from mixladder.results import Results
from mixladder.study.plan import model_names, primary_model
from mixladder.study.spec import Study
from mixladder.wording.prose import model_name

TITLE = "Equations and diagrams"


def sections(study: Study, results: Results) -> Iterator[Section]:
    primary, sample = results.fitted(primary_model(study)), results.sample
    models = [model for name in model_names(study) if (model := results.model(name)).fitted]
    nesting = Nesting(results.columns(name for model in models for name in model.columns))
    written = {each.name: equation_blocks(Algebra(each.fit(), sample, nesting)) for each in models}
    structure = Figure(
        "model_structure",
        f"The structure of model {model_name(primary.name)}. An arrow is a term of an equation, not a causal claim. "
        "What is dashed is random.",
        links_in_words(model_structure(primary, results), "enters"),
    )
    yield Section(f"Model {model_name(primary.name)}", [*written.pop(primary.name, ()), structure])
    yield Section(
        "The other models", [Fold(f"Model {model_name(name)}", blocks) for name, blocks in written.items()]
    )
    caption = "The causal links stated in the study file. They are assumptions: no analysis here tests them."
    caption += " What is dashed was not measured." * bool(study.report.unmeasured)
    words = links_in_words(causal_links(study.report, sample), "is assumed to affect")
    yield Section("The causal links that the study assumes", [Figure("assumed_links", caption, words)])
