"""The exact likelihood of the linear mixed model."""
