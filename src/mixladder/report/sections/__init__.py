"""One builder a topic: computed numbers in, sections of the report out."""
