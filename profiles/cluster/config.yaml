# Any scheduler. The three commands are Slurm's; docs/cluster.md says how to replace them.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --requeue --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
  $([ {resources.gpu} = 0 ] || echo --gpus={resources.gpu}) --output=.snakemake/log/job-%j.log
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: scancel
default-resources: {gpu: 0}
jobs: 100
local-cores: 2
latency-wait: 60
rerun-incomplete: true
retries: 3
