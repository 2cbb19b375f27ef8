"""The open page and the manuscript: the study's tables, in words."""
