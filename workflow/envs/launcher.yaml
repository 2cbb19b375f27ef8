# For runs with --software-deployment-method conda. A rule only starts a job in the Python that runs Snakemake, where
# mixladder and its libraries are installed, so it needs nothing more than this.
channels:
  - conda-forge
dependencies:
  - python=3.14
