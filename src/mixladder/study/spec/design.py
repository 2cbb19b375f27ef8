# ruff: noqa
from mixladder.study.spec import Design, Model, Variable
