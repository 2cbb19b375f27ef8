"""Descriptions of the data that need no model. Tables in, tables out."""
