#!/usr/bin/env bash
# Solves models of 10^5, 10^6 and 10^7 states per rank on 1, 2, 4... ranks, up to 10^8 in all.
#   slurm/submit --ntasks 64 slurm/weak-scaling.sbatch FOLDER [--states N,N...] [COMMAND...]
#SBATCH --job-name=weak-scaling --output=%x-%j.log --time=2:00:00 --exclusive
#SBATCH --requeue --open-mode=append --signal=B:USR1@300

# shellcheck source=slurm/scaling.sh
source "${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}/scaling.sh" || exit
scale weak 1e5,1e6,1e7 "$@"
