# The default scheduler starts a solver in every round, which takes longer than a small job.
scheduler: greedy
# The settings files already change whenever a job's settings, data or code do.
rerun-triggers: [mtime]
rerun-incomplete: true
quiet: [host, reason]
# A rule only launches its script, which needs no second Snakemake process.
force-use-threads: true
