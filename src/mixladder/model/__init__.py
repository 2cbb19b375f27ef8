"""A formula and a table as design matrices."""
