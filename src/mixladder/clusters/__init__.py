"""The analyses of clustered data that lead up to a multilevel model, and those that interpret one."""
