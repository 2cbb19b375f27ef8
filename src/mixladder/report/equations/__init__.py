"""The chapter on the models as equations."""
