#!/usr/bin/env bash
# Solves models of 10^5 to 10^8 states on 1, 2, 4... ranks, up to all of the job's tasks.
#   slurm/submit --ntasks 64 slurm/strong-scaling.sbatch FOLDER [--states N,N...] [COMMAND...]
#SBATCH --job-name=strong-scaling --output=%x-%j.log --time=2:00:00 --exclusive
#SBATCH --requeue --open-mode=append --signal=B:USR1@300

# shellcheck source=slurm/scaling.sh
source "${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}/scaling.sh" || exit
scale strong 1e5,1e6,1e7,1e8 "$@"
