from mixladder.model.residuals.correlations import ContinuousAutoregressive  # noqa: F401
