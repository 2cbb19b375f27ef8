# Snakemake looks for this beside the Snakefile. It is a copy of workflow/profiles/default/config.yaml.
# The default scheduler starts a solver in every round, which takes longer than a small job.
scheduler: greedy
# A job's settings file gets a new name whenever its settings, its data or its code change.
rerun-triggers: [mtime, input]
rerun-incomplete: true
quiet: [host, reason]
