"""The workflow without Snakemake: which jobs a study has, and what each is given."""
