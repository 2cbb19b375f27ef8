"""The tables that go into a paper, as Word, LaTeX and Excel files."""
