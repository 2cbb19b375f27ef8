"""The `mixladder` command: a module for each subcommand. Only this package imports Snakemake."""
