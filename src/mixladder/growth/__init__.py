"""Growth beyond one average curve: latent classes of trajectory, and outcomes that change together."""
