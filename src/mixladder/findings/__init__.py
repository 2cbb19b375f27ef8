"""The questions that a design asks, their answers, and the concerns about them."""
