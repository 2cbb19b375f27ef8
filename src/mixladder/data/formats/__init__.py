"""Taking data files apart. Nothing here imports pandas until rows are read."""
