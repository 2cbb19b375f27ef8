"""A chapter of the report's appendix, as text."""

from msgspec.json import encode


def words(chapter, analysis):
    return encode(list(chapter.sections(analysis.study, analysis))).decode()
