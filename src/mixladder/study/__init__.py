"""The study as frozen objects, and the checks of a study file."""
