# snakemake --workflow-profile slurm --configfile study.yaml
executor: slurm
jobs: 100
local-cores: 2 # the small steps run on the machine that submits the others
retries: 2 # each with twice the memory and time
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
slurm-pass-command-as-script: true # a further shell would read a $ or a quote in the study's path

# As in the default profile, which this one takes the place of.
scheduler: greedy
rerun-triggers: [mtime]
rerun-incomplete: true
