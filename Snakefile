# The workflow is in workflow/. This file lets `snakemake --snakefile` name the project's root as well.
include: "workflow/Snakefile"
