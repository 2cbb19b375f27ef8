"""Checks of what a fitted model assumes."""
