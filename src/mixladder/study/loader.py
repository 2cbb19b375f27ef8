from mixladder.loader import load_study, read_overrides, study_from  # noqa: F401
