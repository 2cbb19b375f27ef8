"""What a reader is told things are called, and how numbers are rounded."""
