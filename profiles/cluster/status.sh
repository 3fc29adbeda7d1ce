#!/bin/sh
# Prints running, success or failed for a Slurm job. One that waits to run again, or cannot be asked about, is running.
job=${1##* }
job=${job%%;*}
state=$(squeue --noheader --states=all --format=%T --jobs="$job" 2>&1)
case $state in
"" | *"Invalid job id"*) state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$job" 2>/dev/null) ;;
esac
case $state in
COMPLETED) echo success ;;
"" | BOOT_FAIL | CANCELLED* | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | PREEMPTED | TIMEOUT) echo failed ;;
*) echo running ;;
esac
