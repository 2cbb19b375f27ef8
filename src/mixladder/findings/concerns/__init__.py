"""What is doubtful about a study's findings, and the lines of a study file that would address it."""
