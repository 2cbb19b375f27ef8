from mixladder.study.blocks.analyses import check_question  # noqa: F401
