"""The appendix. Each module is a chapter: a `TITLE`, and `sections(study, results)`."""
