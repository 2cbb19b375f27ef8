from mixladder.study.model_spec import RESIDUAL_STRUCTURES, choices  # noqa: F401
from mixladder.study.model_spec import ModelSpec as Options  # noqa: F401

FAMILY_NAMES = choices()["family"]
