"""Simulated studies, the truth behind their estimates, and power."""
