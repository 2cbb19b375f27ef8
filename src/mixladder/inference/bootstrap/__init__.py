"""The parametric bootstrap: outcomes drawn from a fit, and the model refitted to each."""
