"""Tests, comparisons and summaries that are functions of a fit."""
