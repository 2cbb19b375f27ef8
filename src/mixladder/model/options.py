from mixladder.study.model_spec import FAMILY_NAMES, RESIDUAL_STRUCTURES  # noqa: F401
from mixladder.study.model_spec import ModelSpec as Options  # noqa: F401
