"""What a fit predicts for made-up cases: trajectories, marginal means and their comparisons."""
