"""One module a section of docs/performance.md. Its docstring is the heading and the method."""
