"""Checks of what a finding rests on: the shape of time, a transform of the outcome, and dropout."""
