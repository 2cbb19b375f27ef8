"""The manuscript as Word, LaTeX and Excel files."""
