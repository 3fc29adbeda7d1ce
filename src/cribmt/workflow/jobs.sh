# What a rule's shell can call. The Snakefile sets `python`, `base_python` and `gpu_choice` first.

cribmt() {
    local status=0
    # glibc otherwise hands each freed tensor back to the system, and faults the next one in again.
    MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_MMAP_THRESHOLD_=1073741824 "${python[@]}" -P -m cribmt "$@" || status=$?
    if [ $status = 137 ]; then
        echo "cribmt: stage $2 was killed, most likely for lack of memory. Run again with fewer --cores, with more" \
            "shards or, on a cluster, with a higher mem_mb. Finished steps and checkpoints are kept." >&2
    fi
    return $status
}

# locked FD: whether this shell now holds the lock on an open file. It does until it and its children are gone.
locked() {
    "$base_python" -Sc "import fcntl; fcntl.flock($1, fcntl.LOCK_EX | fcntl.LOCK_NB)" 2>/dev/null
}

# on_gpus COUNT: waits for GPUs that no other job of this user has, and hides the rest. With 0, it takes one if any.
on_gpus() {
    export CRIBMT_GPUS=$1
    case $gpu_choice in
    scheduler) return ;;
    none) export CUDA_VISIBLE_DEVICES= && return ;;
    esac
    local wanted=$(($1 ? $1 : 1)) folder=${TMPDIR:-/tmp}/cribmt-gpus-$UID all taken files gpu file
    all=${CUDA_VISIBLE_DEVICES-$(nvidia-smi --query-gpu=index --format=csv,noheader 2>/dev/null | grep -x '[0-9]*' || true)}
    set -- "$1" ${all//,/ }
    if [ $1 -ge $# ]; then
        echo "cribmt: the config has gpus: $1, but $(($# - 1)) can be seen here. Lower it, or run on a cluster." >&2
        return 1
    fi
    shift
    while [ $# != 0 ]; do
        mkdir -p "$folder"
        taken=() files=()
        for gpu in "$@"; do
            exec {file}>>"$folder/${gpu//\//-}"
            files+=($file)
            if locked $file; then taken+=("$gpu"); fi
            if [ ${#taken[@]} = $wanted ]; then
                export CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${taken[*]}")
                return
            fi
        done
        for file in "${files[@]}"; do exec {file}>&-; done # two jobs that each kept some would wait for ever
        sleep 1.$RANDOM
    done
}
