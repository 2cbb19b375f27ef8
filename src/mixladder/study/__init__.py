"""The study as frozen objects, and the ladders that it generates."""
