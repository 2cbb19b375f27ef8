# The default scheduler starts a solver in every round, which takes longer than a small job.
scheduler: greedy
# A job's settings file gets a new name whenever its settings, its data or its code change.
rerun-triggers: [mtime, input]
rerun-incomplete: true
quiet: [host, reason]
