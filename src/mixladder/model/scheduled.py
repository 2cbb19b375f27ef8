from mixladder.model.residuals.matrices import Unstructured  # noqa: F401
