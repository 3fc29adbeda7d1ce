#!/usr/bin/env bash
# A Slurm of one node, for as long as standard input is open: unshare --net --mount cluster.sh FOLDER
# It has only loopback. Jobs in the partition `urgent` pre-empt the others.
set -euo pipefail
folder=$1 node=$(hostname --short)
mkdir -p "$folder"/{etc,state,spool}
chmod 755 "$folder"
ip link set lo up
ip address add 127.0.0.9/8 dev lo # getaddrinfo offers no IPv4 address to a host that has only 127.0.0.1
settings=(
    ClusterName=test SlurmUser=root "SlurmctldHost=$node(127.0.0.1)" "AuthInfo=socket=$folder/munge"
    "StateSaveLocation=$folder/state" "SlurmdSpoolDir=$folder/spool"
    "SlurmctldPidFile=$folder/controller.pid" "SlurmdPidFile=$folder/node.pid"
    ProctrackType=proctrack/linuxproc SelectType=select/cons_tres SelectTypeParameters=CR_CPU
    SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0,sched_interval=1
    MinJobAge=3600 PreemptType=preempt/partition_prio PreemptMode=REQUEUE
    "NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000"
    "PartitionName=normal Nodes=$node Default=YES" "PartitionName=urgent Nodes=$node PriorityTier=2"
)
printf '%s\n' "${settings[@]}" >"$folder/etc/slurm.conf"
mount --bind "$folder/etc" /etc/slurm

mungekey --create --keyfile "$folder/key"
munged --foreground --force --key-file "$folder/key" --socket "$folder/munge" --pid-file "$folder/munge.pid" \
    --seed-file "$folder/seed" &>"$folder/munge.log" &
trap 'scancel --me --signal=KILL --full; kill $(jobs -p); wait' EXIT
until [ -S "$folder/munge" ]; do sleep 0.1; done
slurmctld -D &>"$folder/controller.log" &
slurmd -D &>"$folder/node.log" &
timeout 60 bash -c 'until sinfo --noheader --format=%T | grep -qx idle; do sleep 0.2; done'
echo ready
cat
