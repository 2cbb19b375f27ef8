"""The steps as cached jobs on files: planning them, running one, and keeping the folder of results safe."""
