"""Formulas and expressions as trees."""
