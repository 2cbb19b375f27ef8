# ruff: noqa
from mixladder.study.spec import Inference, Resampling
