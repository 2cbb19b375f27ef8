"""Estimates across a study's outcomes and variations."""
