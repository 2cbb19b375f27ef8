from mixladder.study.document import expression_columns  # noqa: F401
