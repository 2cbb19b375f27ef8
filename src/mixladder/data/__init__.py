"""From a data file to the analysis sample."""
