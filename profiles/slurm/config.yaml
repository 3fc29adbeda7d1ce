# Snakemake's Slurm executor. docs/cluster.md explains the settings.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
rerun-incomplete: true
retries: 3
slurm-requeue: true
slurm-status-command: squeue  # needs no accounting database
slurm-init-seconds-before-status-checks: 10
# default-resources: {slurm_account: NAME, slurm_partition: NAME}
