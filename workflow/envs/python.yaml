# What mixladder needs beneath it; pip installs mixladder and its libraries into this environment.
# A job always runs the Python that read the Snakefile, since its settings record that one's versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.12
  - pip
