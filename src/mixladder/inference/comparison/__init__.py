"""Which models fit better, and how much each explains."""
