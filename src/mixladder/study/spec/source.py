# ruff: noqa
from mixladder.study.spec import Join, Reading, Source, Wide
