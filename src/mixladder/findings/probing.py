"""The primary model's shape of change and its moderation, in a study that asks for either."""

from mixladder.findings.moderation import moderation_tables
from mixladder.findings.questions import prototypes_of
from mixladder.findings.shapes import trajectory
from mixladder.findings.steps import FindingsSettings
from mixladder.inference.pooled import pooled
from mixladder.inference.prediction.averaging import AS_SAMPLED, Averaging
from mixladder.results import Results
from mixladder.steps import Outputs


def probe(settings: FindingsSettings, results: Results) -> Outputs:
    results = pooled(results)
    model = results.fitted(settings.primary)
    (fit := model.fit(data=results.data)).require_usable(f"Model {model.name}")
    averaging = Averaging(fit, prototypes_of(results, model.name).holding_predictors(), AS_SAMPLED)
    tables = moderation_tables(averaging, settings.level) | {"shape": trajectory(averaging, settings.level)}
    return {name: table.assign(model=model.name) for name, table in tables.items()}
