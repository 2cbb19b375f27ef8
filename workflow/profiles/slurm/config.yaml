# mixladder run study.yaml --profile slurm
executor: slurm
jobs: 100
local-cores: 2 # the small steps run on the machine that submits the others
retries: 2 # each with twice the memory and time
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
slurm-pass-command-as-script: true # a further shell would read a $ or a quote in the study's path
