#!/bin/sh
# Submits two arms under EXPERIMENTS, each a chain of jobs too short to finish alone.
set -eu
experiments=$(realpath "${1:?usage: submit.sh EXPERIMENTS}")
train=$(dirname "$(realpath "$0")")/train.py
export OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false WANDB_MODE=offline

chain() {
    arm=$1 unbuffered=$2
    shift 2
    mkdir -p "$experiments/$arm/logs" "$experiments/$arm/checkpoints"
    for _ in $(seq "${JOBS:-4}"); do
        # `singleton` starts each job when the one before it has ended, however it ended.
        PYTHONUNBUFFERED=$unbuffered sbatch --job-name="$arm" --dependency=singleton --time="${MINUTES:-1}" \
            --chdir="$experiments/$arm" --output='logs/%x_%j.out' ${SPLIT:+--error='logs/%x_%j.err'} \
            --wrap="test -e checkpoints/trainer_state.json || exec python '$train' --output checkpoints $* \
                --report-to ${REPORT_TO:-}"
    done
}

chain buffered '' --log-every 2 --learning-rate 3e-3
chain unbuffered 1 --log-every 5 --learning-rate 1e-3 --eval-every 30
