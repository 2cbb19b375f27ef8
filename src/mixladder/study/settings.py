from mixladder.study.plan import FitSettings, PrepareSettings  # noqa: F401
