"""The chapter of paragraphs to adapt for a paper."""
